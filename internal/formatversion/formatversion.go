// Package formatversion refuses what a later version of the program has stored, in the same words everywhere.
package formatversion

import (
	"errors"
	"fmt"
)

// ErrTooNew is in every error of TooNew.
var ErrTooNew = errors.New("use a newer Freshet")

// TooNew returns the error for something whose format is above the highest that this program reads.
func TooNew(what string, has, reads int) error {
	return fmt.Errorf("%s has format %d and this program reads up to %d; %w", what, has, reads, ErrTooNew)
}
