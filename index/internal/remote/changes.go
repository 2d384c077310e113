package remote

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"freshet/index/internal/duplicate"
	"freshet/index/internal/opensearch"
	"freshet/index/internal/part"
	"freshet/internal/page"
)

const (
	// changesAtOnce bounds the changes of one write.
	changesAtOnce = 128
	// maxLikely is how many pages a new one may be a duplicate of.
	maxLikely = 8
)

// Apply writes changes, each unless the index has a later one. Whether or not that succeeds, the removals hold from now on.
func (x *Index) Apply(ctx context.Context, changes []page.Change) error {
	x.hide(changes)
	select {
	case x.writing <- struct{}{}:
		defer func() { <-x.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	latest := map[string]page.Change{}
	for _, change := range changes {
		if earlier, ok := latest[change.URL]; !ok || change.Revision > earlier.Revision {
			latest[change.URL] = change
		}
	}
	for urls := range slices.Chunk(slices.Sorted(maps.Keys(latest)), changesAtOnce) {
		if err := x.write(ctx, urls, latest); err != nil {
			return err
		}
	}
	return nil
}

// hide takes out of the view the pages that changes remove, or let expire.
func (x *Index) hide(changes []page.Change) {
	x.amend(func(*View) {
		for _, c := range changes {
			if c.Page == nil || page.Expired(c.Page.UnavailableAfter, time.Now()) {
				id := idOf(c.URL)
				x.hidden[id] = max(x.hidden[id], c.Revision)
			}
		}
	})
}

// settle leaves to the cluster the removals that are no later than the revisions it shows.
func (x *Index) settle(revisions map[string]uint64) {
	x.amend(func(*View) {
		for url, revision := range revisions {
			if id := idOf(url); x.hidden[id] <= revision {
				delete(x.hidden, id)
			}
		}
	})
}

func (x *Index) write(ctx context.Context, urls []string, latest map[string]page.Change) error {
	before, err := x.byURL(ctx, urls, everything, notesField)
	if err != nil {
		return err
	}
	var items []opensearch.Item
	var sources []*part.Source
	old, written := map[string]uint64{}, map[string]uint64{}
	for _, url := range urls {
		change := latest[url]
		was, known := before[url]
		// What is there already is not written again, so that a replay needs no cluster that takes writes.
		if known && (was.Revision > change.Revision || was.Revision == change.Revision && !x.doubted[url]) {
			old[url] = was.Revision
			x.learn(was.Grammar)
			continue
		}
		if written[url] = change.Revision; change.Page != nil {
			source := &part.Source{Page: *change.Page, Anchors: was.Anchors, Rank: was.Rank}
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
	x.settle(old)
	pages, err := x.documents(ctx, sources)
	if err != nil {
		return err
	}
	for url := range written {
		x.doubted[url] = true
	}
	if err := x.client.Write(ctx, x.name, append(items, pages...)); err != nil {
		return err
	}
	for url := range written {
		delete(x.doubted, url)
	}
	x.settle(written)
	return nil
}

func (x *Index) documents(ctx context.Context, sources []*part.Source) ([]opensearch.Item, error) {
	s, docs := newScribe(x.averages), make([]part.Doc, len(sources))
	for i, source := range sources {
		docs[i] = s.Doc(source)
		x.learn(docs[i].Grammar)
	}
	groups, err := x.groups(ctx, sources, docs)
	items := make([]opensearch.Item, len(sources))
	for i := 0; i < len(sources) && err == nil; i++ {
		items[i], err = s.document(sources[i], fresh, groups[i])
	}
	return items, err
}

// groups returns the group of each new page. The cluster proposes pages with a like fingerprint, and package duplicate decides.
func (x *Index) groups(ctx context.Context, sources []*part.Source, docs []part.Doc) ([]int64, error) {
	likely, err := x.likely(ctx, docs)
	if err != nil {
		return nil, err
	}
	var joined duplicate.Groups
	var groups []int64 // by the numbers that joined gives
	for i := range likely {
		joined.Restore(duplicate.Page{URL: likely[i].URL, Print: &likely[i].Print}, uint32(i))
		groups = append(groups, likely[i].Group)
	}
	text := func(p duplicate.Page) string {
		if i := slices.IndexFunc(docs, func(d part.Doc) bool { return d.URL == p.URL && d.Print.Text == p.Print.Text }); i >= 0 {
			return sources[i].Text
		}
		if err != nil {
			return ""
		}
		var found map[string]entry
		if found, err = x.byURL(ctx, []string{p.URL}, everything, recordField); found[p.URL].record == nil {
			return ""
		}
		return found[p.URL].record.Text()
	}
	for i := range docs {
		groups = append(groups, ownGroup(docs[i].URL, docs[i].Revision))
		groups[len(groups)-1] = groups[joined.Join(duplicate.Page{URL: docs[i].URL, Print: &docs[i].Print}, text)]
	}
	return groups[len(likely):], err
}

func (x *Index) likely(ctx context.Context, docs []part.Doc) ([]entry, error) {
	var searches []object
	for i := range docs {
		var marks []clause
		for _, mark := range append(copyMarks(&docs[i].Print), nearMarks(&docs[i].Print)...) {
			marks = append(marks, constant(oneOf(marksField, mark), 1))
		}
		if docs[i].Print.Words > 0 {
			searches = append(searches, cardsOf(anyOf(marks...), maxLikely, notesField))
		}
	}
	answers, err := x.client.SearchAll(ctx, x.name, searches)
	if err != nil {
		return nil, err
	}
	var all []entry
	for _, answer := range answers {
		entries, err := entriesOf(answer)
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
	slices.SortFunc(all, func(a, b entry) int { return cmp.Compare(a.URL, b.URL) })
	return slices.CompactFunc(all, func(a, b entry) bool { return a.URL == b.URL }), nil
}
