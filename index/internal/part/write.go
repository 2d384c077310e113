package part

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"freshet/index/internal/duplicate"
	"freshet/internal/atomicfile"
)

// maxWorkers bounds the build's memory: each worker holds one batch.
const maxWorkers = 4

// manyBatches makes a build large enough for its peak of memory to matter.
const manyBatches = 64

// Batch yields pages in order of URL: as many as one worker should hold in memory.
type Batch = iter.Seq2[*Source, error]

// Write makes a part in a folder from one or more batches, which it analyses in parallel.
// It leaves its temporary files in scratch.
func Write(ctx context.Context, dir, scratch string, batches []Batch) error {
	w := writer{dir: dir, scratch: scratch, docs: make([][]Doc, len(batches))}
	if err := w.create(textFile, func(text io.Writer) error { return w.analyse(ctx, batches, text) }); err != nil {
		return err
	}
	runs, firstDoc := make([]savedRun, len(batches)), 0
	for i := range runs {
		f, err := os.Open(w.runPath(i))
		if err != nil {
			return err
		}
		defer f.Close()
		runs[i] = savedRun{f, firstDoc}
		firstDoc += len(w.docs[i])
	}
	if len(batches) > manyBatches {
		debug.FreeOSMemory() // the workers' memory, or the copy of the pages' list would come on top of it
	}
	docs := slices.Concat(w.docs...)
	w.docs = nil

	var g errgroup.Group
	g.Go(func() error { return w.writeForms(ctx, docs, runs) })
	g.Go(func() error { return w.writeSegment(ctx, docs, runs) })
	g.Go(func() error { return w.writeDocs(ctx, docs) })
	// The disk takes the largest file while the processors make the others.
	g.Go(func() error { return atomicfile.Sync(filepath.Join(dir, textFile)) })
	return errors.Join(g.Wait(), ctx.Err())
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

func (w *writer) analyse(ctx context.Context, batches []Batch, text io.Writer) error {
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
		b.docs[j].Record += w.textBytes
	}
	n, err := text.Write(b.records)
	w.docs[i], w.textBytes = b.docs, w.textBytes+n
	w.mu.Unlock()
	return errors.Join(err, writeFile(w.runPath(i), b.writeRun))
}

func (w *writer) writeSegment(ctx context.Context, docs []Doc, runs []savedRun) error {
	if err := layOutBleve(w.dir, w.scratch); err != nil {
		return err
	}
	return w.create(segmentFile, func(segment io.Writer) error {
		_, err := mergeSegment(ctx, docs, runs, segment)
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

// writeDocs groups the duplicates and writes the list of pages.
func (w *writer) writeDocs(ctx context.Context, docs []Doc) error {
	// What has been read of a mapped file counts as the build's memory, so the text is mapped anew now and then.
	const perMapping = 4096
	var groups duplicate.Groups
	for first := 0; first < len(docs); first += perMapping {
		p := &Part{Docs: docs}
		var err error
		p.text, err = p.mapFile(filepath.Join(w.dir, textFile))
		for i := first; i < min(first+perMapping, len(docs)) && err == nil; i++ {
			p.join(i, &groups, nil)
			err = ctx.Err()
		}
		if err := errors.Join(err, p.Close()); err != nil {
			return err
		}
	}
	return w.create(pagesFile, func(out io.Writer) error { return encodeDocs(out, docs, findMirrors(docs)) })
}

// join gives a page its group. Pages that it is compared with are in p or in one of the others.
func (p *Part) join(doc int, groups *duplicate.Groups, others []*Part) {
	p.Docs[doc].Group = groups.Join(p.page(doc), func(wanted duplicate.Page) string {
		for _, holder := range append([]*Part{p}, others...) {
			if i, ok := holder.Find(wanted.URL); ok && holder.Docs[i].Print.Text == wanted.Print.Text {
				return holder.FullText(i)
			}
		}
		return ""
	})
}

func (p *Part) page(doc int) duplicate.Page {
	return duplicate.Page{URL: p.Docs[doc].URL, Print: &p.Docs[doc].Print}
}

// RestoreGroups returns the groups of a part that Write made, for further pages to join.
func (p *Part) RestoreGroups() *duplicate.Groups {
	var groups duplicate.Groups
	for i := range p.Docs {
		groups.Restore(p.page(i), p.Docs[i].Group)
	}
	return &groups
}

// InMemory makes a part of pages that are in order of URL. They join the groups of the other parts' pages.
func InMemory(sources []*Source, groups *duplicate.Groups, others []*Part) (*Part, error) {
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
	written, err := mergeSegment(ctx, b.docs, runs, &zap)
	if err != nil {
		return nil, err
	}
	segment, err := written.Load(zap.Bytes())
	if err != nil {
		return nil, err
	}
	p := &Part{Docs: b.docs, segment: segment, text: b.records, positions: positions.Bytes(), levelled: averages}
	for i := range p.Docs {
		p.join(i, groups, others)
	}
	return p, p.prepare(lexicon.Bytes(), stems.Bytes())
}

func (w *writer) create(name string, fill func(io.Writer) error) error {
	return writeFile(filepath.Join(w.dir, name), fill)
}

func writeFile(path string, fill func(io.Writer) error) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(f, 1<<16)
	if err = fill(buffered); err == nil {
		err = buffered.Flush()
	}
	return errors.Join(err, f.Close())
}
