package opensearch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"freshet/index/internal/document"
	"freshet/index/internal/duplicate"
	"freshet/index/internal/engine"
	"freshet/index/opensearch/client"
	"freshet/internal/page"
)

const (
	// changesAtOnce bounds the changes of one write.
	changesAtOnce = 128
	// maxCandidates is how many pages a new one is compared with to find its duplicates.
	maxCandidates = 8
)

// Apply implements engine.Index. It writes each change unless the cluster has a later one.
// Whether or not that succeeds, the removals hold from now on.
func (x *Index) Apply(ctx context.Context, changes []page.Change) error {
	x.Hide(changes)
	err := x.writeAll(ctx, engine.Latest(changes))
	if err != nil && ctx.Err() != nil && !errors.Is(err, client.ErrUnavailable) {
		return fmt.Errorf("%w: %w", client.ErrUnavailable, err)
	}
	return err
}

func (x *Index) writeAll(ctx context.Context, latest map[string]page.Change) error {
	select {
	case x.writing <- struct{}{}:
		defer func() { <-x.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for urls := range slices.Chunk(slices.Sorted(maps.Keys(latest)), changesAtOnce) {
		if err := x.write(ctx, urls, latest); err != nil {
			return err
		}
	}
	return nil
}

// Hide implements engine.Index. Searches leave out the pages that the changes remove or let expire, until the cluster has the changes.
func (x *Index) Hide(changes []page.Change) {
	x.update(func(*View) {
		for _, c := range changes {
			if c.Page == nil || page.Expired(c.Page.UnavailableAfter, time.Now()) {
				id := idOf(c.URL)
				x.hidden[id] = max(x.hidden[id], c.Revision)
			}
		}
	})
}

// unhide stops hiding pages once the cluster has their removal, or a later revision.
func (x *Index) unhide(revisions map[string]uint64) {
	x.update(func(*View) {
		for url, revision := range revisions {
			if id := idOf(url); x.hidden[id] <= revision {
				delete(x.hidden, id)
			}
		}
	})
}

func (x *Index) write(ctx context.Context, urls []string, latest map[string]page.Change) error {
	before, err := x.byURL(ctx, urls, everything, extrasField)
	if err != nil {
		return err
	}
	var items []client.Item
	var sources []*document.Source
	old, written := map[string]uint64{}, map[string]uint64{}
	for _, url := range urls {
		change := latest[url]
		was, known := before[url]
		// What is there already is not written again, so that a replay needs no cluster that takes writes.
		if known && (was.Revision > change.Revision || was.Revision == change.Revision && !x.unconfirmed[url]) {
			old[url] = was.Revision
			x.addLanguage(was.AnalyzedAs)
			continue
		}
		if written[url] = change.Revision; change.Page != nil {
			source := &document.Source{Page: *change.Page}
			if was.Source == source.Source { // under another source, hidden pages may have written the anchors among themselves
				source.Anchors, source.PageRank = was.extras.Anchors, was.PageRank
			}
			source.URL, source.Revision = url, change.Revision
			sources = append(sources, source)
			continue
		}
		item, err := tombstone(change, was)
		if err != nil {
			return err
		}
		items = append(items, item)
	}
	x.unhide(old)
	documents, err := x.documents(ctx, sources)
	if err != nil {
		return err
	}
	for url := range written {
		x.unconfirmed[url] = true
	}
	if err := x.client.Write(ctx, x.name, append(items, documents...)); err != nil {
		return err
	}
	for url := range written {
		delete(x.unconfirmed, url)
	}
	x.unhide(written)
	return nil
}

func (x *Index) documents(ctx context.Context, sources []*document.Source) ([]client.Item, error) {
	e, docs := newEncoder(x.averages), make([]document.Doc, len(sources))
	for i, source := range sources {
		e.Reset()
		docs[i] = e.Add(source)
		x.addLanguage(docs[i].AnalyzedAs)
	}
	groups, err := x.groups(ctx, sources, docs)
	items := make([]client.Item, len(sources))
	for i := 0; i < len(sources) && err == nil; i++ {
		items[i], err = e.document(sources[i], fresh, groups[i])
	}
	return items, err
}

// groups returns the group of each new page. The cluster proposes pages with a like fingerprint, and package duplicate decides.
func (x *Index) groups(ctx context.Context, sources []*document.Source, docs []document.Doc) ([]int64, error) {
	candidates, err := x.candidates(ctx, docs)
	if err != nil {
		return nil, err
	}
	// The candidates are numbered first, and then the new pages.
	known := uint32(len(candidates))
	joined := duplicate.NewGroups(len(candidates)+len(docs), func(n uint32) duplicate.Page {
		if n >= known {
			return docs[n-known].Duplicate()
		}
		return duplicate.Page{Fingerprint: candidates[n].extras.Fingerprint}
	}, func(n uint32) string {
		if n >= known {
			return sources[n-known].Text
		}
		if err != nil {
			return ""
		}
		url := candidates[n].URL
		var found map[string]storedPage
		if found, err = x.byURL(ctx, []string{url}, everything, bodyField); found[url].body == nil {
			return ""
		}
		return found[url].body.Text()
	})
	var groups []int64
	for n := range known {
		joined.Restore(n, n)
		groups = append(groups, candidates[n].group)
	}
	for i := range docs {
		groups = append(groups, ownGroup(docs[i].URL, docs[i].Revision))
		groups[len(groups)-1] = groups[joined.Join(known+uint32(i))]
	}
	return groups[len(candidates):], err
}

func (x *Index) candidates(ctx context.Context, docs []document.Doc) ([]storedPage, error) {
	var searches []object
	for i := range docs {
		var hashes []clause
		for _, hash := range append(copyHashes(&docs[i].Fingerprint), nearHashes(&docs[i].Fingerprint)...) {
			hashes = append(hashes, constant(oneOf(hashesField, hash), 1))
		}
		if docs[i].Fingerprint.Words > 0 {
			searches = append(searches, searchFor(anyOf(hashes...), maxCandidates, extrasField))
		}
	}
	answers, err := x.client.SearchAll(ctx, x.name, searches)
	if err != nil {
		return nil, err
	}
	var all []storedPage
	for _, answer := range answers {
		pages, err := pagesOf(answer)
		if err != nil {
			return nil, err
		}
		all = append(all, pages...)
	}
	slices.SortFunc(all, func(a, b storedPage) int { return cmp.Compare(a.URL, b.URL) })
	return slices.CompactFunc(all, func(a, b storedPage) bool { return a.URL == b.URL }), nil
}
