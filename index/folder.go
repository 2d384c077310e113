package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"freshet/index/local"
	"freshet/internal/config"
)

// A version's folder holds its manifest, its list of pages, and a folder for each segment. On a cluster, the one segment has only the pages' links.

// BuildVersion fills the empty dir with a version of a corpus and its manifest m, all flushed to the disk. Only OpenSearch needs the cluster.
// The local engine shares what it can with the version in the folder previous, which may be "", and reads only the other pages.
func BuildVersion(ctx context.Context, dir string, m Manifest, settings ClusterSettings, corpus Corpus, previous string) (err error) {
	m.Engine = cmp.Or(m.Engine, config.Bleve)
	b := newBuilder(dir, localIndexer, m.extras())
	var cluster *Cluster
	if m.OnCluster() {
		if cluster, err = NewCluster(settings); err != nil {
			return err
		}
		defer cluster.Close()
		m.Index = cluster.IndexName(m.ID)
		b.indexer = cluster.indexer(m.Index)
	} else {
		b.previous = openPrevious(previous, m)
	}
	if err := b.update(ctx, corpus); err != nil {
		return fmt.Errorf("build the index: %w", err)
	}
	m.IndexFormat, m.Pages, m.Indexed, m.Segments = Format, len(b.pages), len(b.spool.entries), b.segments
	if m.OnCluster() {
		usage, err := cluster.Usage(ctx, m.Index)
		if err != nil {
			return err
		}
		m.IndexBytes = usage.Disk
	}
	if m.Files, err = sealFiles(dir, b.sharedFiles); err != nil {
		return err
	}
	return m.Write(dir)
}

func (m Manifest) extras() []Extra {
	if m.Model == nil {
		return nil
	}
	return []Extra{WithPassages}
}

func (m Manifest) checkHeld(held int) error {
	if held != m.Pages {
		return fmt.Errorf("%w: its index holds %d of its %d pages", ErrDamaged, held, m.Pages)
	}
	return nil
}

// OpenVersion opens the version in dir once Verify has passed it and its index holds its pages.
// The cluster matters only to a version that is on one.
func OpenVersion(ctx context.Context, dir string, cluster ClusterSettings) (v *Version, m Manifest, err error) {
	if m, err = Verify(dir); err != nil {
		return nil, m, err
	}
	if m.OnCluster() {
		v, err = m.openOnCluster(ctx, dir, cluster)
	} else {
		v, err = m.openLocal(dir)
	}
	return v, m, err
}

func (m Manifest) openLocal(dir string) (*Version, error) {
	v, err := Open(dir)
	if err != nil {
		return nil, err
	}
	if err := m.checkHeld(v.engine.(*local.Index).Pages()); err != nil {
		return nil, errors.Join(err, v.Close())
	}
	return v, nil
}

func (m Manifest) openOnCluster(ctx context.Context, dir string, settings ClusterSettings) (*Version, error) {
	cluster, err := NewCluster(settings)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err) // a missing certificate is no fault of the version
	}
	v, err := cluster.Open(ctx, m.Index, dir)
	if err != nil {
		return nil, errors.Join(err, cluster.Close())
	}
	v.cluster = cluster
	return v, nil
}
