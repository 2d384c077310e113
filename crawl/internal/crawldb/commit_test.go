package crawldb

import (
	"fmt"
	"testing"

	"freshet/internal/store"
	"freshet/internal/store/storetest"
)

func TestScatteredChangesAreCommittedInSeveralTransactions(t *testing.T) {
	s, _ := storetest.Open(t, t.TempDir())
	db, err := Open(s, Options{})
	if err != nil {
		t.Fatal(err)
	}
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
