package index

import (
	"context"
	"sync/atomic"
	"time"

	"freshet/index/meaning"
	"freshet/index/opensearch"
	"freshet/index/opensearch/client"
)

const (
	// maxShortlisting is how long a search waits for the cluster's k-NN before it scans.
	maxShortlisting = time.Second
	// knnRest is how long the k-NN is left alone after it has failed or was not there.
	knnRest = time.Minute
)

var (
	// ErrNoKNN marks a cluster that cannot hold vectors.
	ErrNoKNN = opensearch.ErrNoKNN
	// ErrRed is the ErrUnavailable of an index with a shard that has no working copy.
	ErrRed = client.ErrRed
)

// VectorsID takes the place of a version's ID in the name of the index with a model's vectors.
func VectorsID(model string) string { return opensearch.VectorsID(model) }

// Vectors returns the cluster's copy of a model's vectors, which need not exist.
func (c *Cluster) Vectors(model string) meaning.Remote {
	return opensearch.VectorsOf(c.client, model, c.layout)
}

// knn spares searches the scan, where a cluster has the vectors.
type knn struct {
	remote meaning.Remote // nil for a local version
	// retry is when to ask again after a failure.
	retry atomic.Pointer[time.Time]
}

// compare is Compare, among the passages that the cluster finds nearest if it can say.
func (m *versionMeaning) compare(ctx context.Context, s meaning.Search) ([]meaning.Match, map[string]meaning.Match) {
	retry, later := m.knn.retry.Load(), new(time.Now().Add(knnRest))
	// After a failure, one search alone finds out whether it works again.
	if m.knn.remote != nil && (retry == nil || time.Now().After(*retry) && m.knn.retry.CompareAndSwap(retry, later)) {
		brief, cancel := context.WithTimeout(ctx, maxShortlisting)
		defer cancel()
		var err error
		if s.Shortlist, err = m.Shortlist(brief, m.knn.remote, s); err != nil && ctx.Err() == nil {
			m.knn.retry.Store(later)
		} else if s.Shortlist != nil {
			m.knn.retry.CompareAndSwap(later, nil)
		}
	}
	return m.Compare(s)
}
