package segment

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"context"
	"io"
	"math"

	"freshet/index/internal/document"
	"freshet/index/internal/wire"
	"freshet/index/local/zapfile"
)

// savedRun is a run that any number of merges may read at once.
type savedRun struct {
	io.ReaderAt
	firstDoc int
}

// merge visits each key of some runs in order. at holds the runs that have the key, in the order of their pages.
func merge(ctx context.Context, saved []savedRun, visit func(field document.Field, term []byte, at []*run) error) error {
	var waiting runHeap
	var current []*run
	for _, s := range saved {
		current = append(current, &run{r: bufio.NewReaderSize(io.NewSectionReader(s, 0, math.MaxInt64), 8<<10), firstDoc: s.firstDoc})
	}
	for {
		for _, r := range current {
			if err := r.next(); err != nil {
				return err
			} else if r.key != nil {
				heap.Push(&waiting, r)
			}
		}
		if len(waiting) == 0 {
			return nil
		}
		key := waiting[0].key
		for current = current[:0]; len(waiting) > 0 && bytes.Equal(waiting[0].key, key); {
			current = append(current, heap.Pop(&waiting).(*run))
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := visit(document.Field(key[0]), key[1:], current); err != nil {
			return err
		}
	}
}

type runHeap []*run

func (h runHeap) Len() int      { return len(h) }
func (h runHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *runHeap) Push(r any)   { *h = append(*h, r.(*run)) }

func (h runHeap) Less(i, j int) bool {
	return cmp.Or(bytes.Compare(h[i].key, h[j].key), h[i].firstDoc-h[j].firstDoc) < 0
}

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// mergeZap writes Bleve's postings from the runs of a segment's batches, and returns the closed writer.
func mergeZap(ctx context.Context, pages *Pages, runs []savedRun, out io.Writer) (*zapfile.Writer, error) {
	var urls, fields []string
	for i := range pages.Len() {
		urls = append(urls, pages.URL(i))
	}
	for f := range document.NumFields {
		fields = append(fields, f.String())
	}
	zap, err := zapfile.NewWriter(out, urls, fields)
	if err != nil {
		return nil, err
	}
	t := termPostings{lengths: pages.Lengths}
	err = merge(ctx, runs, func(field document.Field, term []byte, at []*run) error {
		for _, r := range at {
			t.gather(r, field)
		}
		for f := range t.byField {
			zap.Add(f, term, &t.byField[f])
			t.byField[f].Reset()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return zap, zap.Close()
}

// termPostings sorts the entries of one term into Bleve's fields.
type termPostings struct {
	lengths []document.FieldCounts // by page
	byField [document.NumFields]zapfile.Postings
}

func (t *termPostings) gather(r *run, field document.Field) {
	var e entry
	for doc, rest := r.firstDoc, wire.Reader(r.rest.Bytes()); len(rest) > 0; {
		doc += rest.Int()
		if more := e.read(&rest); field != document.Text {
			t.byField[field].Add(uint32(doc), e.counts[document.Text], 1)
		} else if !more {
			t.byField[document.Text].Add(uint32(doc), e.counts[document.Text], t.lengths[doc][document.Text])
		} else {
			for f, count := range e.counts {
				if count > 0 {
					t.byField[f].Add(uint32(doc), count, t.lengths[doc][f])
				}
			}
		}
	}
}
