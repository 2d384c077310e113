package crawl

import (
	"errors"
	"testing"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/visit"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/store"
)

func TestTheFirstFormatLearnsWhatIsPublicAndLosesItsEndlessWaits(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		one := s.post("/one")
		feed := s.feed("/feed", "", one)
		r.add(feed)
		r.run()
		asReleased := func(url, source string) {
			must(0, r.opts.Store.Update(func(tx *store.Tx) error {
				must(tx.Put(must(store.Prepare(page.Page{URL: url, Source: source, Content: page.Content{Text: prose(url)}})), store.Nightly))
				e := r.entry(feed)
				e.Due = e.Due.AddDate(60, 0, 0)
				return errors.Join(frontier.Put(tx, e), store.NewTable[int]("format").Delete(tx, "crawl"),
					store.NewTable[bool]("private origins").DeleteAll(tx, ""))
			}))
			r.restart()
		}
		asReleased(one.url, feed)
		if due := r.entry(feed).Due; !must(r.opts.Store.AllPublic()) || time.Until(due) > 7*day {
			t.Errorf("a crawled page is %+v, and its feed is due at %s", r.listing(one.url), due)
		}
		if asReleased("http://imported.test/", ""); must(r.opts.Store.AllPublic()) {
			t.Error("an imported page passes for public")
		}
	})
}

func TestAnEntryOfTheFirstFormatKeepsItsPlaceAndItsMeaning(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		front, waiting := s.page("/"), s.page("/waiting")
		r.add(front)
		r.run()
		later := time.Now().Add(day)
		must(0, r.opts.Store.Update(func(tx *store.Tx) error {
			for _, e := range []frontier.Entry{
				{URL: waiting, Due: time.Unix(3, 0), Depth: 3, Class: frontier.News},
				{URL: s.url + "/hidden", Due: later, Status: 200, Problem: page.NoIndex.Explain()},
				{URL: s.url + "/inward", Due: later, Problem: i18n.Plain("b.test leads to the private address 10.0.0.1")},
				{URL: s.url + "/slow", Due: later, Problem: i18n.Plain("no complete answer within 30s")},
			} {
				e.Kind, e.Source = visit.Page, front
				must(0, frontier.Put(tx, e))
			}
			return store.NewTable[int]("format").Delete(tx, "crawl")
		}))
		r.restart()
		if !r.entry(waiting).DueNow() || must(r.crawler.Feeds.Clearance(s.url+"/hidden")).Permission != Refused {
			t.Errorf("%+v\n%+v", r.entry(waiting), r.entry(s.url+"/hidden"))
		}
		for path, want := range map[string]URLState{"/inward": Excluded, "/slow": Waiting} {
			if got := must(r.crawler.Status.Inspect(s.url+path, 0)).State; got != want {
				t.Errorf("%s is %s, want %s", path, got, want)
			}
		}
		r.run()
		r.wantStored(front, waiting)
	})
}
