package index

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/pagelist"
	"freshet/index/opensearch"
	"freshet/index/opensearch/client"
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
	client *client.Client
	layout opensearch.Layout
}

// NewCluster checks the settings and contacts nobody.
func NewCluster(s ClusterSettings) (*Cluster, error) {
	trusted, err := cacerts.Load("index.ca_file", s.CAFile)
	if err != nil {
		return nil, err
	}
	connected, err := client.New(client.Options{
		URLs: s.URLs, Username: s.Username, Password: s.Password, TLS: trusted, Prefix: s.Prefix, Installation: s.Installation,
	})
	if err != nil {
		return nil, err
	}
	return &Cluster{connected, opensearch.Layout{Shards: max(1, s.Shards), Replicas: s.Replicas}}, nil
}

// Close ends the connections, those of the versions that it opened too.
func (c *Cluster) Close() error { return c.client.Close() }

// IndexName returns the name for the index of the version with an ID: PREFIX-INSTALLATION-ID.
func (c *Cluster) IndexName(id string) string { return c.client.Name(id) }

// Build is like the function Build, for the index with a name from IndexName. dir still gets the list of pages and their links,
// and the pages while it works. If it fails it drops the index, should the cluster allow.
func (c *Cluster) Build(ctx context.Context, name, dir string, pages iter.Seq2[page.Page, error], extras ...Extra) (int, error) {
	n, err := newBuilder(dir, c.indexer(name), extras).buildFrom(ctx, pages)
	if err != nil {
		return 0, fmt.Errorf("build index %s: %w", name, err)
	}
	return n, nil
}

func (c *Cluster) indexer(name string) indexer {
	return indexer{write: func(ctx context.Context, _ string, s *spool, batches []document.Batch) ([]analysis.Language, error) {
		return opensearch.Build(ctx, c.client, name, c.layout, batches, s.textOf)
	}}
}

// Open opens what Build made. An index that is gone, has lost pages or is not ours is ErrDamaged, now or in any later call.
func (c *Cluster) Open(ctx context.Context, name, dir string) (*Version, error) {
	x, err := opensearch.Open(ctx, c.client, name)
	if err != nil {
		return nil, fmt.Errorf("open index %s: %w", name, classify(err))
	}
	list, err := pagelist.Read(dir)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open index %s: %w", name, err), x.Close())
	}
	return newVersion(x, dir, list)
}

// classify marks an index that is missing from the cluster, or is somebody else's, as damaged.
func classify(err error) error {
	if errors.Is(err, client.ErrMissing) || errors.Is(err, client.ErrForeign) {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return err
}

// Indexes lists this installation's indexes, finished or not.
func (c *Cluster) Indexes(ctx context.Context) ([]string, error) { return c.client.Indexes(ctx) }

// MoveAlias moves the alias PREFIX-INSTALLATION-live to an index in one atomic change. "" takes the alias away.
func (c *Cluster) MoveAlias(ctx context.Context, name string) error {
	return c.client.MoveAlias(ctx, name)
}

// Drop deletes an index. One that is gone already is no error.
func (c *Cluster) Drop(ctx context.Context, name string) error { return c.client.Drop(ctx, name) }

// Health returns an ErrUnavailable that says what keeps our indexes from being searched or written to, or nil.
func (c *Cluster) Health(ctx context.Context) error { return c.client.Health(ctx) }

// Usage is the cluster's own account of an index and of its data nodes.
type Usage = client.Usage

// Usage measures an index. For "" it gives only the nodes' figures.
func (c *Cluster) Usage(ctx context.Context, name string) (Usage, error) {
	return c.client.Usage(ctx, name)
}
