package api

import (
	"context"
	"errors"
	"syscall"

	"freshet/crawl"
	"freshet/index"
	"freshet/internal/disk"
	"freshet/internal/formatversion"
	"freshet/internal/store"
)

// ErrInvalid is the kind of a request with a wrong, missing or unknown field. Nothing was done.
var ErrInvalid = errors.New("the request is not valid")

var errStopped = errors.New("the daemon stopped before it had finished; run the command again")

// Kind names a class of errors, so that a script need not match an error's text.
type Kind string

const diskFull Kind = "disk_full"

// kinds are the errors that errors.Is still recognises on the client's side. The first that matches names an error.
var kinds = []struct {
	kind Kind
	err  error
}{
	{"invalid", ErrInvalid},
	{"stopped", errStopped},
	{diskFull, syscall.ENOSPC},
	{"damaged", store.ErrDamaged},
	{"too_new", formatversion.ErrTooNew},
	{"halted", crawl.ErrHalted},
	{"unavailable", index.ErrUnavailable},
}

// Failure is an error as JSON. The zero value is no error.
type Failure struct {
	Message string `json:"error,omitempty"`
	Kind    Kind   `json:"error_kind,omitempty"`
}

// FailureOf puts an error into the form in which it crosses the API.
func FailureOf(err error) Failure {
	if errors.Is(err, context.Canceled) { // a caller that has itself given up reads no answer
		err = errStopped
	}
	for _, k := range kinds {
		if errors.Is(err, k.err) || (k.kind == diskFull && disk.IsFull(err)) {
			return Failure{err.Error(), k.kind}
		}
	}
	return Failure{Message: err.Error()}
}

// err is the inverse of FailureOf.
func (f Failure) err() error {
	if f.Message == "" {
		return nil
	}
	return remoteError{f}
}

type remoteError struct{ Failure }

func (e remoteError) Error() string { return e.Message }

func (e remoteError) Unwrap() error {
	for _, k := range kinds {
		if k.kind == e.Kind {
			return k.err
		}
	}
	return nil
}
