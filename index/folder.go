package index

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"freshet/index/local"
	"freshet/internal/config"
	"freshet/internal/page"
)

// A version's folder holds its manifest and its page list. The index lies beside them, or in a cluster.

// BuildVersion fills the empty dir with the page list and the manifest m, all flushed to the disk,
// and has m.Engine index the pages. Only OpenSearch needs the cluster.
func BuildVersion(ctx context.Context, dir string, m Manifest, cluster ClusterSettings, pages iter.Seq2[page.Page, error]) (err error) {
	var entries []pageListEntry
	listing := func(yield func(page.Page, error) bool) {
		for p, err := range pages {
			entries = append(entries, pageListEntry{strings.Clone(p.URL), p.Revision, p.UnavailableAfter, p.Control})
			if !yield(p, err) {
				return
			}
		}
	}
	if m.OnCluster() {
		err = m.buildOnCluster(ctx, dir, cluster, listing)
	} else {
		m.Engine = config.Bleve
		if m.Pages, err = Build(ctx, dir, listing, m.extras()...); err == nil {
			err = m.checkPageList(ctx, dir, entries)
		}
	}
	if err != nil {
		return err
	}
	if err := writePageList(dir, entries); err != nil {
		return err
	}
	if m.Files, err = sealFiles(dir); err != nil {
		return err
	}
	m.IndexFormat = Format
	return m.Write(dir)
}

func (m Manifest) extras() []Extra {
	if m.Model == nil {
		return nil
	}
	return []Extra{WithPassages}
}

func (m *Manifest) buildOnCluster(ctx context.Context, dir string, settings ClusterSettings, pages iter.Seq2[page.Page, error]) error {
	cluster, err := NewCluster(settings)
	if err != nil {
		return err
	}
	defer cluster.Close()
	m.Index = cluster.IndexName(m.ID)
	if m.Pages, err = cluster.Build(ctx, m.Index, dir, pages, m.extras()...); err != nil {
		return err
	}
	usage, err := cluster.Usage(ctx, m.Index)
	m.IndexBytes = usage.Disk
	return err
}

// checkPageList looks for each page in the index that was just built. From then on the checksums vouch for them.
func (m Manifest) checkPageList(ctx context.Context, dir string, entries []pageListEntry) error {
	v, err := Open(dir)
	if err != nil {
		return err
	}
	held := 0
	for _, e := range entries {
		if revision, ok, _ := v.Holds(ctx, e.URL, nil); (ok && revision == e.Revision) || page.Expired(e.Until, time.Now()) {
			held++
		}
	}
	return errors.Join(m.checkHeld(held), v.Close())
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
