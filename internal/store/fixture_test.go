package store

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
)

const (
	source = "https://example.org/"
	grace  = 72 * time.Hour
)

// fixture is a real store with a clock of its own.
type fixture struct {
	*Store
	t   *testing.T
	dir string
	now time.Time
}

func newFixture(t *testing.T) *fixture { return openFixture(t, t.TempDir()) }

func openFixture(t *testing.T, dir string) *fixture {
	t.Helper()
	f := &fixture{t: t, dir: dir, now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)}
	j, err := journal.Open(filepath.Join(dir, "journal"))
	f.must(err)
	t.Cleanup(func() { _ = j.Close() })
	f.Store, err = Open(filepath.Join(dir, FileName), Options{Journal: j, Grace: grace, MaxOverlay: 2, Now: func() time.Time { return f.now }})
	f.must(err)
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) put(name, text string, path Path) (outcome Outcome) {
	f.t.Helper()
	p := page.Page{URL: source + name, Source: source, Content: page.Content{Text: text}}
	prepared, err := Prepare(p)
	f.must(err)
	f.must(f.Update(func(tx *Tx) error {
		outcome, err = tx.Put(prepared, path)
		return err
	}))
	return outcome
}

// putSite stores the pages p0, p1 and so on, with texts that share nothing with those of another theme.
func (f *fixture) putSite(pages int, theme string) {
	f.t.Helper()
	for i := range pages {
		f.put(fmt.Sprint("p", i), themed(theme), Nightly)
	}
}

func themed(theme string) string {
	return strings.ReplaceAll("The xa xb met xc xd, xe xf xg xh xi xj.", "x", theme)
}

func (f *fixture) remove(name string, reason page.Reason) (removed bool) {
	f.t.Helper()
	f.must(f.Update(func(tx *Tx) (err error) {
		removed, err = tx.Remove(source+name, reason)
		return err
	}))
	return removed
}

// version is what a build took.
type version struct {
	change uint64
	pages  map[string]page.Page
}

// release builds a version, and does whatever happens meanwhile before it goes live.
func (f *fixture) release(meanwhile ...func()) version {
	f.t.Helper()
	plan, err := f.Plan()
	f.must(err)
	v := version{plan.Change, map[string]page.Page{}}
	var urls []string
	for e, err := range plan.Entries() {
		f.must(err)
		urls = append(urls, e.URL)
	}
	for packed, err := range plan.Read(urls) {
		f.must(err)
		p, err := packed.Unpack()
		f.must(err)
		v.pages[p.URL] = p
	}
	for _, happen := range meanwhile {
		happen()
	}
	f.must(plan.Indexed("v"))
	f.must(plan.Searchable("v"))
	return v
}

// shown returns the text of each page that v shows once it has replayed the log, by name.
func (f *fixture) shown(v version) map[string]string {
	f.t.Helper()
	pages := maps.Clone(v.pages)
	log, err := f.Changes(v.change, 1000)
	f.must(err)
	for _, c := range log {
		switch {
		case c.Revision < pages[c.URL].Revision:
		case c.Page == nil:
			delete(pages, c.URL)
		default:
			pages[c.URL] = *c.Page
		}
	}
	texts := map[string]string{}
	for url, p := range pages {
		texts[strings.TrimPrefix(url, source)] = p.Text
	}
	return texts
}

func (f *fixture) wantShown(v version, names ...string) {
	f.t.Helper()
	if got := slices.Sorted(maps.Keys(f.shown(v))); !slices.Equal(got, names) {
		f.t.Errorf("shown: %v, want %v", got, names)
	}
}

func lines[E journal.Event](f *fixture) (events []E) {
	f.t.Helper()
	for e, err := range journal.Read[E](filepath.Join(f.dir, "journal"), time.Time{}, f.now.Add(time.Hour)) {
		f.must(err)
		events = append(events, e)
	}
	return events
}
