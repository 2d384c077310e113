// Package storetest opens real stores for tests.
package storetest

import (
	"path/filepath"
	"testing"
	"time"

	"freshet/internal/journal"
	"freshet/internal/store"
)

// Grace is the grace period of the stores that Open returns.
const Grace = 72 * time.Hour

// Open opens the store and the journal of the data folder dir, and closes them when the test ends.
func Open(tb testing.TB, dir string) (*store.Store, *journal.Journal) {
	tb.Helper()
	j, err := journal.Open(filepath.Join(dir, "journal"))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = j.Close() })
	s, err := store.Open(filepath.Join(dir, store.FileName), store.Options{Journal: j, Grace: Grace})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = s.Close() })
	return s, j
}
