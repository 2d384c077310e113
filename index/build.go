package index

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/links"
	"freshet/index/local/segment"
	"freshet/index/meaning"
	"freshet/internal/page"
)

// batchBytes is how much of the pages, as they are spooled, one worker analyzes at a time.
const batchBytes = 12 << 20

// Build writes a local index of the pages into an empty folder, and returns how many it holds. Of two pages
// with one URL it keeps the higher revision. It reads the stream once and holds few pages at a time.
func Build(ctx context.Context, dir string, pages iter.Seq2[page.Page, error], extras ...Extra) (int, error) {
	n, err := build(ctx, dir, pages, batchBytes, writeSegment(dir), extras...)
	if err != nil {
		return 0, fmt.Errorf("build the index: %w", err)
	}
	return n, nil
}

// Extra is a file that a build writes beside the index, on either engine.
type Extra func(ctx context.Context, dir string, batches []document.Batch) error

// WithPassages lists the pages' passages, which search by meaning needs.
func WithPassages(ctx context.Context, dir string, batches []document.Batch) error {
	return meaning.WritePages(dir, func(yield func(*meaning.Page, error) bool) {
		for _, batch := range batches {
			for source, err := range batch {
				if !yield(meaning.PageOf(&source.Page, source.PageRank), errors.Join(err, ctx.Err())) {
					return
				}
			}
		}
	})
}

// indexer is an engine's part of a build. It returns the language that each page was analyzed in.
type indexer func(ctx context.Context, s *spool, batches []document.Batch) ([]analysis.Language, error)

func writeSegment(dir string) indexer {
	return func(ctx context.Context, s *spool, batches []document.Batch) ([]analysis.Language, error) {
		return segment.Write(ctx, dir, s.dir, batches)
	}
}

// build does the work that both engines share. A page is indexed with the texts of the links to it,
// so all pages are first spooled to a file under dir and their links followed, before any is analyzed.
func build(ctx context.Context, dir string, pages iter.Seq2[page.Page, error], batchBytes int, index indexer, extras ...Extra) (_ int, err error) {
	s, err := newSpool(dir)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, s.remove()) }()
	if err := s.fill(ctx, pages); err != nil {
		return 0, err
	}
	graph, err := linkGraph(ctx, s)
	if err != nil {
		return 0, err
	}
	all := batches(s, graph, batchBytes)
	for _, write := range extras {
		if err := write(ctx, dir, all); err != nil {
			return 0, err
		}
	}
	languages, err := index(ctx, s, all)
	if err != nil {
		return 0, err
	}
	return len(s.entries), graph.Write(dir, languages)
}

func linkGraph(ctx context.Context, s *spool) (*links.Graph, error) {
	numbers, pages := make(map[string]uint32, len(s.entries)), make([]links.Page, len(s.entries))
	for i, e := range s.entries {
		numbers[e.URL], pages[i] = uint32(i), e.Page
	}
	graph := links.NewGraph(pages)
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
func batches(s *spool, graph *links.Graph, batchBytes int) (all []document.Batch) {
	pageRanks := graph.PageRanks()
	for next := 0; next < len(s.entries) || all == nil; {
		start := next
		for size := 0; next < len(s.entries) && size < batchBytes; next++ {
			size += s.entries[next].unpacked
		}
		end := next
		all = append(all, func(yield func(*document.Source, error) bool) {
			var buffers spoolBuffers
			for i := start; i < end; i++ {
				p, err := s.page(i, &buffers)
				if !yield(&document.Source{Page: p, Anchors: graph.Anchors(i), PageRank: pageRanks[i]}, err) {
					return
				}
			}
		})
	}
	return all
}
