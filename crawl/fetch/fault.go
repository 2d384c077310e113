package fetch

import (
	"errors"

	"freshet/crawl/internal/pace"
	"freshet/internal/guard"
	"freshet/internal/i18n"
)

// Fault is a reason for which no request was made, as plain data that can pass between machines. One field is set.
type Fault struct {
	// Name is a key of namedErrors.
	Name        string              `json:"name,omitempty"`
	RulesAt     string              `json:"rules_at,omitempty"`
	Forbidden   *ForbiddenError     `json:"forbidden,omitempty"`
	Unreachable *UnreachableError   `json:"unreachable,omitempty"`
	Paused      *pace.PausedError   `json:"paused,omitempty"`
	Refused     *guard.RefusedError `json:"refused,omitempty"`
	Other       i18n.Message        `json:"other,omitzero"`
}

var namedErrors = map[string]error{
	"halted": ErrHalted, "no_contact": ErrNoContact, "late": ErrLate, "in_clear": ErrInClear, "stale": ErrStale, "again": errAgain,
}

// FaultOf returns an error's Fault, or nil for nil.
func FaultOf(err error) *Fault {
	if err == nil {
		return nil
	}
	for name, named := range namedErrors {
		if errors.Is(err, named) {
			return &Fault{Name: name}
		}
	}
	f := new(Fault)
	if needed, ok := errors.AsType[*rulesNeeded](err); ok {
		f.RulesAt = needed.url
	} else if !errors.As(err, &f.Forbidden) && !errors.As(err, &f.Unreachable) && !errors.As(err, &f.Paused) && !errors.As(err, &f.Refused) {
		f.Other = i18n.FromError(err)
	}
	return f
}

// Err is the reverse of FaultOf.
func (f *Fault) Err() error {
	switch {
	case f == nil:
		return nil
	case namedErrors[f.Name] != nil:
		return namedErrors[f.Name]
	case f.RulesAt != "":
		return &rulesNeeded{f.RulesAt}
	case f.Forbidden != nil:
		return f.Forbidden
	case f.Unreachable != nil:
		return f.Unreachable
	case f.Paused != nil:
		return f.Paused
	case f.Refused != nil:
		return f.Refused
	}
	return f.Other.Err()
}
