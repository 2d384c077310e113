// Package index turns pages into a version, judges it by the gates, and answers queries from it.
//
// A version's index never changes. It lies in a folder (package local) or on a cluster (package opensearch), and the
// change log is applied on top of it: newer copies of pages, and removals. No error of this package holds any text of a query.
package index

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"freshet/index/internal/engine"
	"freshet/index/internal/links"
	"freshet/index/internal/pagelist"
	"freshet/index/local"
	"freshet/index/opensearch/client"
	"freshet/index/query"
	"freshet/internal/page"
	"freshet/internal/rights"
)

// Format is the format of the indexes that this program builds, and the only one that it searches.
const Format = engine.Format

var (
	// ErrNoVersion is the answer to a search before the first release.
	ErrNoVersion = errors.New("no version has been released yet")
	// ErrDamaged marks a version whose files or index are not the ones that were built.
	ErrDamaged = engine.ErrDamaged
	// ErrOutdated marks a version whose index has an older Format. Nothing is lost: it is rebuilt from the store.
	ErrOutdated = errors.New("the index was built by an earlier Freshet and must be rebuilt")
	// ErrUnavailable marks a cluster that is unreachable, red, read-only or overloaded, or that refuses our
	// password. The error says which. Nothing is wrong with the version, and the call may be made again later.
	ErrUnavailable = client.ErrUnavailable

	errClosed = errors.New("the index is closed")
)

// Version is an open index, on either engine. It is safe for concurrent use.
// On a cluster any method may fail with ErrUnavailable.
type Version struct {
	engine   engine.Index
	removals *links.Removals
	meaning  *versionMeaning
	cluster  *Cluster // if the version has a connection of its own

	defaultCounts        defaultCounts
	visitorDefaultCounts rights.Cache[*defaultCounts]

	// mapped is held shared by whoever may read the mapped files, so that Close waits for them.
	mapped sync.RWMutex
	closed bool
}

// Open opens what Build wrote to a folder, which may be renamed afterwards. It does not verify checksums.
func Open(dir string) (_ *Version, err error) {
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("open the index in %s: it is damaged; build a new version", dir)
		}
	}()
	list, err := pagelist.Read(dir)
	if err != nil {
		return nil, fmt.Errorf("open the index in %s: %w", dir, err)
	}
	x, err := local.Open(dir, list)
	if err != nil {
		return nil, fmt.Errorf("open the index in %s: %w", dir, err)
	}
	return newVersion(x, dir, list)
}

func newVersion(x engine.Index, dir string, list *pagelist.List) (*Version, error) {
	removals, err := links.OpenRemovals(pagelist.Dirs(dir, list.Segments), list.Live())
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the index in %s: %w", dir, err), x.Close())
	}
	return &Version{engine: x, removals: removals}, nil
}

// Close waits for the calls under way, and then unmaps the files.
func (v *Version) Close() error {
	v.mapped.Lock()
	defer v.mapped.Unlock()
	if v.closed {
		return nil
	}
	v.closed = true
	err := errors.Join(v.engine.Close(), v.removals.Close(), v.meaning.close())
	if v.cluster != nil {
		err = errors.Join(err, v.cluster.Close())
	}
	return err
}

// whileOpen runs work while the files are mapped. A panic becomes an error that leaves out the panic's value,
// which might quote a query.
func (v *Version) whileOpen(work func() error) (err error) {
	v.mapped.RLock()
	defer v.mapped.RUnlock()
	if v.closed {
		return errClosed
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			err = fmt.Errorf("the index may be damaged; run freshet doctor: %w", cause)
		default:
			err = errors.New("the index may be damaged; run freshet doctor")
		}
	}()
	return classify(work())
}

// reader is a version as it is at one moment, for one visitor.
type reader struct {
	engine.View
	ignoreAnchors func(query.Word) []string
	meaning       *versionMeaning
}

// read returns what work makes of the version as it is now, less the hidden pages.
func read[T any](v *Version, hidden *rights.Hidden, work func(reader) (T, error)) (result T, err error) {
	err = v.whileOpen(func() error {
		result, err = work(reader{v.engine.View(hidden), v.removals.Lost(hidden), v.meaning})
		return err
	})
	return result, err
}

// Apply makes changes searchable. They may come twice, in any order, and from several processes.
// After ErrUnavailable the removals among them hold all the same, and the caller must apply them again later.
func (v *Version) Apply(ctx context.Context, changes []page.Change) error {
	return v.whileOpen(func() error {
		v.removals.Apply(changes)
		if v.meaning != nil {
			v.meaning.Apply(changes)
		}
		return v.engine.Apply(ctx, changes)
	})
}

// Hide keeps the pages that changes remove out of all answers, without waiting for a cluster. The changes must still be applied.
func (v *Version) Hide(changes []page.Change) error {
	return v.whileOpen(func() error {
		v.engine.Hide(changes)
		v.removals.Apply(changes)
		return nil
	})
}

// Warm loads what the first searches would.
func (v *Version) Warm(ctx context.Context) error {
	_ = v.CheckModel(ctx) // without its model a version still answers
	if x, ok := v.engine.(*local.Index); ok {
		return v.whileOpen(func() error { return x.Warm(ctx) })
	}
	// Searching has a cluster's nodes map the index's files and compile our scripts.
	const searches = 30
	queries, err := v.Queries(ctx, searches)
	for i := 0; i < len(queries) && err == nil; i++ {
		if _, err = v.Search(ctx, Request{Query: queries[i], Counts: i%2 == 0}); query.IsLimit(err) {
			err = nil
		}
	}
	return err
}

// Summary counts the pages that a search can find now: duplicates too, but not control pages.
func (v *Version) Summary(ctx context.Context, hidden *rights.Hidden) (Summary, error) {
	return read(v, hidden, func(r reader) (Summary, error) { return r.Summary(ctx) })
}

// Holds returns the revision of a page that a search can find now, be it a duplicate or a control page.
func (v *Version) Holds(ctx context.Context, url string, hidden *rights.Hidden) (revision uint64, ok bool, err error) {
	err = v.whileOpen(func() (err error) {
		revision, ok, err = v.engine.View(hidden).Holds(ctx, url)
		return err
	})
	return revision, ok, err
}
