package part

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"context"
	"errors"
	"io"
	"math"

	"freshet/index/internal/wire"
	"freshet/index/internal/zapfile"
)

// savedRun is a run that any number of merges may read at once.
type savedRun struct {
	io.ReaderAt
	firstDoc int
}

// merge visits each key of some runs in order, with the runs that stand at it in the order of their pages.
func merge(ctx context.Context, saved []savedRun, visit func(field Field, term []byte, at []*run) error) error {
	var waiting runHeap
	var leaders []*run
	for _, s := range saved {
		leaders = append(leaders, &run{r: bufio.NewReaderSize(io.NewSectionReader(s, 0, math.MaxInt64), 8<<10), firstDoc: s.firstDoc})
	}
	for {
		for _, r := range leaders {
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
		for leaders = leaders[:0]; len(waiting) > 0 && bytes.Equal(waiting[0].key, key); {
			leaders = append(leaders, heap.Pop(&waiting).(*run))
		}
		if err := errors.Join(ctx.Err(), visit(Field(key[0]), key[1:], leaders)); err != nil {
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

func lengthsOf(docs []Doc) []Lengths {
	lengths := make([]Lengths, len(docs))
	for i := range docs {
		lengths[i] = docs[i].Lengths
	}
	return lengths
}

// mergeSegment writes a part's Bleve segment from the runs of its batches, and returns the closed writer.
func mergeSegment(ctx context.Context, docs []Doc, runs []savedRun, out io.Writer) (*zapfile.Writer, error) {
	var urls, fields []string
	for i := range docs {
		urls = append(urls, docs[i].URL)
	}
	for f := range numFields {
		fields = append(fields, f.String())
	}
	segment, err := zapfile.NewWriter(out, urls, fields)
	if err != nil {
		return nil, err
	}
	t := termPostings{lengths: lengthsOf(docs)}
	err = merge(ctx, runs, func(field Field, term []byte, at []*run) error {
		for _, r := range at {
			t.gather(r, field)
		}
		for f := range t.byField {
			segment.Add(f, term, &t.byField[f])
			t.byField[f].Reset()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return segment, segment.Close()
}

// termPostings sorts the entries of one term into Bleve's fields.
type termPostings struct {
	lengths []Lengths // by page
	byField [numFields]zapfile.Postings
}

func (t *termPostings) gather(r *run, field Field) {
	var e entry
	for doc, rest := r.firstDoc, wire.Reader(r.rest.Bytes()); len(rest) > 0; {
		doc += rest.Int()
		if more := e.read(&rest); field != Text {
			t.byField[field].Add(uint32(doc), e.counts[Text], 1)
		} else if !more {
			t.byField[Text].Add(uint32(doc), e.counts[Text], t.lengths[doc][Text])
		} else {
			for f, count := range e.counts {
				if count > 0 {
					t.byField[f].Add(uint32(doc), count, t.lengths[doc][f])
				}
			}
		}
	}
}
