package archive

import (
	"context"
	"slices"

	"freshet/internal/diskbudget"
	"freshet/internal/store"
)

// Batch is some pages of an import, with the tally of the batches before.
type Batch struct {
	Pages []Item
	Tally Tally
}

// BatchResult is the tally so far. Refusal says why the batch's pages were not stored; its removals were still made.
type BatchResult struct {
	Tally   Tally
	Refusal string
}

// Receiver is the side of an import that writes to the store.
type Receiver struct {
	Store *store.Store
	Disk  *diskbudget.Keeper
	// CatchUp returns once searches show what has been removed.
	CatchUp func(context.Context) error
}

// Receive stores a batch in one transaction.
func (r Receiver) Receive(ctx context.Context, batch Batch) (done BatchResult, err error) {
	if r.Disk.Full() {
		r.Disk.FreeSpace(ctx)
	}
	isPage := func(item Item) bool { return item.Out == "" }
	if problem := r.Disk.Problem(); problem != "" && slices.ContainsFunc(batch.Pages, isPage) {
		done.Refusal, batch.Pages = problem, slices.DeleteFunc(batch.Pages, isPage)
	}
	if done.Tally, err = Import(r.Store, batch.Pages, batch.Tally); err != nil || done.Tally.Removed == batch.Tally.Removed {
		return done, err
	}
	return done, r.CatchUp(ctx)
}
