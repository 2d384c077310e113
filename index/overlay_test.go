package index

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"freshet/internal/page"
)

func TestHigherRevisionWins(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s := e.version(t, doc("a", "", "fifth", func(p *page.Page) { p.Revision = 5 }))
		for _, step := range []struct {
			changes []page.Change
			showing string
		}{
			{[]page.Change{publish(4, doc("a", "", "fourth")), withdraw(5, "a")}, "fifth"},
			{[]page.Change{publish(7, doc("a", "", "seventh")), publish(6, doc("a", "", "sixth"))}, "seventh"},
			{[]page.Change{withdraw(9, "a")}, ""},
			{[]page.Change{publish(8, doc("a", "", "eighth"))}, ""},
			{[]page.Change{publish(10, doc("a", "", "tenth")), withdraw(9, "a")}, "tenth"},
		} {
			apply(t, s, step.changes...)
			apply(t, s, step.changes...)
			var snippets []string
			for _, hit := range answer(t, s, Request{Query: "site:example.org"}).Hits {
				snippets = append(snippets, hit.Snippet)
			}
			showing := strings.Join(snippets, " ")
			if _, held := holds(t, s, testSite+"a"); showing != step.showing || held != (showing != "") {
				t.Fatalf("showing %q (held: %v), want %q", showing, held, step.showing)
			}
		}
		if revision, _ := holds(t, s, testSite+"a"); revision != 10 || summaryOf(t, s).Pages != 1 || summaryOf(t, s).Overlay != 1 {
			t.Errorf("revision %d, summary %+v", revision, summaryOf(t, s))
		}
	})
}

// wantNoTrace checks that nothing is left of a page about wolverines on gone.net.
func wantNoTrace(t *testing.T, s *Version) {
	t.Helper()
	seen := fmt.Sprint(
		answer(t, s, Request{Query: "wolverine OR river", Counts: true}).Counts, answer(t, s, Request{Query: "wolverine"}),
		answer(t, s, Request{Query: "wolverime"}), suggested(t, s, "wolv"), suggested(t, s, "river"),
		summaryOf(t, s), must(s.Samples(t.Context(), 99)), must(s.Queries(t.Context(), 50)))
	if seen = strings.ToLower(seen); strings.Contains(seen, "wolv") || strings.Contains(seen, "gone.net") {
		t.Errorf("the page shows in %s", seen)
	}
	wantFound(t, s, map[string]string{"wolverine": "", "site:gone.net": "", "-river -biber": ""})
}

func TestRemovedPageAppearsNowhere(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		gone := doc("https://gone.net/", "River wolverine", "A wolverine.")
		built, fresh := e.version(t, append(riverPages(), gone)...), e.version(t, riverPages()...)
		apply(t, fresh, publish(2, gone), publish(3, doc("other", "River", "river")))
		for _, s := range []*Version{built, fresh} {
			wantFound(t, s, map[string]string{"wolverine": gone.URL})
			apply(t, s, withdraw(4, gone.URL))
			wantNoTrace(t, s)
		}
	})
}

func TestPageVanishesAtUnavailableAfter(t *testing.T) {
	// The fake clock starts in the year 2000.
	gone := doc("https://gone.net/", "River wolverine", "A wolverine.", func(p *page.Page) {
		p.UnavailableAfter = time.Date(2000, 1, 2, 0, 0, 0, 0, time.UTC)
	})
	dir := t.TempDir()
	if _, err := Build(t.Context(), dir, streamOf(append(riverPages(), gone))); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		s := openLocal(t, dir)
		wantFound(t, s, map[string]string{"wolverine": gone.URL})
		time.Sleep(24 * time.Hour)
		wantNoTrace(t, s)
	})
}

func TestOverlayStaysInFewPiecesBesideSearches(t *testing.T) {
	s := localVersion(t)
	pages := numbered(256+40, "p%d", "otter")
	var searching sync.WaitGroup
	searching.Go(func() {
		for seen := 0; seen < len(pages) && !t.Failed(); {
			result, err := s.Search(t.Context(), Request{Query: "otters"})
			if err != nil || result.Total < seen {
				t.Errorf("total %d after %d, error %v", result.Total, seen, err)
			}
			seen = result.Total
		}
	})
	for i, p := range pages {
		if err := s.Apply(t.Context(), []page.Change{publish(uint64(i+1), p)}); err != nil {
			t.Error(err)
		}
	}
	searching.Wait()
	if pieces := len(localView(s).Segments) - 1; pieces != 3 {
		t.Errorf("%d pieces, want those of 256, 32 and 8 pages", pieces)
	}
}
