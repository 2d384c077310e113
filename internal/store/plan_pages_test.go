package store

import (
	"testing"
	"time"

	"freshet/internal/page"
	"freshet/internal/rights"
)

func (f *fixture) onlyEntry() page.Entry {
	f.t.Helper()
	plan, err := f.Plan()
	f.must(err)
	for e, err := range plan.Entries() {
		f.must(err)
		return e
	}
	f.t.Fatal("no page is listed")
	return page.Entry{}
}

func TestStampChangesWithAllThatIsIndexed(t *testing.T) {
	f := newFixture(t)
	f.put("a", themed("otter"), Nightly)
	if e := f.onlyEntry(); e.Stamp != 0 {
		t.Errorf("a page that was never searchable need not be read: %+v", e)
	}
	built := f.release().pages[source+"a"]
	f.now = f.now.Add(time.Hour)
	f.put("a", themed("otter"), Nightly)
	if e := f.onlyEntry(); e.Stamp != built.Stamp || !e.Seen.Equal(f.now) {
		t.Errorf("after a visit that found no change: %+v, built as %+v", e, built)
	}
	for name, change := range map[string]func(*Tx) error{
		"collection": func(tx *Tx) error { return tx.FileSource(source, "notes") },
		"audience":   func(tx *Tx) error { return tx.SetAudience(source, rights.Audience{"staff"}) },
	} {
		before := f.onlyEntry()
		if f.must(f.Update(change)); f.onlyEntry().Stamp == before.Stamp {
			t.Errorf("a new %s leaves the stamp", name)
		}
	}
}

func TestBuildAndChangeLogGetAPagesAudience(t *testing.T) {
	f := newFixture(t)
	f.must(f.Update(func(tx *Tx) error { return tx.SetAudience(source, rights.Audience{"staff"}) }))
	f.put("a", themed("otter"), Fast)
	changes, err := f.Changes(0, 1)
	f.must(err)
	for _, p := range []page.Page{*changes[0].Page, f.release().pages[source+"a"]} {
		if !p.Limited || p.Source != source {
			t.Errorf("%+v", p)
		}
	}
}

// The links of the two copies may differ, though their revisions and hashes agree.
func TestStampTellsApartCopiesThatTwoStoresGaveOneRevision(t *testing.T) {
	first, second := newFixture(t), newFixture(t)
	second.now = second.now.Add(time.Hour)
	for _, f := range []*fixture{first, second} {
		f.put("a", themed("otter"), Nightly)
		f.release()
	}
	if a, b := first.onlyEntry(), second.onlyEntry(); a.Stamp == b.Stamp {
		t.Errorf("%+v and %+v", a, b)
	}
}
