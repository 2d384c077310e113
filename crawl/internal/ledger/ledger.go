// Package ledger holds state that is computed from the request journal.
//
// Such state needs no write of its own to be durable: it is saved now and then with a place in the journal,
// and whatever came later is computed again after a restart.
package ledger

import (
	"cmp"
	"maps"
	"sync"

	"freshet/internal/store"
)

// Ledger is a table with its recent changes in memory. It is safe for concurrent use.
type Ledger[T any] struct {
	store *store.Store
	table store.Table[T]

	mu      sync.Mutex
	records map[string]record[T]
	saves   int
	err     error
}

type record[T any] struct {
	value T
	// save is the number of the first Save that takes this value, or 0 if it came from the store.
	save int
}

// New returns the ledger kept in the named table.
func New[T any](s *store.Store, name string) *Ledger[T] {
	return &Ledger[T]{store: s, table: store.NewLenientTable[T](name), records: map[string]record[T]{}}
}

// Get returns the record at key, or the zero one. Err tells if the store could not be read.
func (l *Ledger[T]) Get(key string) T {
	l.mu.Lock()
	defer l.mu.Unlock()
	r, ok := l.records[key]
	if !ok {
		l.err = cmp.Or(l.err, l.store.View(func(tx *store.Tx) (err error) {
			r.value, _, err = l.table.Get(tx, key)
			return err
		}))
		l.records[key] = r
	}
	return r.value
}

// Set changes a record in memory.
func (l *Ledger[T]) Set(key string, value T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.records[key] = record[T]{value, l.saves + 1}
}

// Annotate is Set for a change that need not be saved.
func (l *Ledger[T]) Annotate(key string, value T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.records[key] = record[T]{value, l.records[key].save}
}

// Err returns the first error that Get met.
func (l *Ledger[T]) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// Save writes the changed records.
func (l *Ledger[T]) Save(tx *store.Tx) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.saves++
	for key, r := range l.records {
		if r.save > 0 {
			if err := l.table.Put(tx, key, r.value); err != nil {
				return err
			}
		}
	}
	return l.err
}

// Saved frees the memory of what the last Save wrote, once its transaction has committed.
func (l *Ledger[T]) Saved() {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.records, func(_ string, r record[T]) bool { return r.save <= l.saves })
}
