package daemon

import (
	"context"
	"errors"

	"freshet/crawl"
	"freshet/internal/page"
)

// The operations that move pages in and out, a batch at a time.
var (
	Import = operation("import", (*Daemon).importPages)
	// Export takes the last URL of the batch before. An empty batch is the last.
	Export = operation("export", (*Daemon).exportPages)
)

// ImportBatch is some pages, with the tally of the batches before.
type ImportBatch struct {
	Pages []crawl.Imported
	Tally crawl.ImportTally
}

func (d *Daemon) importPages(ctx context.Context, batch ImportBatch, _ Progress) (crawl.ImportTally, error) {
	if d.diskTrouble() != "" {
		d.makeRoom(ctx)
	}
	if trouble := d.diskTrouble(); trouble != "" {
		return batch.Tally, errors.New(trouble + "; then import again")
	}
	return crawl.Import(d.store, batch.Pages, batch.Tally)
}

func (d *Daemon) exportPages(_ context.Context, after string, _ Progress) ([]page.Page, error) {
	return d.store.Export(after)
}
