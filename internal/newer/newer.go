// Package newer refuses what a later version of the program has stored, in the same words everywhere.
package newer

import "fmt"

// Format returns the error for something whose format is above the highest that this program reads.
func Format(what string, has, reads int) error {
	return fmt.Errorf("%s has format %d and this program reads up to %d; use a newer Freshet", what, has, reads)
}
