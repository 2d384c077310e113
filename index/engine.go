package index

import (
	"context"
	"slices"

	"freshet/index/internal/opensearch"
	"freshet/internal/ca"
	"freshet/internal/page"
)

// Version is an open version, whichever engine holds it. It is safe for concurrent use.
// Its methods promise what those of a Searcher do. On a cluster any of them may fail with ErrUnavailable.
type Version interface {
	Search(ctx context.Context, r Request) (Result, error)
	Suggest(ctx context.Context, typed string, limit int) ([]string, error)
	Summary(ctx context.Context) (Summary, error)
	Holds(ctx context.Context, url string) (revision uint64, ok bool, err error)
	// Apply makes changes searchable. They may come twice, in any order, and from several processes.
	// After ErrUnavailable the removals among them hold all the same, even if ctx had ended before
	// the call, and the caller must apply them again later.
	Apply(ctx context.Context, changes []page.Change) error

	// These serve the gates.
	Warm(ctx context.Context) error
	URLs(ctx context.Context) ([]string, error)
	Samples(ctx context.Context, n int) ([]Sample, error)
	Queries(ctx context.Context, n int) ([]string, error)

	Close() error
}

// Version returns the searcher as a Version. Closing either closes both.
func (s *Searcher) Version() Version { return local{s} }

type local struct{ *Searcher }

func (l local) Summary(context.Context) (Summary, error)           { return l.Searcher.Summary(), nil }
func (l local) URLs(context.Context) ([]string, error)             { return slices.Collect(l.Searcher.URLs()), nil }
func (l local) Samples(_ context.Context, n int) ([]Sample, error) { return l.Searcher.Samples(n), nil }
func (l local) Queries(_ context.Context, n int) ([]string, error) { return l.Searcher.Queries(n), nil }
func (l local) Apply(_ context.Context, changes []page.Change) error {
	return l.Searcher.Apply(changes)
}

func (l local) Holds(_ context.Context, url string) (uint64, bool, error) {
	revision, ok := l.Searcher.Holds(url)
	return revision, ok, nil
}

// ErrUnavailable marks a cluster that is unreachable, red, read-only or overloaded, or that refuses our
// password. The error says which. Nothing is wrong with the version, and the call may be made again later.
var ErrUnavailable = opensearch.ErrUnavailable

// ClusterSettings say how to reach an OpenSearch cluster, and what our indexes on it are like.
type ClusterSettings struct {
	URLs               []string
	Username, Password string
	// CAFile is the path of a private authority's certificate, if there is one.
	CAFile string
	// Installation tells this data folder from others with the same Prefix. It is a few random
	// lower-case letters and digits, which go into each index's name and metadata.
	Prefix, Installation string
	// Shards is at least 1. Replicas is the most copies beside the first; fewer are kept while nodes are lacking.
	Shards, Replicas int
}

// Cluster keeps versions as indexes of an OpenSearch cluster. It is safe for concurrent use.
// It refuses to touch an index that lacks the prefix or the installation's mark.
type Cluster struct {
	client           *opensearch.Client
	shards, replicas int
}

// NewCluster checks the settings and contacts nobody.
func NewCluster(s ClusterSettings) (*Cluster, error) {
	trusted, err := ca.Load("index.ca_file", s.CAFile)
	if err != nil {
		return nil, err
	}
	client, err := opensearch.New(opensearch.Options{
		URLs: s.URLs, Username: s.Username, Password: s.Password, TLS: trusted, Prefix: s.Prefix, Mark: s.Installation,
	})
	if err != nil {
		return nil, err
	}
	return &Cluster{client, max(1, s.Shards), s.Replicas}, nil
}

// Close ends the connections, those of the versions that it opened too.
func (c *Cluster) Close() error { return c.client.Close() }

// IndexName returns the name for the index of the version with an ID: PREFIX-INSTALLATION-ID.
func (c *Cluster) IndexName(id string) string { return c.client.Name(id) }

// Indexes lists this installation's indexes, finished or not.
func (c *Cluster) Indexes(ctx context.Context) ([]string, error) { return c.client.Indexes(ctx) }

// Point moves the alias PREFIX-INSTALLATION-live to an index in one atomic change. "" takes the alias away.
func (c *Cluster) Point(ctx context.Context, name string) error { return c.client.Point(ctx, name) }

// Drop deletes an index. One that is gone already is no error.
func (c *Cluster) Drop(ctx context.Context, name string) error { return c.client.Drop(ctx, name) }

// Health returns an ErrUnavailable that says what keeps our indexes from being searched or written to, or nil.
func (c *Cluster) Health(ctx context.Context) error { return c.client.Health(ctx) }

// Usage is the cluster's own account of an index and of its data nodes, in bytes.
type Usage struct {
	// Disk counts one copy of each shard, and AllCopies the replicas too.
	Disk, AllCopies int64
	// Heap is what the nodes hold for the index on their heaps. The rest is mapped from the disk.
	Heap int64
	// These are sums over the data nodes.
	HeapUsed, HeapMax, DiskFree int64
}

// Usage measures an index. For "" it gives only the nodes' figures.
func (c *Cluster) Usage(ctx context.Context, name string) (Usage, error) {
	u, err := c.client.Usage(ctx, name)
	return Usage(u), err
}
