package crawl

import (
	"errors"
	"testing"
	"time"

	"freshet/crawl/frontier"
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
