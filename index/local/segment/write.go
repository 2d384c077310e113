package segment

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/duplicate"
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
	w := writer{dir: dir, scratch: scratch, docs: make([][]Doc, len(batches))}
	if err := w.create(textFile, func(text io.Writer) error { return w.analyze(ctx, batches, text) }); err != nil {
		return nil, err
	}
	runs, firstDoc := make([]savedRun, len(batches)), 0
	for i := range runs {
		f, err := os.Open(w.runPath(i))
		if err != nil {
			return nil, err
		}
		defer f.Close()
		runs[i] = savedRun{f, firstDoc}
		firstDoc += len(w.docs[i])
	}
	if len(batches) > manyBatches {
		debug.FreeOSMemory() // return the workers' memory first, or the copy below would come on top of it
	}
	docs := slices.Concat(w.docs...)
	w.docs = nil

	var g errgroup.Group
	g.Go(func() error { return w.writeForms(ctx, docs, runs) })
	g.Go(func() error { return w.writeZap(ctx, docs, runs) })
	g.Go(func() error { return w.writePages(ctx, docs) })
	// Sync the largest file now, while the processors are busy with the others.
	g.Go(func() error { return atomicfile.Sync(filepath.Join(dir, textFile)) })
	languages := make([]analysis.Language, len(docs))
	for i := range docs {
		languages[i] = docs[i].AnalyzedAs
	}
	return languages, errors.Join(g.Wait(), ctx.Err())
}

type writer struct {
	dir, scratch string
	docs         [][]Doc // by batch

	mu        sync.Mutex // over the text file
	textBytes int
}

func (w *writer) runPath(batch int) string {
	return filepath.Join(w.scratch, fmt.Sprint(batch, ".run"))
}

func (w *writer) analyze(ctx context.Context, batches []document.Batch, text io.Writer) error {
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
				if err := w.save(i, b, text); err != nil {
					return err
				}
			}
		})
	}
	return g.Wait()
}

func (w *writer) save(i int, b *batch, text io.Writer) error {
	w.mu.Lock()
	for j := range b.docs {
		b.docs[j].body += w.textBytes
	}
	n, err := text.Write(b.Bodies)
	w.docs[i], w.textBytes = b.docs, w.textBytes+n
	w.mu.Unlock()
	if err != nil {
		return err
	}
	return indexfile.Write(w.runPath(i), b.writeRun)
}

func (w *writer) writeZap(ctx context.Context, docs []Doc, runs []savedRun) error {
	if err := layOutBleve(w.dir, w.scratch); err != nil {
		return err
	}
	return w.create(zapFile, func(zap io.Writer) error {
		_, err := mergeZap(ctx, docs, runs, zap)
		return err
	})
}

func (w *writer) writeForms(ctx context.Context, docs []Doc, runs []savedRun) error {
	return w.create(positionsFile, func(positions io.Writer) error {
		return w.create(lexiconFile, func(lexicon io.Writer) error {
			return w.create(stemsFile, func(stems io.Writer) error {
				return mergeForms(ctx, docs, averagesOf(docs, nil), runs, formFiles{positions, lexicon, stems})
			})
		})
	})
}

// writePages groups the duplicates and writes the pages file.
func (w *writer) writePages(ctx context.Context, docs []Doc) error {
	// What has been read of a mapped file counts as the build's memory, so the text is mapped anew now and then.
	const perMapping = 4096
	var groups duplicate.Groups
	for first := 0; first < len(docs); first += perMapping {
		s := &Segment{Docs: docs}
		var err error
		s.text, err = s.mappings.Map(filepath.Join(w.dir, textFile))
		for i := first; i < min(first+perMapping, len(docs)) && err == nil; i++ {
			s.joinGroup(i, &groups, nil)
			err = ctx.Err()
		}
		if err := errors.Join(err, s.Close()); err != nil {
			return err
		}
	}
	return w.create(pagesFile, func(out io.Writer) error { return writeDocs(out, docs, findMirrors(docs)) })
}

// joinGroup gives a page its group. The pages that it is compared with are in s or in one of the others.
func (s *Segment) joinGroup(doc int, groups *duplicate.Groups, others []*Segment) {
	s.Docs[doc].Group = groups.Join(s.Docs[doc].Duplicate(), func(wanted duplicate.Page) string {
		for _, holder := range append([]*Segment{s}, others...) {
			if i, ok := holder.Find(wanted.URL); ok && holder.Docs[i].Fingerprint.Text == wanted.Fingerprint.Text {
				return holder.Body(i).Text()
			}
		}
		return ""
	})
}

// RestoreGroups returns the groups of a segment that Write made, for further pages to join.
func (s *Segment) RestoreGroups() *duplicate.Groups {
	var groups duplicate.Groups
	for i := range s.Docs {
		groups.Restore(s.Docs[i].Duplicate(), s.Docs[i].Group)
	}
	return &groups
}

// NewInMemory makes a segment of pages that are in order of URL. They join the groups of the other segments' pages.
func NewInMemory(sources []*document.Source, groups *duplicate.Groups, others []*Segment) (*Segment, error) {
	b := newBatch()
	for _, source := range sources {
		b.add(source)
	}
	var terms, zap, positions, lexicon, stems bytes.Buffer
	if err := b.writeRun(&terms); err != nil {
		return nil, err
	}
	ctx, averages, runs := context.Background(), averagesOf(b.docs, others), []savedRun{{ReaderAt: bytes.NewReader(terms.Bytes())}}
	if err := mergeForms(ctx, b.docs, averages, runs, formFiles{&positions, &lexicon, &stems}); err != nil {
		return nil, err
	}
	written, err := mergeZap(ctx, b.docs, runs, &zap)
	if err != nil {
		return nil, err
	}
	s := &Segment{Docs: b.docs, text: b.Bodies, positions: positions.Bytes(), impactAverages: averages}
	if s.zap, err = written.Load(zap.Bytes()); err != nil {
		return nil, err
	}
	for i := range s.Docs {
		s.joinGroup(i, groups, others)
	}
	return s, s.prepare(lexicon.Bytes(), stems.Bytes())
}

func (w *writer) create(name string, fill func(io.Writer) error) error {
	return indexfile.Write(filepath.Join(w.dir, name), fill)
}
