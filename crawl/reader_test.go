package crawl

import (
	"slices"
	"testing"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
)

func TestAfterAnUpgradeEachPageIsParsedAgainAtItsNextVisit(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		urls := s.pages(1)
		url := urls[1]
		r.add(urls[0])
		r.run()
		// The last release recorded no reader, and got less text out of the same body.
		must(0, r.db().Update(func(tx crawldb.Tx) error {
			p, _, _ := tx.Page(url)
			p.Text = p.Text[:len(p.Text)/2]
			must(0, tx.RewritePage(p))
			return tx.UpdateEntry(url, func(e *frontier.Entry) { e.LastBody.Reader = "" })
		}))
		r.restart()
		if got := r.run(); got.Requests > 0 {
			t.Errorf("the upgrade set off %d requests", got.Requests)
		}

		time.Sleep(25 * time.Hour)
		if got := r.run(); got.Changed != 1 || r.entry(url).History.Changes > 0 {
			t.Errorf("%+v, with the history %+v", got, r.entry(url).History)
		}
		r.runAll()
		var conditional []bool
		for _, h := range r.seen(url) {
			conditional = append(conditional, h.header.Get("If-None-Match") != "")
		}
		if want := []bool{false, false, true}; !slices.Equal(conditional, want) {
			t.Errorf("conditional requests: %v, want %v", conditional, want)
		}
	})
}

func TestNewSelectorsReachAPageEvenIfACrashKeptItFromBeingMadeDue(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		url := r.site("a.test").serve("/", "text/html", document("", prose("a")+"<p class=ad>Buy now."))
		r.add(url)
		r.run()
		must(0, r.db().Update(func(tx crawldb.Tx) error {
			return tx.UpdateSource(url, func(s *crawldb.Source) { s.Omit = ".ad" })
		}))
		r.restart()
		r.runAll()
		if text := must(r.opts.Store.Export(""))[0].Text; text != prose("a") {
			t.Errorf("the text is %q", text)
		}
	})
}
