package store

import (
	"testing"

	"github.com/cespare/xxhash/v2"

	"freshet/internal/page"
)

// sameText takes only equal texts for duplicates.
type sameText struct{}

func (sameText) Keys(c page.Content) []uint64 { return []uint64{xxhash.Sum64String(c.Text)} }
func (sameText) Same(a, b page.Content) bool  { return a.Text == b.Text }

func newCopiesFixture(t *testing.T) *fixture {
	f := newFixture(t)
	f.opts.Duplicates = sameText{}
	return f
}

func (f *fixture) order(o RemovalOrder) {
	f.t.Helper()
	_, err := f.AddOrder(o)
	f.must(err)
}

func TestACopyStaysOutUntilItIsAnotherPage(t *testing.T) {
	f := newCopiesFixture(t)
	f.put("case", themed("otter"), Nightly)
	f.put("latest", themed("otter"), Nightly)
	old := f.release()
	f.order(RemovalOrder{URL: source + "case", Reason: page.Legal})
	f.wantShown(f.release())
	f.wantShown(old)

	f.remove("case", page.Moved)
	f.put("renamed", themed("otter"), Fast)
	f.put("latest", themed("otter")+" Corrected.", Fast)
	f.wantShown(old)
	f.put("latest", themed("heron"), Nightly)
	f.wantShown(f.release(), "latest")

	_, _, err := f.Repeal(func(RemovalOrder) bool { return true })
	f.must(err)
	f.put("again", themed("otter"), Nightly)
	f.wantShown(f.release(), "again", "latest", "renamed")
}

func TestCopiesAreFoundWhenThePageComesAfterItsOrder(t *testing.T) {
	f := newCopiesFixture(t)
	f.order(RemovalOrder{URL: source + "case", Reason: page.Legal})
	f.put("print", themed("otter"), Nightly)
	f.wantShown(f.release(), "print")
	f.put("case", themed("otter"), Nightly)
	f.wantShown(f.release())
}

func TestAPrefixFromTheFirstReleaseGoesOnMatchingAsText(t *testing.T) {
	f := newFixture(t)
	f.order(RemovalOrder{URL: source + "diary", Prefix: true, Reason: page.Owner})
	f.order(RemovalOrder{URL: source + "diary", Prefix: true, Segments: true, Reason: page.Owner})
	f.order(RemovalOrder{URL: source + "notes", Prefix: true, Segments: true, Reason: page.Owner})
	for _, name := range []string{"diary-2019", "notes/may", "notes-2019"} {
		f.put(name, themed("otter"), Nightly)
	}
	f.wantShown(f.release(), "notes-2019")
}

func TestAcceptingAPrefixLeavesItsNeighboursHeld(t *testing.T) {
	f := newFixture(t)
	f.put("diary/may", "", Nightly)
	f.put("diary-2019", "", Nightly)
	_, err := f.Accept(source+"diary", true)
	f.must(err)
	f.wantShown(f.release(), "diary/may")
}
