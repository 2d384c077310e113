package meaning

import (
	"context"
	"errors"
	"slices"
)

const (
	// keysPerPage is how many passages a Remote is asked for, for each page that is wanted. A page's passages lie near each other.
	keysPerPage = 10
	// A search for more than maxKeys is left to the scan.
	maxKeys = 1000
	// copyBatch is how many rows a Remote gets at once.
	copyBatch = 4096
)

// Extent is the first Rows rows of a file of vectors. Their checksum tells them from those of a file that has been written anew.
type Extent struct {
	Rows int
	Sum  uint32
}

// Remote holds a copy of a file's first rows, and finds the nearest of them without comparing all.
type Remote interface {
	// Extent returns what it holds.
	Extent(ctx context.Context) (Extent, error)
	// Reset creates or empties it.
	Reset(ctx context.Context, dimensions int) error
	// Add takes the vectors that bring it to an extent.
	Add(ctx context.Context, vectors map[Key][]int8, upTo Extent) error
	// Nearest returns about the k nearest keys, and what it held when it looked.
	Nearest(ctx context.Context, query []int8, k int) ([]Key, Extent, error)
}

// beginsWith reports whether an extent that is not empty is one of this file.
func (v *vectors) beginsWith(e Extent) bool {
	return e.Rows > 0 && e.Rows <= len(v.sums) && v.sums[e.Rows-1] == e.Sum
}

// Mirror keeps a Remote in step with a file of vectors, which it only reads. It is for one goroutine.
type Mirror struct{ vectors vectors }

// Close unmaps the file.
func (m *Mirror) Close() error { return m.vectors.close() }

// Step copies the next rows of the file at path. It returns how many the remote then holds, and how many there are.
func (m *Mirror) Step(ctx context.Context, path string, remote Remote) (copied, total int, err error) {
	v := &m.vectors
	if v.path = path; v.stale() {
		if _, err := v.catchUp(); err != nil {
			return 0, 0, err
		}
	}
	if total = len(v.sums); total == 0 {
		return 0, 0, nil
	}
	held, err := remote.Extent(ctx)
	if err == nil && !v.beginsWith(held) {
		held, err = Extent{}, remote.Reset(ctx, v.dimensions)
	}
	if err != nil || held.Rows == total {
		return held.Rows, total, err
	}
	end := min(total, held.Rows+copyBatch)
	batch := make(map[Key][]int8, end-held.Rows)
	for n := int32(held.Rows); int(n) < end; n++ {
		key := Key(little.Uint64(v.row(n)[8:]))
		if intact, ok := v.rows[key]; ok && intact == n && v.scales[n] > 0 {
			batch[key] = signed(v.row(n)[rowHead:][:v.dimensions])
		}
	}
	if err := remote.Add(ctx, batch, Extent{end, v.sums[end-1]}); err != nil {
		return held.Rows, total, err
	}
	return end, total, nil
}

// Shortlist is a Remote's answer to a query.
type Shortlist struct {
	keys []Key
	held Extent
}

// Shortlist asks a remote for the nearest passages. It returns nil for a search that is too deep for that.
func (x *Index) Shortlist(ctx context.Context, remote Remote, s Search) (*Shortlist, error) {
	k := keysPerPage * s.Depth
	if k > maxKeys {
		return nil, nil
	}
	x.mu.RLock()
	h := x.vectors.header
	x.mu.RUnlock()
	query := make([]byte, h.rowBytes())
	if _, err := h.quantise(query, s.Query); err != nil {
		return nil, err
	}
	keys, held, err := remote.Nearest(ctx, signed(query[rowHead:][:h.dimensions]), k)
	if err == nil && len(keys) < min(k, held.Rows)/2 {
		err = errors.New("the copy of the vectors has lost some")
	}
	if err != nil {
		return nil, err
	}
	return &Shortlist{keys, held}, nil
}

// among is nearest for the pages that have a passage on a shortlist, or one that the remote lacked.
// It reports whether that is enough: no page that it has left out can be among the nearest.
func (c *comparison) among(list *Shortlist, s Search) (nearest []Match, enough bool) {
	v := &c.vectors
	if list == nil || !v.beginsWith(list.held) {
		return nil, false
	}
	listed := make([]bool, list.held.Rows)
	horizon := float32(1) // the other passages are no nearer
	for _, key := range list.keys {
		if row, ok := v.rows[key]; ok && int(row) < len(listed) {
			listed[row], horizon = true, min(horizon, c.similarity(c.product(row)))
		}
	}
	nearest = c.nearest(s, func(e *entry) bool {
		return slices.ContainsFunc(e.rows, func(row int32) bool { return int(row) >= len(listed) || listed[row] })
	})
	return nearest, len(list.keys) == len(listed) || horizon < s.Floor || len(nearest) == s.Depth && nearest[s.Depth-1].Similarity > horizon
}
