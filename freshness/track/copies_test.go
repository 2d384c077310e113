package track

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/mmcdole/gofeed"

	"freshet/crawl/source"
	"freshet/internal/page"
	"freshet/internal/store"
)

func story(theme string) string {
	var text strings.Builder
	for i := range 120 {
		fmt.Fprintf(&text, "%s%d ", theme, i)
	}
	return text.String() + "and an otter."
}

// ids returns the id and the link of each item.
func ids(feed string) (found []string) {
	for _, item := range must(gofeed.NewParser().ParseString(feed)).Items {
		found = append(found, item.GUID+" "+item.Link)
	}
	return found
}

func (r *rig) wantItems(query string, want ...string) {
	r.t.Helper()
	if got := ids(bodyOf(r.Feed(r.t.Context(), query, "", 0))); !slices.Equal(got, want) {
		r.t.Errorf("the feed of %q has %q, want %q", query, got, want)
	}
}

func TestACrossPostIsNoNewEntry(t *testing.T) {
	r, s, all, there := running(t), newSubscriber(t), newSubscriber(t), newSubscriber(t)
	r.settled(subscribe, otters, s.url)
	r.settled(subscribe, public+"/track", all.url)
	r.settled(subscribe, public+Route("otter site:planet.test", ""), there.url)
	first := note("first", story("river"))
	copied := first
	copied.URL, copied.Text = "https://planet.test/copy", first.Text+" First posted on my blog."
	r.publish(first)
	r.quiesce()
	r.forget()
	r.publish(copied)
	for range 2 { // before the copy is announced, and after
		r.wantItems("otter", first.URL+" "+first.URL)
		r.wantItems("", first.URL+" "+first.URL)
		r.wantItems("site:planet.test", first.URL+" "+copied.URL)
		r.check(r.subs.load())
		r.check(r.announce(t.Context()))
	}
	r.start()
	r.wantGot(s, "first")
	r.wantGot(all, "first")
	r.wantGot(there, "copy")

	r.check(r.store.Update(func(tx *store.Tx) error {
		_, err := tx.Remove(first.URL, page.Gone)
		return err
	}))
	r.catchUp()
	r.wantItems("otter", first.URL+" "+copied.URL)
	r.takeDown(first.URL)
	r.wantItems("otter", copied.URL+" "+copied.URL)
}

func TestAPageThatShowsTheLatestPostHidesNone(t *testing.T) {
	r, s := running(t), newSubscriber(t)
	latest := note("latest", story("old"))
	r.publish(latest)
	r.settled(subscribe, otters, s.url)
	latest.Text = story("new")
	r.publish(latest)
	r.publish(note("new", latest.Text))
	r.wantGot(s, "new")
}

func TestAMovedPostKeepsItsID(t *testing.T) {
	r, p, tracking, relaying := running(t), newPublisher(t), newSubscriber(t), newSubscriber(t)
	must(r.opts.Crawler.Sources.Add(t.Context(), []source.Config{{URL: p.feed, Own: true, Relay: true, Trusted: true}}))
	r.poll(p)
	r.settled(subscribe, otters, tracking.url)
	r.settled(subscribe, p.feed, relaying.url)
	for _, name := range []string{"old", "new"} {
		p.serve(name, "<title>The post</title><p>"+story("river"))
		p.entries.Store(name, "<title>The post</title><link>"+p.home+name+"</link>")
	}
	r.poll(p, "old")
	r.catchUp()
	r.quiesce()
	p.pages.Store("old", http.HandlerFunc(http.RedirectHandler("/new", http.StatusMovedPermanently).ServeHTTP))
	r.poll(p, "new")
	r.catchUp()
	r.wantGot(tracking, "old")
	r.wantGot(relaying, "old")
	r.wantItems("otter", p.home+"old "+p.home+"new")
	r.wantItems("", p.home+"old "+p.home+"new")
	if got := ids(r.relayed(p, "")); len(got) != 1 {
		t.Errorf("the relay has %q", got)
	}
}

func TestAPushedPageIsAnnouncedOnlyOnceItsDirectivesAreKnown(t *testing.T) {
	r, p, s := running(t), newPublisher(t), newSubscriber(t)
	must(r.opts.Crawler.Sources.Add(t.Context(), []source.Config{{URL: p.feed, Own: true, Trusted: true}}))
	r.poll(p)
	r.settled(subscribe, otters, s.url)
	for name, robots := range map[string]string{"open": "all", "closed": "noindex"} {
		p.serve(name, `<meta name="robots" content="`+robots+`"><title>`+name+"</title><p>"+story(name))
		p.describe(name, name, story(name), "")
	}
	r.check(r.opts.Crawler.Feeds.Pushed(t.Context(), p.feed, "text/xml", []byte(p.document("open", "closed"))))
	r.catchUp()
	if hits := must(r.search(t.Context(), "otter", 0, 10, false)); len(hits) != 2 {
		t.Fatalf("the push has made %d pages searchable", len(hits))
	}
	r.wantGot(s)
	r.wantItems("otter")
	r.wantItems("")

	r.crawl()
	r.catchUp()
	r.await("the delivery", func() bool { return len(s.deliveries()) > 0 })
	r.wantGot(s, "open")
	r.wantItems("", p.home+"open "+p.home+"open")
}
