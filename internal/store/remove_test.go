package store

import (
	"testing"

	"freshet/internal/journal"
	"freshet/internal/page"
)

func TestTheCrawlersRemovalHoldsUntilTheSiteServesThePageAgain(t *testing.T) {
	for _, reason := range []page.Reason{page.Gone, page.NotFound, page.NoIndex, page.Disallowed} {
		f := newFixture(t)
		f.put("a", "River otters.", Nightly)
		old := f.release()
		if !f.remove("a", reason) || f.remove("a", reason) {
			t.Errorf("%s: the page did not count exactly once", reason)
		}
		without := f.release()
		f.wantShown(old)
		f.wantShown(without)

		f.put("a", "River otters.", Nightly)
		f.wantShown(old, "a")
		f.wantShown(without, "a")
		if got := lines[journal.Removal](f); len(got) != 2 || got[0].Reason != reason || got[1].Kind != journal.Reinstated {
			t.Errorf("%s: journal %+v", reason, got)
		}
	}
}

func TestAnOrderHoldsThroughNewCopiesUntilItIsRepealed(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"case/a", "case/b", "other"} {
		f.put(name, "River otters.", Nightly)
	}
	old := f.release()
	pages, err := f.AddOrder(RemovalOrder{URL: source + "case/", Prefix: true, Reason: page.Legal})
	if f.must(err); pages != 2 {
		t.Errorf("removed %d pages", pages)
	}
	_, err = f.AddOrder(RemovalOrder{URL: source + "case/b", Reason: page.Owner})
	f.must(err)
	f.put("case/a", "Sea otters.", Fast)
	f.put("case/new", "Sea otters.", Fast)
	f.wantShown(old, "other")
	without := f.release()
	f.wantShown(without, "other")

	_, _, err = f.Repeal(func(o RemovalOrder) bool { return o.Reason == page.Legal })
	f.must(err)
	f.wantShown(old, "case/a", "other")
	f.wantShown(without, "case/a", "other")
	f.wantShown(f.release(), "case/a", "case/new", "other")
}

func TestAMovedPageStaysUntilTheNextBuildButNotPastAnOrder(t *testing.T) {
	f := newFixture(t)
	f.put("a", "River otters.", Nightly)
	old := f.release()
	f.remove("a", page.Moved)
	f.wantShown(old, "a")
	f.wantShown(f.release())

	_, err := f.AddOrder(RemovalOrder{URL: source, Prefix: true, Reason: page.Legal})
	f.must(err)
	f.wantShown(old)
}

func TestDroppingASourceTakesAllItsPages(t *testing.T) {
	f := newFixture(t)
	f.putSite(chunk+3, "otter")
	v := f.release()
	pages, err := f.DropSource(source)
	if f.must(err); pages != chunk+3 || len(v.pages) != chunk+3 {
		t.Errorf("dropped %d of %d pages", pages, len(v.pages))
	}
	f.wantShown(v)
}
