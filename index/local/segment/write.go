package segment

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/indexfile"
	"freshet/internal/atomicfile"
)

// maxWorkers bounds the build's memory: each worker holds one batch.
const maxWorkers = 4

// From manyBatches on, a build is large enough for its peak of memory to matter.
const manyBatches = 64

// Write makes a segment in a folder from one or more batches, and returns the language of each page.
// Workers analyze the batches in parallel into runs of sorted terms, which it leaves in scratch and merges.
func Write(ctx context.Context, dir, scratch string, batches []document.Batch) ([]analysis.Language, error) {
	runs, err := os.Create(filepath.Join(scratch, "runs"))
	if err != nil {
		return nil, err
	}
	defer os.Remove(runs.Name())
	defer runs.Close()
	w := writer{dir: dir, scratch: scratch, runsFile: runs, runs: make([]savedRun, len(batches))}
	err = w.create(textFile, func(text io.Writer) error {
		return w.create(pagesFile, func(pages io.Writer) error { return w.analyze(ctx, batches, text, newPagesWriter(pages, len(batches))) })
	})
	if err != nil {
		return nil, err
	}
	for i := 1; i < len(w.runs); i++ {
		w.runs[i].firstDoc = w.runs[i-1].firstDoc + uint32(w.runs[i-1].docs)
	}
	if len(batches) > manyBatches {
		debug.FreeOSMemory() // return the workers' memory first, or what follows would come on top of it
	}
	var mappings indexfile.Mappings
	defer mappings.Close()
	file, err := mappings.Map(filepath.Join(dir, pagesFile))
	if err != nil {
		return nil, err
	}
	pages, err := loadPages(file)
	if err != nil {
		return nil, err
	}

	var g errgroup.Group
	g.Go(func() error { return w.writeForms(ctx, &pages) })
	g.Go(func() error { return writeZap(ctx, filepath.Join(dir, zapFile), scratch, w.runs, defaultZapLimits) })
	// Sync the largest file now, while the processors are busy with the others.
	g.Go(func() error { return atomicfile.Sync(filepath.Join(dir, textFile)) })
	return pages.AnalyzedAs, errors.Join(g.Wait(), ctx.Err())
}

type writer struct {
	dir, scratch string

	mu        sync.Mutex // over the text file and the pages file
	textBytes int

	runsFile  *os.File // holds all the runs
	runsBytes atomic.Int64
	runs      []savedRun // by batch
}

func (w *writer) analyze(ctx context.Context, batches []document.Batch, text io.Writer, pages *pagesWriter) error {
	g, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		g.Go(func() error {
			for b := newBatch(); ; b.reset() {
				i := int(taken.Add(1) - 1)
				if i >= len(batches) {
					return nil
				}
				for source, err := range batches[i] {
					if err := errors.Join(err, ctx.Err()); err != nil {
						return err
					}
					b.add(source)
				}
				if err := w.save(i, b, text, pages); err != nil {
					return err
				}
			}
		})
	}
	return errors.Join(g.Wait(), pages.close())
}

func (w *writer) save(i int, b *batch, text io.Writer, pages *pagesWriter) error {
	w.mu.Lock()
	pages.add(i, b.docs, w.textBytes)
	n, err := text.Write(b.Bodies)
	w.textBytes += n
	w.mu.Unlock()
	if err != nil {
		return err
	}
	run, postings := b.makeRun()
	size := int64(len(run))
	w.runs[i] = savedRun{file: w.runsFile, offset: w.runsBytes.Add(size) - size, size: size, docs: len(b.docs), postings: postings}
	_, err = w.runsFile.WriteAt(run, w.runs[i].offset)
	return err
}

func (w *writer) writeForms(ctx context.Context, pages *Pages) error {
	return w.create(positionsFile, func(positions io.Writer) error {
		return w.create(stemsFile, func(stems io.Writer) error {
			return mergeForms(ctx, pages, averagesOf(pages, nil), w.runs, positions, stems)
		})
	})
}

// NewInMemory makes a segment of pages that are in order of URL. They join the groups, whose other pages are in the other segments.
func NewInMemory(sources []*document.Source, groups *Grouper, others []*Segment) (*Segment, error) {
	b := newBatch()
	for _, source := range sources {
		b.add(source)
	}
	var pagesData, positions, stems bytes.Buffer
	run, _ := b.makeRun()
	runs := []savedRun{{file: bytes.NewReader(run), size: int64(len(run)), docs: len(b.docs)}}
	w := newPagesWriter(&pagesData, 1)
	w.add(0, b.docs, 0)
	if err := w.close(); err != nil {
		return nil, err
	}
	pages, err := loadPages(pagesData.Bytes())
	if err != nil {
		return nil, err
	}
	ctx, averages := context.Background(), averagesOf(&pages, others)
	if err := mergeForms(ctx, &pages, averages, runs, &positions, &stems); err != nil {
		return nil, err
	}
	s := &Segment{Pages: pages, text: b.Bodies, positions: positions.Bytes(), impactAverages: averages, inMemory: true}
	if s.zap, err = newZap(ctx, runs); err != nil {
		return nil, err
	}
	s.Standings, groups.overlay = NewStandings(groups.next(), s.Len()), append([]*Segment{s}, others...)
	for doc := range b.docs {
		p := &b.docs[doc]
		s.Set(doc, Standing{groups.join(s, doc), p.PageRank, p.Seen, p.Searchable})
	}
	groups.overlay = nil
	return s, s.prepare(stems.Bytes())
}

func (w *writer) create(name string, fill func(io.Writer) error) error {
	return indexfile.Write(filepath.Join(w.dir, name), fill)
}
