package segment

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"freshet/index/internal/document"
	"freshet/index/internal/wire"
)

// savedRun is a run that any number of merges may read at once.
type savedRun struct {
	file         io.ReaderAt
	offset, size int64
	// firstDoc is the number in the segment of the batch's first page.
	firstDoc       uint32
	docs, postings int
}

// run reads a savedRun.
type run struct {
	r        *bufio.Reader
	firstDoc uint32

	buffer []byte
	key    []byte // nil at the end
	head   uint64 // its sortKey
	rest   wire.Reader
}

func (r *run) next() error {
	size, err := binary.ReadUvarint(r.r)
	if r.key = nil; errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	r.buffer = slices.Grow(r.buffer[:0], int(size))[:size]
	if _, err := io.ReadFull(r.r, r.buffer); err != nil {
		return err
	}
	r.rest = r.buffer
	r.key = r.rest.Bytes()
	r.head = sortKey(r.key)
	return nil
}

// merge visits each key of some runs in order. at holds the runs that have the key, in the order of their pages.
func merge(ctx context.Context, saved []savedRun, visit func(field document.Field, term []byte, at []*run) error) error {
	var waiting runHeap
	var current []*run
	for _, s := range saved {
		current = append(current, &run{r: bufio.NewReaderSize(io.NewSectionReader(s.file, s.offset, s.size), 32<<10), firstDoc: s.firstDoc})
	}
	for {
		for _, r := range current {
			if err := r.next(); err != nil {
				return err
			} else if r.key != nil {
				waiting.push(r)
			}
		}
		if len(waiting) == 0 {
			return nil
		}
		key := waiting[0].key
		for current = current[:0]; len(waiting) > 0 && bytes.Equal(waiting[0].key, key); {
			current = append(current, waiting.pop())
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := visit(document.Field(key[0]), key[1:], current); err != nil {
			return err
		}
	}
}

func (r *run) before(other *run) bool {
	if r.head != other.head {
		return r.head < other.head
	}
	order := bytes.Compare(r.key, other.key)
	return order < 0 || order == 0 && r.firstDoc < other.firstDoc
}

// runHeap is a binary heap without the calls through an interface that container/heap makes.
type runHeap []*run

func (h *runHeap) push(r *run) {
	*h = append(*h, r)
	h.raise(len(*h)-1, r)
}

// raise puts a run in a free place, or above it.
func (h runHeap) raise(i int, r *run) {
	for ; i > 0 && r.before(h[(i-1)/2]); i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = r
}

func (h *runHeap) pop() *run {
	all, n, free := *h, len(*h)-1, 0
	first := all[0]
	for child := 1; child < n; child = 2*free + 1 {
		if child+1 < n && all[child+1].before(all[child]) {
			child++
		}
		all[free], free = all[child], child
	}
	all.raise(free, all[n])
	*h = all[:n]
	return first
}
