package index

import (
	"compress/gzip"
	"encoding/json"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"freshet/index/internal/pagelist"
	"freshet/internal/page"
)

// PageList lists the pages of a version, so that versions can be counted and compared without opening their indexes.
// The zero value has none.
type PageList struct {
	built   iter.Seq[ListedPage]
	changes map[string]ListedPage
}

// ListedPage is what a PageList knows of a page. The JSON is that of format 1.
type ListedPage struct {
	URL      string    `json:"url"`
	Revision uint64    `json:"revision"`
	Until    time.Time `json:"until"`
	Control  bool      `json:"control"`

	removed bool
}

// PageList reads the list of the version in dir.
func (m Manifest) PageList(dir string) (*PageList, error) {
	if len(m.filesAt(rollFile)) > 0 {
		pages, err := m.readRoll(dir)
		return &PageList{slices.Values(pages), map[string]ListedPage{}}, err
	}
	if err := m.verifyAt(dir, pagelist.FileName); err != nil {
		return nil, err
	}
	list, err := pagelist.Read(dir)
	if err != nil {
		return nil, unreadable(pagelist.FileName, err)
	}
	return &PageList{func(yield func(ListedPage) bool) {
		for p := list.Reader(); p.Next() && yield(ListedPage{URL: string(p.Key), Revision: p.Revision, Until: p.Until, Control: p.Control}); {
		}
	}, map[string]ListedPage{}}, nil
}

// rollFile is the list of an index of format 1, as gzipped JSON Lines. The gates compare the rebuilt version with it.
const rollFile = "roll.jsonl.gz"

func (m Manifest) readRoll(dir string) (pages []ListedPage, err error) {
	if err := m.verifyAt(dir, rollFile); err != nil {
		return nil, err
	}
	f, err := os.Open(filepath.Join(dir, rollFile))
	if err != nil {
		return nil, unreadable(rollFile, err)
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		return nil, unreadable(rollFile, err)
	}
	for lines := json.NewDecoder(unzipped); lines.More(); {
		var p ListedPage
		if err := lines.Decode(&p); err != nil {
			return nil, unreadable(rollFile, err)
		}
		pages = append(pages, p)
	}
	slices.SortFunc(pages, func(a, b ListedPage) int { return strings.Compare(a.URL, b.URL) })
	return pages, nil
}

// IsRead tells a version's list from the zero value.
func (l *PageList) IsRead() bool { return l.built != nil }

// Apply makes the list what a search can find after the same changes, which must come in the log's order.
func (l *PageList) Apply(changes []page.Change) error {
	for _, c := range changes {
		listed := ListedPage{URL: c.URL, Revision: c.Revision, removed: c.Page == nil}
		if c.Page != nil {
			listed.Until, listed.Control = c.Page.UnavailableAfter, c.Page.Control
		}
		l.changes[c.URL] = listed
	}
	return nil
}

// All yields the pages in order of URL, less those whose sites have let them expire.
func (l *PageList) All(yield func(ListedPage) bool) {
	if !l.IsRead() {
		return
	}
	now, changed := time.Now(), slices.Sorted(maps.Keys(l.changes))
	goOn := func(p ListedPage) bool { return p.removed || page.Expired(p.Until, now) || yield(p) }
	for p := range l.built {
		for ; len(changed) > 0 && changed[0] <= p.URL; changed = changed[1:] {
			if change := l.changes[changed[0]]; change.URL != p.URL {
				if !goOn(change) {
					return
				}
			} else if change.Revision >= p.Revision {
				p = change
			}
		}
		if !goOn(p) {
			return
		}
	}
	for _, url := range changed {
		if !goOn(l.changes[url]) {
			return
		}
	}
}

// Pages counts as Summary does, without the control pages.
func (l *PageList) Pages() (n int) {
	for p := range l.All {
		if !p.Control {
			n++
		}
	}
	return n
}

// Find returns the page with a URL.
func (l *PageList) Find(url string) (ListedPage, bool) {
	for p := range l.All {
		if p.URL == url {
			return p, true
		}
	}
	return ListedPage{}, false
}

// Compare visits each URL of either list in order, with its page in this list and in a later one. A page that a list lacks has no URL.
func (l *PageList) Compare(later *PageList, visit func(before, after ListedPage)) {
	next, stop := iter.Pull(later.All)
	defer stop()
	after, more := next()
	for before := range l.All {
		for ; more && after.URL < before.URL; after, more = next() {
			visit(ListedPage{}, after)
		}
		if after.URL != before.URL {
			visit(before, ListedPage{})
			continue
		}
		visit(before, after)
		after, more = next()
	}
	for ; more; after, more = next() {
		visit(ListedPage{}, after)
	}
}
