package index

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"freshet/index/internal/opensearch"
	"freshet/index/internal/part"
	"freshet/index/internal/remote"
	"freshet/internal/cacerts"
	"freshet/internal/page"
)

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
	trusted, err := cacerts.Load("index.ca_file", s.CAFile)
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

// Build makes the index with a name from IndexName, as the function Build makes a folder, and returns how many pages it holds.
// While it works it keeps the pages in a file under scratch. If it fails it drops the index, should the cluster allow.
func (c *Cluster) Build(ctx context.Context, name, scratch string, pages iter.Seq2[page.Page, error]) (int, error) {
	n, err := c.build(ctx, name, scratch, pages, batchBytes)
	if err != nil {
		return 0, fmt.Errorf("build index %s: %w", name, err)
	}
	return n, nil
}

func (c *Cluster) build(ctx context.Context, name, dir string, pages iter.Seq2[page.Page, error], batchBytes int) (int, error) {
	return spooled(ctx, dir, pages, batchBytes, func(s *spool, batches []part.Batch, _ string) error {
		var buffers spoolBuffers
		return remote.Build(ctx, c.client, name, remote.Layout{Shards: c.shards, Replicas: c.replicas}, batches, func(url string) (string, error) {
			i, _ := slices.BinarySearchFunc(s.entries, url, func(e spoolEntry, url string) int { return strings.Compare(e.url, url) })
			p, err := s.page(i, &buffers)
			return p.Text, err
		})
	})
}

// Open opens an index that Build made. One that is gone, has lost pages or is not ours is ErrDamaged, now or in any later call.
func (c *Cluster) Open(ctx context.Context, name string) (Version, error) {
	x, err := remote.Open(ctx, c.client, name)
	if err != nil {
		return nil, fmt.Errorf("open index %s: %w", name, fromCluster(err))
	}
	return &clustered{index: x}, nil
}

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
	// Nodes is the number of data nodes.
	Nodes int
}

// Usage measures an index. For "" it gives only the nodes' figures.
func (c *Cluster) Usage(ctx context.Context, name string) (Usage, error) {
	u, err := c.client.Usage(ctx, name)
	return Usage(u), err
}
