package fetch

import (
	"errors"
	"fmt"
	"time"

	"freshet/internal/guard"
)

// The reasons, beside the error types, for which no request is made.
var (
	ErrHalted    = errors.New("the crawler is halted")
	ErrNoContact = errors.New("no contact is set")
	ErrLate      = errors.New("the time ran out before the host's turn came")

	// errAgain sends a request back to the start: its connection broke, or the rules changed while it waited.
	errAgain = errors.New("the request waits for another turn")
)

// ForbiddenError means that robots.txt forbids a URL.
type ForbiddenError struct{ Rule string }

func (e *ForbiddenError) Error() string { return fmt.Sprintf("robots.txt forbids it (%s)", e.Rule) }

// UnreachableError means that nothing may be fetched from an origin for now.
type UnreachableError struct {
	Origin, Cause string
	// Paused is the end of the pause that its host is under, if any.
	Paused time.Time
}

func (e *UnreachableError) Error() string { return e.Origin + " cannot be reached: " + e.Cause }

// FailedError means that a request was sent and brought nothing usable.
type FailedError struct {
	Cause string
	// Refused says that the fault is in the document: its type, size or encoding.
	Refused bool
}

func (e *FailedError) Error() string { return e.Cause }

// NoContactAdvice tells the operator what to do about ErrNoContact.
const NoContactAdvice = "public sites are not crawled until their owners can reach you: set contact under [bot] in freshet.toml, " +
	"or pass --contact to `freshet run`. For a server on your own network, use --own"

// ExplainRefusal tells the operator what to do about an address that the guard has refused.
func ExplainRefusal(refused *guard.RefusedError) string {
	return refused.Error() + ", which is not dialled unless you add that site by its address or with --own, or list it in crawl.allow_networks"
}
