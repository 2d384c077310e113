package store

import (
	"fmt"
	"testing"
	"time"

	"freshet/internal/page"
)

func (f *fixture) wantText(name, want string) {
	f.t.Helper()
	if got := f.shown(f.release())[name]; got != want {
		f.t.Errorf("%s shows %q, want %q", name, got, want)
	}
}

func TestAGoodPageThatBreaksKeepsItsLastGoodCopyForTheGracePeriod(t *testing.T) {
	f := newFixture(t)
	f.put("a", "River otters.", Nightly)
	f.put("a", "", Fast)
	f.put("never-good", "", Nightly)
	f.wantText("a", "River otters.")
	holds, err := f.Holds("")
	if f.must(err); len(holds) != 2 || !holds[0].KeptUntil.Equal(f.now.Add(grace)) || !holds[1].KeptUntil.IsZero() {
		t.Errorf("holds: %+v", holds)
	}

	f.now = f.now.Add(grace)
	f.wantShown(f.release())
	f.put("a", "Sea otters.", Nightly)
	f.wantText("a", "Sea otters.")
}

func TestASiteReplacedWholesaleWaitsButOnePageDoesNot(t *testing.T) {
	f := newFixture(t)
	f.putSite(12, "otter")
	f.release()
	f.putSite(1, "beaver")
	f.wantText("p0", themed("beaver"))

	f.putSite(12, "casino")
	f.wantText("p5", themed("otter"))
	f.putSite(12, "poker")
	f.wantText("p5", themed("otter"))
	f.now = f.now.Add(grace)
	f.wantText("p5", themed("poker"))
}

func TestTheOperatorOverrulesQuarantineAndGrace(t *testing.T) {
	f := newFixture(t)
	f.putSite(12, "otter")
	f.putSite(12, "beaver")
	f.put("empty", "", Nightly)
	pages, err := f.Accept(source, true)
	if f.must(err); pages != 13 || len(f.release().pages) != 13 {
		t.Errorf("accepted %d pages", pages)
	}
	f.wantText("p5", themed("beaver"))
}

func TestAVanishedSiteGetsGraceButNeverAgainstAnExplicitRemoval(t *testing.T) {
	f := newFixture(t)
	f.putSite(12, "otter")
	v := f.release()
	for i := range 12 {
		f.must(f.Update(func(tx *Tx) error { return tx.NoteMissing(fmt.Sprint(source, "p", i)) }))
	}
	for i := range 12 {
		if f.remove(fmt.Sprint("p", i), page.NotFound) {
			t.Fatalf("page %d got no grace", i)
		}
	}
	if !f.remove("p0", page.Gone) || len(f.shown(v)) != 11 || len(f.release().pages) != 11 {
		t.Errorf("after a 410: %v", f.shown(v))
	}

	f.put("p1", themed("otter"), Nightly)
	f.now = f.now.Add(grace)
	f.wantShown(f.release(), "p1")
	f.wantShown(v, "p1")
}

// vanish gives each page two 404s, a run apart, and returns how many that removed.
func (f *fixture) vanish(names ...string) (removed int) {
	f.t.Helper()
	f.now = f.now.Add(time.Minute)
	for _, name := range names {
		f.must(f.Update(func(tx *Tx) error { return tx.NoteMissing(source + name) }))
	}
	f.now = f.now.Add(10 * time.Minute)
	for _, name := range names {
		if f.remove(name, page.NotFound) {
			removed++
		}
	}
	return removed
}

func TestASiteThatGoesDarkGetsGraceWhateverItsSize(t *testing.T) {
	for _, pages := range []int{3, 40} {
		f := newFixture(t)
		f.put("", themed("otter"), Nightly)
		f.putSite(pages, "otter")
		if removed := f.vanish("", "p0") + f.vanish("p1"); removed > 0 || len(f.release().pages) != pages+1 {
			t.Errorf("%d pages: a site that is down lost %d", pages, removed)
		}
		f.put("p2", themed("otter"), Nightly)
		if left := len(f.release().pages); left != pages-2 {
			t.Errorf("%d pages: %d are left once the site has shown that it is up", pages, left)
		}
	}
}

func TestASmallSiteThatIsParkedWaitsButOneThatIsRewrittenDoesNot(t *testing.T) {
	f := newFixture(t)
	replace := func(themes ...string) {
		f.now = f.now.Add(grace)
		for i, name := range []string{"", "p0", "p1"} {
			f.put(name, themed(themes[i]), Nightly)
		}
	}
	replace("otter", "heron", "pike")
	replace("beaver", "crane", "trout")
	f.wantText("p0", themed("crane"))
	replace("casino", "casino", "casino")
	f.wantText("p0", themed("crane"))
}

func TestASiteThatWasOnceRelaunchedStillGetsGrace(t *testing.T) {
	f := newFixture(t)
	f.putSite(8, "otter")
	f.putSite(8, "beaver")
	f.now = f.now.Add(2 * grace)
	if removed := f.vanish("p0", "p1", "p2", "p3", "p4", "p5", "p6", "p7"); removed > 0 {
		t.Errorf("%d pages got no grace", removed)
	}
	f.wantText("p5", themed("beaver"))
}
