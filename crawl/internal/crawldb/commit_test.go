package crawldb

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"freshet/internal/store"
	"freshet/internal/store/storetest"
)

func openDB(t *testing.T) *DB {
	s, _ := storetest.Open(t, t.TempDir())
	db, err := Open(s, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func TestAPatientChangeWaitsForItsBatchOrItsTime(t *testing.T) {
	long, short := Patience{For: time.Minute, Batch: 3}, Patience{For: time.Second, Batch: 9}
	for name, c := range map[string]struct {
		changes []Patience
		want    time.Duration
	}{
		"a full batch":         {[]Patience{long, short, short}, 0},
		"one that cannot wait": {[]Patience{long, {}}, 0},
		"too few":              {[]Patience{long, long}, time.Minute},
		"a shorter wait":       {[]Patience{long, short}, time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			db, start, transactions := openDB(t), time.Now(), map[*store.Tx]bool{}
			var updates errgroup.Group
			for _, patience := range c.changes {
				updates.Go(func() error {
					return db.UpdateWith(patience, func(tx Tx) error {
						transactions[tx.Tx] = true
						return nil
					})
				})
				synctest.Wait()
			}
			if err := updates.Wait(); err != nil || len(transactions) != 1 || time.Since(start) != c.want {
				t.Errorf("%s: %d transactions after %s: %v", name, len(transactions), time.Since(start), err)
			}
		})
	}
}

func TestScatteredChangesAreCommittedInSeveralTransactions(t *testing.T) {
	db := openDB(t)
	table, transactions := store.NewTable[string]("test"), map[*store.Tx]bool{}
	put := func(from, to int) change {
		return change{done: make(chan error, 1), write: func(tx Tx) (err error) {
			transactions[tx.Tx] = true
			for i := from; i < to && err == nil; i++ {
				err = table.Put(tx.Tx, fmt.Sprintf("%05d", i), fmt.Sprintf("%1500d", i))
			}
			return err
		}}
	}
	const records, changes = 6000, 30
	if _, err := db.commit(put(0, records)); err != nil {
		t.Fatal(err)
	}
	var batch []change
	for i := range changes {
		batch = append(batch, put(i*records/changes, (i+1)*records/changes))
	}
	clear(transactions)
	db.commits.waiting = batch
	db.commitWaiting()
	for _, c := range batch {
		if err := <-c.done; err != nil {
			t.Error(err)
		}
	}
	if len(transactions) < 2 || len(transactions) > changes/4 {
		t.Errorf("%d changes took %d transactions", changes, len(transactions))
	}
}
