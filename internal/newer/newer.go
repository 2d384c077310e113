// Package newer refuses what a later version of the program has stored, in the same words everywhere.
package newer

import (
	"errors"
	"fmt"
)

// ErrFormat is in every error of Format.
var ErrFormat = errors.New("use a newer Freshet")

// Format returns the error for something whose format is above the highest that this program reads.
func Format(what string, has, reads int) error {
	return fmt.Errorf("%s has format %d and this program reads up to %d; %w", what, has, reads, ErrFormat)
}
