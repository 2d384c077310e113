// Package storetest opens real stores for tests.
package storetest

import (
	"bytes"
	"os"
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

// Damage changes a byte of each record in the data folder's store that holds a text. The store may be open.
func Damage(tb testing.TB, dir, text string) {
	tb.Helper()
	path := filepath.Join(dir, store.FileName)
	data, err := os.ReadFile(path)
	if err != nil || !bytes.Contains(data, []byte(text)) {
		tb.Fatalf("the store does not hold %q: %v", text, err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		tb.Fatal(err)
	}
	defer file.Close()
	if _, err := file.Write(bytes.ReplaceAll(data, []byte(text), []byte(text[:len(text)-1]+"\x00"))); err != nil {
		tb.Fatal(err)
	}
}
