// Package store is one bbolt file from which any version of the index can be rebuilt.
//
// It keeps the pages, the removals and the change log, and lends each stage tables for its own records.
// A transaction that has returned is on the disk.
package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"freshet/internal/journal"
	"freshet/internal/notify"
)

// FileName is the store's file in the data folder.
const FileName = "store.db"

// ErrLocked means that another process has the store open.
var ErrLocked = errors.New("another process has the store open")

// Options are what a store needs beside its file.
type Options struct {
	// Journal gets the lines of a transaction just before it commits.
	Journal *journal.Journal
	// Grace is how long a last good copy stands in.
	Grace time.Duration
	// MaxOverlay is how many pages may take the fast path between two builds; 0 sets no bound.
	MaxOverlay int
	// Duplicates recognises the copies of a page under a removal order. Without it, HideCopies and Put find none.
	Duplicates Duplicates
	// Now is the clock; nil is time.Now.
	Now func() time.Time
}

// Store is an open store. It is safe for concurrent use.
type Store struct {
	path string
	opts Options

	// writing is held for each transaction that writes, and guards touched.
	writing sync.Mutex
	// touched is nil unless a compaction is under way.
	touched touched
	// swap guards db, which a compaction replaces while it holds writing too.
	swap       sync.RWMutex
	db         *bolt.DB
	compacting sync.Mutex
	releasedAt atomic.Int64

	mu      sync.Mutex
	changed chan struct{}

	arrived notify.Signal
}

var counters = NewTable[uint64]("counters")

// Open opens the store at path, creating it if needed. It never waits for a lock.
func Open(path string, opts Options) (*Store, error) {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	db, err := openFile(path)
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrLocked
	}
	if errors.Is(err, bolterrors.ErrInvalid) || errors.Is(err, bolterrors.ErrChecksum) {
		err = fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	s := &Store{path: path, db: db, opts: opts, changed: make(chan struct{}), arrived: notify.New()}
	if err := s.upgrade(); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), s.Close())
	}
	return s, nil
}

func openFile(path string) (db *bolt.DB, err error) {
	var opened os.FileInfo
	err = catchDamage(func() (err error) {
		// A large mapping costs only address space. It never has to grow, which would stall writers while a backup reads.
		db, err = bolt.Open(path, 0o600, &bolt.Options{
			Timeout: time.Millisecond, InitialMmapSize: 64 << 30, FreelistType: bolt.FreelistMapType,
			OpenFile: func(name string, flag int, mode os.FileMode) (*os.File, error) {
				file, err := os.OpenFile(name, flag, mode)
				if err == nil && opened == nil {
					opened, err = file.Stat()
				}
				return file, err
			},
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	// Between our opening and our locking, another process may have compacted the store and let go of the old file.
	named, err := os.Stat(path)
	if err == nil && !os.SameFile(named, opened) {
		err = bolterrors.ErrTimeout
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// Lock takes the lock of the store at path without reading it, so it may be damaged. It fails with ErrLocked.
func Lock(path string) (unlock func(), err error) {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return func() {}, nil
	} else if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil { // as bbolt does
		return nil, errors.Join(ErrLocked, file.Close())
	}
	return func() { _ = file.Close() }, nil
}

// Close waits for open transactions and releases the file.
func (s *Store) Close() error {
	s.compacting.Lock()
	defer s.compacting.Unlock()
	return s.db.Close()
}

// Tx is a transaction. Keep it short and off the network.
type Tx struct {
	bolt  *bolt.Tx
	store *Store
	now   time.Time
	// buckets are those that it has opened.
	buckets []namedBucket

	events []journal.Event
	then   []func()
	logged bool            // it added to the change log
	sites  map[string]Site // counted once per transaction
}

// View runs a transaction that only reads.
func (s *Store) View(read func(*Tx) error) error {
	return catchDamage(func() error {
		b, err := s.beginReading()
		if err != nil {
			return err
		}
		defer func() { _ = b.Rollback() }()
		s.releaseMemory(b)
		return read(&Tx{bolt: b, store: s, now: s.opts.Now()})
	})
}

func (s *Store) beginReading() (*bolt.Tx, error) {
	s.swap.RLock()
	defer s.swap.RUnlock()
	return s.db.Begin(false)
}

// Update runs a transaction that writes: all of it or, on an error, none.
func (s *Store) Update(write func(*Tx) error) error {
	tx := &Tx{store: s}
	err := catchDamage(func() error {
		s.writing.Lock()
		defer s.writing.Unlock()
		return s.db.Update(func(b *bolt.Tx) error {
			s.releaseMemory(b)
			tx.bolt, tx.now = b, s.opts.Now()
			if err := write(tx); err != nil || len(tx.events) == 0 {
				return err
			}
			// Journal first: a crash may then repeat a line, but never hides one.
			return s.opts.Journal.Append(tx.events...)
		})
	})
	if err != nil {
		return err
	}
	for _, then := range tx.then {
		then()
	}
	if tx.logged {
		s.announce()
	}
	return nil
}

// Large reports whether the transaction has changed so many of the file's pages that it should end. Each is held in memory until
// then, and takes twice its room in the file. Writes that are scattered over a large table change one each.
func (tx *Tx) Large() bool {
	stats := tx.bolt.Stats()
	return stats.GetNodeCount() >= 1000
}

// Record journals an event if the transaction succeeds.
func (tx *Tx) Record(e journal.Event) { tx.events = append(tx.events, e) }

// OnCommit calls then once the transaction is on the disk, and never if it fails.
func (tx *Tx) OnCommit(then func()) { tx.then = append(tx.then, then) }

// Snapshot gives use a consistent copy of the store's file, while writing goes on.
func (s *Store) Snapshot(use func(size int64, file io.WriterTo) error) error {
	return s.View(func(tx *Tx) error { return use(tx.bolt.Size(), tx.bolt) })
}

// Revision returns the number of the latest write of a page.
func (s *Store) Revision() (uint64, error) { return counters.Load(s, "revision") }

// RealRevision is Revision without the control pages, so it stands still while nothing arrives or leaves.
func (s *Store) RealRevision() (uint64, error) { return counters.Load(s, "real revision") }

func (tx *Tx) counter(name string) (uint64, error) {
	n, _, err := counters.Get(tx, name)
	return n, err
}

func (tx *Tx) increment(name string) (uint64, error) {
	n, err := tx.counter(name)
	if err != nil {
		return 0, err
	}
	return n + 1, counters.Put(tx, name, n+1)
}
