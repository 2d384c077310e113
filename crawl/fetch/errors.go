package fetch

import (
	"errors"
	"time"

	"freshet/internal/guard"
	"freshet/internal/i18n"
)

// The reasons, beside the error types, for which no request is made.
var (
	ErrHalted    = i18n.NewError("fetch.halted")
	ErrNoContact = i18n.NewError("fetch.no_contact")
	ErrLate      = errors.New("the time ran out before the host's turn came")

	// errAgain sends a request back to the start: its connection broke, or the rules changed while it waited.
	errAgain = errors.New("the request waits for another turn")
)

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
