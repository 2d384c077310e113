package rank

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/bits-and-blooms/bitset"
	"github.com/google/go-cmp/cmp"

	"freshet/index/internal/document"
)

func TestUpdatedTalliesEqualFreshCounts(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	lists := make([][]*document.Source, 3)
	for i := range 603 {
		s := source(fmt.Sprint(i), "", fmt.Sprint("otter ", random.IntN(200)))
		s.URL = fmt.Sprintf("https://%s/%d", []string{"a.org", "www.a.org", "x.b.org", fmt.Sprint(i, ".c.org"), "c.org"}[random.IntN(5)], i)
		s.Lang = []string{"en", "de", ""}[random.IntN(3)]
		lists[i/300] = append(lists[i/300], s)
	}
	views := viewsOf(lists...)
	var sets []*bitset.BitSet
	for _, view := range views {
		sets = append(sets, view.Live.Clone())
	}
	var tallies Tallies
	for round := range 300 {
		s, n := random.IntN(len(sets)), 2+random.IntN(2) // the small segment comes and goes
		sets[s].Flip(random.UintN(sets[s].Len()))
		if diff := cmp.Diff(selection{views[:n], sets[:n]}.counts(), tallies.Counts(views[:n], sets[:n])); diff != "" {
			t.Fatalf("round %d:\n%s", round, diff)
		}
	}
	if len(tallies.recent) != 1 {
		t.Errorf("%d selections were counted from the start", len(tallies.recent))
	}
}
