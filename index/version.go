package index

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"freshet/internal/config"
	"freshet/internal/page"
)

// A version's folder holds its manifest and its roll. The index lies beside them, or in a cluster.

// BuildVersion fills the empty dir with the roll of pages and the manifest m, all flushed to the disk,
// and has m.Engine index the pages. Only OpenSearch needs the cluster.
func BuildVersion(ctx context.Context, dir string, m Manifest, cluster ClusterSettings, pages iter.Seq2[page.Page, error]) (err error) {
	var entries []rollEntry
	enrolled := func(yield func(page.Page, error) bool) {
		for p, err := range pages {
			entries = append(entries, rollEntry{strings.Clone(p.URL), p.Revision, p.UnavailableAfter, p.Control})
			if !yield(p, err) {
				return
			}
		}
	}
	if m.OnCluster() {
		err = m.fillCluster(ctx, dir, cluster, enrolled)
	} else {
		m.Engine = config.Bleve
		if m.Pages, err = Build(ctx, dir, enrolled); err == nil {
			err = m.checkRoll(ctx, dir, entries)
		}
	}
	if err != nil {
		return err
	}
	if err := writeRoll(dir, entries); err != nil {
		return err
	}
	if m.Files, err = sealFiles(dir); err != nil {
		return err
	}
	return m.Write(dir)
}

func (m *Manifest) fillCluster(ctx context.Context, dir string, settings ClusterSettings, pages iter.Seq2[page.Page, error]) error {
	cluster, err := NewCluster(settings)
	if err != nil {
		return err
	}
	defer cluster.Close()
	m.Index = cluster.IndexName(m.ID)
	if m.Pages, err = cluster.Build(ctx, m.Index, dir, pages); err != nil {
		return err
	}
	usage, err := cluster.Usage(ctx, m.Index)
	m.IndexBytes = usage.Disk
	return err
}

// OpenVersion opens the version in dir once its checksums are right and its index holds its pages.
// The cluster matters only to a version that is on one.
func OpenVersion(ctx context.Context, dir string, cluster ClusterSettings) (v Version, m Manifest, err error) {
	if m, err = Verify(dir); err != nil {
		return nil, m, err
	}
	if m.OnCluster() {
		v, err = m.openIndex(ctx, cluster)
	} else {
		v, err = m.openFiles(dir)
	}
	return v, m, err
}

// checkRoll looks for each page in the index that was just built. From then on the checksums vouch for them.
func (m Manifest) checkRoll(ctx context.Context, dir string, entries []rollEntry) error {
	s, err := Open(dir)
	if err != nil {
		return err
	}
	held := 0
	for _, e := range entries {
		if revision, ok, _ := s.Holds(ctx, e.URL); (ok && revision == e.Revision) || page.Expired(e.Until, time.Now()) {
			held++
		}
	}
	return errors.Join(m.checkHeld(held), s.Close())
}

func (m Manifest) checkHeld(held int) error {
	if held != m.Pages {
		return fmt.Errorf("%w: its index holds %d of its %d pages", ErrDamaged, held, m.Pages)
	}
	return nil
}

func (m Manifest) openFiles(dir string) (Version, error) {
	s, err := Open(dir)
	if err != nil {
		return nil, err
	}
	if err := m.checkHeld(len(s.version.Docs)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (m Manifest) openIndex(ctx context.Context, settings ClusterSettings) (Version, error) {
	cluster, err := NewCluster(settings)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err) // a missing certificate says nothing of the version
	}
	v, err := cluster.Open(ctx, m.Index)
	if err != nil {
		return nil, errors.Join(err, cluster.Close())
	}
	return connected{v, cluster}, nil
}

// connected is a version whose connections are its own.
type connected struct {
	Version
	cluster *Cluster
}

func (c connected) Close() error { return errors.Join(c.Version.Close(), c.cluster.Close()) }

// Hide keeps the pages that changes remove out of the answers of a version on a cluster, without waiting for the cluster.
// The changes must still be applied.
func Hide(v Version, changes []page.Change) {
	ended, end := context.WithCancel(context.Background())
	end()
	_ = v.Apply(ended, changes) // it fails at the write, which comes after the hiding
}
