package crawldb

import (
	"errors"
	"sync"

	"freshet/internal/store"
)

// commitQueue batches the writes that arrive during a commit into the next one, so that many pages share one flush of the store and
// one of the journal. bbolt's Batch cannot share the journal's flush, which makes a crawl a quarter slower.
type commitQueue struct {
	mu         sync.Mutex
	waiting    []change
	committing bool
}

type change struct {
	write func(Tx) error
	done  chan error
}

// Update returns once a change is on the disk. It shares its transaction with others, so an error undoes their changes too:
// return one only for a fault of the store. If another change meets a damaged record, write runs a second time.
func (db *DB) Update(write func(Tx) error) error {
	q, c := &db.commits, change{write, make(chan error, 1)}
	q.mu.Lock()
	q.waiting = append(q.waiting, c)
	if !q.committing {
		q.committing = true
		go db.commitWaiting()
	}
	q.mu.Unlock()
	return <-c.done
}

func (db *DB) commitWaiting() {
	for batch := db.commits.take(); len(batch) > 0; batch = db.commits.take() {
		for len(batch) > 0 {
			taken, err := db.commit(batch...)
			for _, c := range batch[:taken] {
				if errors.Is(err, store.ErrDamaged) && taken > 1 { // only the change that meets the record should fail
					_, err := db.commit(c)
					c.done <- err
				} else {
					c.done <- err
				}
			}
			batch = batch[taken:]
		}
	}
}

func (q *commitQueue) take() []change {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch := q.waiting
	q.waiting, q.committing = nil, len(batch) > 0
	return batch
}

// commit makes as many of the changes as fit in one transaction, and returns their number, which is at least 1.
func (db *DB) commit(batch ...change) (taken int, err error) {
	err = db.store.Update(func(tx *store.Tx) (err error) {
		for ; taken < len(batch) && err == nil && !tx.Large(); taken++ {
			err = batch[taken].write(Tx{tx, db})
		}
		return err
	})
	if err != nil { // the catalog has had changes that are now undone
		return max(taken, 1), errors.Join(err, db.store.View(db.Sources.load))
	}
	return taken, nil
}
