package crawldb

import (
	"errors"
	"sync"
	"time"

	"freshet/internal/store"
)

// commitQueue batches the writes that arrive during a commit into the next one, so that many pages share one flush of the store and
// one of the journal. bbolt's Batch cannot share the journal's flush, which makes a crawl a quarter slower.
type commitQueue struct {
	mu         sync.Mutex
	waiting    []change
	committing bool
	// The waiting changes are committed once there are enough of them. The timer lowers that number to 1 at the deadline.
	enough   int
	deadline time.Time
	timer    *time.Timer
}

type change struct {
	write func(Tx) error
	done  chan error
}

// Patience lets a change wait for others to share its commit, which costs as much CPU time as several pages do.
// The zero Patience waits for none.
type Patience struct {
	// For is the longest wait, and Batch the number of changes that ends it.
	For   time.Duration
	Batch int
}

// Update returns once a change is on the disk. It shares its transaction with others, so an error undoes their changes too:
// return one only for a fault of the store. If another change meets a damaged record, write runs a second time.
func (db *DB) Update(write func(Tx) error) error { return db.UpdateWith(Patience{}, write) }

// UpdateWith is Update for a change that is in no hurry.
func (db *DB) UpdateWith(patience Patience, write func(Tx) error) error {
	q, c := &db.commits, change{write, make(chan error, 1)}
	if patience.For <= 0 {
		patience.Batch = 1
	}
	q.mu.Lock()
	if q.waiting = append(q.waiting, c); len(q.waiting) == 1 || patience.Batch < q.enough {
		q.enough = patience.Batch
	}
	if deadline := time.Now().Add(patience.For); !db.commitIfEnough() && (q.timer == nil || deadline.Before(q.deadline)) {
		q.stopTimer()
		q.deadline, q.timer = deadline, time.AfterFunc(patience.For, db.commitNow)
	}
	q.mu.Unlock()
	return <-c.done
}

func (db *DB) commitNow() {
	db.commits.mu.Lock()
	defer db.commits.mu.Unlock()
	db.commits.enough = 1
	db.commitIfEnough()
}

// commitIfEnough needs the queue's lock.
func (db *DB) commitIfEnough() bool {
	q := &db.commits
	enough := len(q.waiting) >= q.enough
	if enough && !q.committing {
		q.committing = true
		go db.commitWaiting()
	}
	return enough
}

func (q *commitQueue) stopTimer() {
	if q.timer != nil {
		q.timer.Stop()
		q.timer = nil
	}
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
	if q.committing = len(q.waiting) >= max(q.enough, 1); !q.committing {
		return nil
	}
	batch := q.waiting
	q.waiting = nil
	q.stopTimer()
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
