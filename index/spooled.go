package index

import (
	"context"
	"errors"
	"iter"
	"os"
	"path/filepath"

	"freshet/index/internal/part"
	"freshet/internal/page"
)

// spooled gives an engine's build the pages in batches and a scratch folder under dir, and returns how many pages there were.
// A page is indexed with the anchors of links to it, so all must have passed before the first is analysed.
func spooled(ctx context.Context, dir string, pages iter.Seq2[page.Page, error], batchBytes int,
	write func(s *spool, batches []part.Batch, scratch string) error,
) (_ int, err error) {
	scratch, err := os.MkdirTemp(dir, "scratch-")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	spool, err := newSpool(ctx, filepath.Join(scratch, "spool"), pages)
	if err != nil {
		return 0, err
	}
	defer spool.file.Close()
	graph, err := linkGraph(ctx, spool)
	if err != nil {
		return 0, err
	}
	return len(spool.entries), write(spool, batches(spool, graph, batchBytes), scratch)
}
