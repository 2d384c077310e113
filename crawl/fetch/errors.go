package fetch

import (
	"errors"
	"fmt"
	"time"

	"freshet/internal/guard"
	"freshet/internal/i18n"
)

// The reasons, beside the error types, for which no request is made.
var (
	ErrHalted    = i18n.NewError("fetch.halted")
	ErrNoContact = i18n.NewError("fetch.no_contact")
	ErrLate      = errors.New("the time ran out before the host's turn came")
	ErrStale     = errors.New("the daemon no longer waits for this job")
	// ErrNoConnection ends a request that is Tentative.
	ErrNoConnection = errors.New("this machine cannot reach the site")

	// errAgain sends a request back to the start: its connection broke, or the rules changed while it waited.
	errAgain = errors.New("the request waits for another turn")
	// errLapsed means that a worker was too slow to use its permit, and errStalled that it stood still during the request.
	errLapsed  = fmt.Errorf("%w: the worker's permit ran out before it was sent", errAgain)
	errStalled = fmt.Errorf("%w: the worker stood still until its permit had run out", errAgain)
	// errDeadEnd means that a robots.txt redirects to where we cannot go.
	errDeadEnd = fmt.Errorf("%w: robots.txt cannot be reached", errAgain)
)

// rulesNeeded means that the origin's robots.txt must be read first, and says where to ask for it.
type rulesNeeded struct{ url string }

func (e *rulesNeeded) Error() string { return "robots.txt must be read first" }

// ForbiddenError means that robots.txt forbids a URL.
type ForbiddenError struct{ Rule string }

func (e *ForbiddenError) Error() string { return e.Message().String() }

// Message implements i18n.Error.
func (e *ForbiddenError) Message() i18n.Message { return i18n.New("fetch.forbidden", "rule", e.Rule) }

// UnreachableError means that nothing may be fetched from an origin for now.
type UnreachableError struct {
	Origin string
	Cause  i18n.Message
	// Paused is the end of the pause that its host is under, if any.
	Paused time.Time
}

func (e *UnreachableError) Error() string { return e.Message().String() }

// Message implements i18n.Error.
func (e *UnreachableError) Message() i18n.Message {
	return i18n.New("fetch.unreachable", "origin", e.Origin, "cause", e.Cause)
}

// FailedError means that a request was sent and brought nothing usable.
type FailedError struct {
	Cause i18n.Message
	// Refused says that the fault is in the document: its type, size or encoding.
	Refused bool
}

func (e *FailedError) Error() string { return e.Message().String() }

// Message implements i18n.Error.
func (e *FailedError) Message() i18n.Message { return e.Cause }

// NoContactAdvice tells the operator what to do about ErrNoContact.
var NoContactAdvice = i18n.New("fetch.no_contact_advice")

// ExplainRefusal tells the operator what to do about an address that the guard has refused.
func ExplainRefusal(refused *guard.RefusedError) i18n.Message {
	return i18n.New("fetch.refused", "cause", refused.Message())
}
