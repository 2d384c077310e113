// Package index turns pages into a gated version, and answers queries from one.
//
// A version never changes. A Searcher lays the change log over it: newer copies of pages, and removals.
// No error of this package holds any text of a query.
package index

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"freshet/index/internal/links"
	"freshet/index/internal/part"
	"freshet/index/query"
	"freshet/internal/atomicfile"
	"freshet/internal/page"
)

// Format numbers the layout of the files that Build writes.
const Format = part.Format

// batchBytes is how much of the pages, as they are spooled, one worker analyses at a time.
const batchBytes = 12 << 20

// Build writes an index of the pages into an empty folder and returns how many it holds. Of two pages
// with one URL it keeps the higher revision. It reads the stream once and holds few pages at a time.
func Build(ctx context.Context, dir string, pages iter.Seq2[page.Page, error]) (int, error) {
	n, err := build(ctx, dir, pages, batchBytes)
	if err != nil {
		return 0, fmt.Errorf("build the index: %w", err)
	}
	return n, nil
}

func build(ctx context.Context, dir string, pages iter.Seq2[page.Page, error], batchBytes int) (int, error) {
	n, err := spooled(ctx, dir, pages, batchBytes, func(_ *spool, batches []part.Batch, scratch string) error {
		return part.Write(ctx, dir, scratch, batches)
	})
	if err != nil {
		return 0, err
	}
	return n, syncTree(dir)
}

func linkGraph(ctx context.Context, s *spool) (*links.Graph, error) {
	numbers, sites := make(map[string]uint32, len(s.entries)), make([]string, len(s.entries))
	for i, e := range s.entries {
		numbers[e.url] = uint32(i)
		sites[i], _ = query.SplitAddress(e.url)
	}
	graph := links.NewGraph(sites)
	var buffers spoolBuffers
	for from := range s.entries {
		err := s.visitLinks(from, &buffers, func(url, text []byte, noRank bool) {
			if to, ok := numbers[string(url)]; ok && !noRank {
				graph.Add(uint32(from), to, text)
			}
		})
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
	}
	return graph, nil
}

// batches divides the spooled pages among at least one batch.
func batches(s *spool, graph *links.Graph, batchBytes int) []part.Batch {
	ranks := graph.Ranks()
	var all []part.Batch
	for next := 0; next < len(s.entries) || all == nil; {
		start := next
		for size := 0; next < len(s.entries) && size < batchBytes; next++ {
			size += s.entries[next].unpacked
		}
		end := next
		all = append(all, func(yield func(*part.Source, error) bool) {
			var buffers spoolBuffers
			for i := start; i < end; i++ {
				p, err := s.page(i, &buffers)
				if !yield(&part.Source{Page: p, Anchors: graph.Anchors(i), Rank: ranks[i]}, err) {
					return
				}
			}
		})
	}
	return all
}

func syncTree(dir string) error {
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return atomicfile.Sync(path)
	})
}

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
