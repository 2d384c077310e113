package daemon

import (
	"context"
	"slices"

	"freshet/crawl/archive"
	"freshet/internal/page"
	"freshet/internal/store"
)

// The operations that move pages in and out, a batch at a time.
var (
	Import = operation("import", (*Daemon).importPages)
	// Imports lists the imported pages under a URL.
	Imports = operation("imports", func(d *Daemon, _ context.Context, prefix string, _ Progress) ([]store.Listing, error) {
		return d.store.Imports(prefix)
	})
	// Export takes the last URL of the batch before. An empty batch is the last.
	Export = operation("export", (*Daemon).exportPages)
)

// ImportBatch is some pages, with the tally of the batches before.
type ImportBatch struct {
	Pages []archive.Item
	Tally archive.Tally
}

// ImportResult is the tally so far. Refusal says why the batch's pages were not stored; its removals were still made.
type ImportResult struct {
	Tally   archive.Tally
	Refusal string
}

func (d *Daemon) importPages(ctx context.Context, batch ImportBatch, _ Progress) (done ImportResult, err error) {
	if d.diskTrouble() != "" {
		d.makeRoom(ctx)
	}
	isPage := func(in archive.Item) bool { return in.Out == "" }
	if trouble := d.diskTrouble(); trouble != "" && slices.ContainsFunc(batch.Pages, isPage) {
		done.Refusal, batch.Pages = trouble, slices.DeleteFunc(batch.Pages, isPage)
	}
	if done.Tally, err = archive.Import(d.store, batch.Pages, batch.Tally); err != nil || done.Tally.Removed == batch.Tally.Removed {
		return done, err
	}
	return done, d.releaser.CatchUp(ctx)
}

func (d *Daemon) exportPages(_ context.Context, after string, _ Progress) ([]page.Page, error) {
	return d.store.Export(after)
}
