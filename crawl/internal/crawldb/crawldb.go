// Package crawldb is the crawler's part of the store: its sources, its URLs, and the rules that keep them in step.
package crawldb

import (
	"sync"
	"sync/atomic"
	"time"

	"freshet/crawl/frontier"
	"freshet/internal/notify"
	"freshet/internal/store"
)

// Options are what a DB needs beside the store.
type Options struct {
	// PageBudget is the budget of a source that sets none.
	PageBudget int
	Now        func() time.Time
	// Relay, if set, is given the documents that QueueRelay has stored.
	Relay func(FeedDocument) error
}

// DB is safe for concurrent use.
type DB struct {
	Sources *Catalog
	Now     func() time.Time

	// After each commit, Due has the origins that have gained URLs to visit now, and Prioritized those with URLs that
	// do not wait for a run. TopicsChanged signals that a topic's hubs or name are new.
	Due, Prioritized *OriginSet
	TopicsChanged    notify.Signal

	store    *store.Store
	opts     Options
	commits  commitQueue
	relaying sync.Mutex
	// deletions counts the entries that have been deleted.
	deletions atomic.Uint64
}

// Open reads the sources.
func Open(s *store.Store, opts Options) (*DB, error) {
	db := &DB{
		Sources: &Catalog{}, Now: opts.Now, Due: NewOriginSet(), Prioritized: NewOriginSet(), TopicsChanged: notify.New(),
		store: s, opts: opts,
	}
	return db, s.View(db.Sources.load)
}

// Tx is a transaction on the store, with the crawler's own operations.
type Tx struct {
	*store.Tx
	db *DB
}

// View runs a transaction that only reads.
func (db *DB) View(read func(Tx) error) error {
	return db.store.View(func(tx *store.Tx) error { return read(Tx{tx, db}) })
}

// Read is View for a reader that returns a value and cannot fail.
func Read[T any](db *DB, read func(Tx) T) (value T, err error) {
	err = db.View(func(tx Tx) error {
		value = read(tx)
		return nil
	})
	return value, err
}

// UpdateEach visits the entries whose URLs begin with prefix, in transactions that are short enough for others to go on.
func (db *DB) UpdateEach(prefix string, visit func(Tx, frontier.Entry) error) error {
	return walk(db.Update, prefix, visit)
}

// ViewEach is UpdateEach for a visitor that only reads.
func (db *DB) ViewEach(prefix string, visit func(Tx, frontier.Entry) error) error {
	return walk(db.View, prefix, visit)
}

func walk(transact func(func(Tx) error) error, prefix string, visit func(Tx, frontier.Entry) error) error {
	const chunk = 2000
	for from := prefix; ; {
		next := "" // the entries themselves must not outlive the transaction: thousands of origins may wait for theirs
		err := transact(func(tx Tx) error {
			var batch []frontier.Entry
			for e := range frontier.Entries(tx.Tx, prefix, from) {
				if batch = append(batch, e); len(batch) == chunk {
					next = e.URL + "\x00"
					break
				}
			}
			for _, e := range batch {
				if err := visit(tx, e); err != nil {
					return err
				}
			}
			return nil
		})
		if from = next; err != nil || next == "" {
			return err
		}
	}
}

// OriginSet passes origins from any number of writers to one reader.
type OriginSet struct {
	// Grown signals that there is something to take.
	Grown notify.Signal

	mu      sync.Mutex
	origins map[string]bool
}

// NewOriginSet returns an empty set.
func NewOriginSet() *OriginSet { return &OriginSet{Grown: notify.New(), origins: map[string]bool{}} }

// Add adds an origin, and signals.
func (s *OriginSet) Add(origin string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.origins[origin] = true
	s.Grown.Notify()
}

// Take empties the set.
func (s *OriginSet) Take() map[string]bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.origins
	s.origins = map[string]bool{}
	return taken
}
