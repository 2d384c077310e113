package crawl

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"freshet/crawl/source"
)

func TestARelayGetsEachDocumentInOrderThroughAFailureAndACrash(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		var relayed []string
		failure := errors.New("not now")
		r.opts.Relay = func(doc FeedDocument) error {
			if failure == nil {
				relayed = append(relayed, fmt.Sprint(doc.Entries[0].URL, " ", doc.Entries[0].New))
			}
			return failure
		}
		r.restart()
		s := r.site("a.test")
		one, two := s.post("/one"), s.post("/two")
		r.addWith(source.Config{URL: s.feed("/feed", "", one), Relay: true})
		r.run()
		s.feed("/feed", "", one, two)
		r.runAll()
		r.wantStored(one.url, two.url)

		failure = nil
		for range 2 {
			r.restart()
			r.run()
		}
		if want := []string{one.url + " false", two.url + " true"}; !slices.Equal(relayed, want) {
			t.Errorf("relayed %q, want %q", relayed, want)
		}
	})
}

func TestAFeedMayRedirectToAnotherDomainThatIsASourceToo(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		old, other := r.site("a.test"), r.site("b.test")
		feed, target := old.feed("/feed", ""), other.feed("/feed", "")
		r.add(feed, target)
		r.run()
		old.answer("/feed", http.StatusFound, "Location", target)
		r.runAll()
		if got := r.run(); len(got.Problems) > 0 || r.entry(feed).Status/100 == 3 && r.entry(feed).Status != http.StatusNotModified {
			t.Errorf("%+v, with %+v", got, r.entry(feed))
		}
	})
}

func TestAPageThatSaysNoindexIsNotClearedForFeedsUntilItStops(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		url := s.pageWith("/", `<meta name=robots content=noindex>`)
		r.add(url)
		for _, want := range []Permission{Refused, Refused, Granted} {
			r.runAll()
			if got := must(r.crawler.Feeds.Clearance(url)).Permission; got != want {
				t.Errorf("after %d visits: %d, want %d", r.count(url), got, want)
			}
			if r.count(url) == 2 {
				s.page("/")
			}
		}
	})
}
