// Package storetest opens real stores for tests.
package storetest

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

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

// Damage changes a byte of a record in the data folder's store. The store may be open.
func Damage(tb testing.TB, dir, table, key string) {
	tb.Helper()
	must := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	path, unlocked := filepath.Join(dir, store.FileName), filepath.Join(tb.TempDir(), store.FileName)
	data, err := os.ReadFile(path)
	must(err)
	must(os.WriteFile(unlocked, data, 0o600))
	db, err := bolt.Open(unlocked, 0o600, nil)
	must(err)
	defer db.Close()
	var record []byte
	must(db.View(func(tx *bolt.Tx) error {
		record = append([]byte(key), tx.Bucket([]byte(table)).Get([]byte(key))...)
		return nil
	}))
	if len(record) == len(key) {
		tb.Fatalf("%s has no record %q", table, key)
	}
	changed := bytes.Clone(record)
	changed[len(key)] ^= 0xff
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(err)
	defer file.Close()
	_, err = file.Write(bytes.ReplaceAll(data, record, changed))
	must(err)
}
