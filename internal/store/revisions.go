package store

import (
	"encoding/binary"
	"iter"
)

// revisions lists revisions of pages in about twenty bytes each, since a first build has one for every page.
// Of each URL it keeps what differs from the one before. The zero value is empty.
type revisions struct {
	data    []byte
	lastURL string
}

type revision struct {
	url    string
	number uint64
}

func (r *revisions) add(l Listing) {
	shared := 0
	for shared < min(len(l.URL), len(r.lastURL)) && l.URL[shared] == r.lastURL[shared] {
		shared++
	}
	for _, n := range []uint64{l.Revision, uint64(shared), uint64(len(l.URL) - shared)} {
		r.data = binary.AppendUvarint(r.data, n)
	}
	r.data, r.lastURL = append(r.data, l.URL[shared:]...), l.URL
}

// batches yields them all, up to size at a time. A batch is valid until the next.
func (r *revisions) batches(size int) iter.Seq[[]revision] {
	return func(yield func([]revision) bool) {
		var batch []revision
		rest, url := r.data, ""
		next := func() uint64 {
			n, width := binary.Uvarint(rest)
			rest = rest[width:]
			return n
		}
		for len(rest) > 0 {
			number, shared, own := next(), next(), next()
			url, rest = url[:shared]+string(rest[:own]), rest[own:]
			if batch = append(batch, revision{url, number}); len(batch) == size || len(rest) == 0 {
				if !yield(batch) {
					return
				}
				batch = batch[:0]
			}
		}
	}
}
