package serve

import (
	"errors"
	"slices"

	"freshet/index"
	"freshet/internal/i18n"
	"freshet/internal/page"
)

// The daemon and a search process exchange calls and replies as two gob streams on one socket.
// Replies come in any order. Both ends are the same binary, so the format needs no number.

type operation uint8

const (
	opSearch operation = iota
	opSuggest
	opSummary
	opCounts
	opHolds
	opCancel // stops the call with the same ID; it has no reply of its own
	opOpen
	opApply
	opHide  // the removals of opApply, without its wait for the cluster
	opCheck // asks whether the cluster answers
	opWarm
	opSamples
	opQueries
	opMemory
	opCheckModel
	opText
)

// forVisitor reports the calls that visitors can cause in any number. They queue for a search slot, and time out.
func (op operation) forVisitor() bool {
	return op == opSearch || op == opSuggest || op == opCounts || op == opText
}

type call struct {
	ID      uint64
	Op      operation
	Request index.Request
	Text    string
	Link    string
	N       int
	Changes []page.Change
	// SameCuration stands for the last Request.Curation that was sent. It may be large, and seldom changes.
	SameCuration bool
	// LowPriority runs the call on a thread that leaves the processor to visitors.
	LowPriority bool
	// Cluster holds a password, which is why it comes by the socket.
	Cluster *index.ClusterSettings
	Model   *index.Model
}

type reply struct {
	ID       uint64
	Failure  *failure
	Result   index.Result
	Summary  *index.Summary
	Counts   index.Counts
	Manifest *index.Manifest
	Samples  []index.Sample
	Texts    []string
	Text     *index.Text
	Revision uint64
	Held     bool
	Memory   int64
}

// failure is an error that keeps its kind across the socket.
type failure struct {
	Text string
	// Limit is the reason of a LimitError.
	Limit                i18n.Message
	Damaged, Unavailable bool
}

func failureOf(err error) *failure {
	if err == nil {
		return nil
	}
	if limit, ok := errors.AsType[*index.LimitError](err); ok {
		return &failure{Text: limit.Error(), Limit: limit.Reason}
	}
	return &failure{Text: err.Error(), Damaged: errors.Is(err, index.ErrDamaged), Unavailable: errors.Is(err, index.ErrUnavailable)}
}

func (f *failure) Error() string { return f.Text }

func (f *failure) Unwrap() error {
	switch {
	case !f.Limit.IsZero():
		return &index.LimitError{Reason: f.Limit}
	case f.Damaged:
		return index.ErrDamaged
	case f.Unavailable:
		return index.ErrUnavailable
	}
	return nil
}

// InUTC drops the time zones that sites gave their dates, since gob refuses some, such as -00:01.
func InUTC(changes []page.Change) []page.Change {
	changes = slices.Clone(changes)
	for i, c := range changes {
		if c.Page != nil {
			p := *c.Page
			p.Published, p.UnavailableAfter = p.Published.UTC(), p.UnavailableAfter.UTC()
			changes[i].Page = &p
		}
	}
	return changes
}
