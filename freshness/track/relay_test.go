package track

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mmcdole/gofeed"

	"freshet/crawl"
	"freshet/crawl/source"
	"freshet/internal/store"
)

const publishersType = "text/xml"

// publisher serves an RSS feed, whose self link is not where it is served.
type publisher struct {
	home, feed string
	items      atomic.Pointer[[]string]
	// pages and entries hold, by name, a handler and an item's content in place of the usual ones.
	pages, entries sync.Map
}

func newPublisher(t *testing.T) *publisher {
	p := &publisher{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if page, ok := p.pages.Load(r.URL.Path[1:]); ok {
			page.(http.HandlerFunc)(w, r)
			return
		}
		switch r.URL.Path {
		case "/feed":
			w.Header().Set("Content-Type", publishersType)
			w.Header().Set("Link", `</hub>; rel="hub", </self>; rel="self"`)
			fmt.Fprint(w, p.document(*p.items.Load()...))
		case "/robots.txt":
			http.NotFound(w, r)
		default:
			fmt.Fprintf(w, "<!doctype html><title>%[1]s</title><p>This post is about the %[1]s and the river.", r.URL.Path)
		}
	}))
	t.Cleanup(server.Close)
	p.home, p.feed = server.URL+"/", server.URL+"/feed"
	return p
}

func (p *publisher) document(items ...string) string {
	var doc strings.Builder
	doc.WriteString(`<rss version="2.0"><channel><title>Towpath</title>`)
	for _, name := range items {
		if entry, ok := p.entries.Load(name); ok {
			fmt.Fprintf(&doc, "<item>%s</item>", entry)
			continue
		}
		fmt.Fprintf(&doc, `<item><guid isPermaLink="false">id-%[1]s</guid><link>%s%[1]s</link><description>On the %[1]s.</description></item>`, name, p.home)
	}
	return doc.String() + "</channel></rss>"
}

func (p *publisher) serve(name, html string) {
	p.pages.Store(name, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html>", html) }))
}

// describe gives an entry a title, a link and a full text.
func (p *publisher) describe(name, link, html, more string) {
	p.entries.Store(name, fmt.Sprintf(`<guid isPermaLink="false">id-%s</guid><title>%[1]s</title><link>%s</link>`+
		`<content:encoded xmlns:content="http://purl.org/rss/1.0/modules/content/"><![CDATA[%s]]></content:encoded>%s`, name, p.home+link, html, more))
}

func (r *rig) relayed(p *publisher, format string) string {
	r.quiesce()
	return bodyOf(r.RelayFeed(r.t.Context(), p.feed, format, 0))
}

func (r *rig) crawl() { must(r.opts.Crawler.Scheduler.Run(r.t.Context(), crawl.RunOptions{})) }

func (r *rig) follow(url string, relay bool) {
	must(r.opts.Crawler.Sources.Add(r.t.Context(), []source.Config{{URL: url, Own: true, Relay: relay, Edit: source.Edit{Reset: true}}}))
}

func (r *rig) poll(p *publisher, items ...string) {
	p.items.Store(&items)
	must(r.opts.Crawler.Scheduler.Run(r.t.Context(), crawl.RunOptions{All: true}))
}

func TestARelayPassesOnEachNewEntryOnceByPollOrByPush(t *testing.T) {
	r, p, direct, mirrored := running(t), newPublisher(t), newSubscriber(t), newSubscriber(t)
	r.follow(p.feed, false)
	if got := r.post(subscribe, p.feed, direct.url); got != http.StatusNotFound {
		t.Errorf("before it is marked: status %d", got)
	}
	r.follow(p.feed, true)
	r.settled(subscribe, p.feed, direct.url)
	r.settled(subscribe, public+"/relay?format=atom&feed="+p.feed, mirrored.url)
	r.poll(p, "old")
	r.poll(p, "polled", "old")
	r.wantGot(direct, "polled")
	r.wantGot(mirrored, "polled")
	got := direct.deliveries()[0]
	if got.header.Get("Content-Type") != publishersType || !strings.HasSuffix(got.header.Get("Link"), "<"+p.feed+`>; rel="self"`) || !strings.Contains(got.body, ">id-polled<") {
		t.Errorf("delivered %v\n%s", got.header, got.body)
	}

	// What comes back from a hub that subscribes to us, or comes again by polling, ends here.
	r.check(r.opts.Crawler.Feeds.Pushed(t.Context(), p.feed, "text/html", []byte(p.document("pushed", "polled"))))
	r.crawl()
	r.wantGot(mirrored, "polled", "pushed")
	r.check(r.opts.Crawler.Feeds.Pushed(t.Context(), p.feed, "text/html", []byte(mirrored.deliveries()[1].body)))
	r.poll(p, "pushed")
	r.poll(p, "pushed", "polled")
	r.wantGot(direct, "polled", "pushed")

	r.takeDown(p.home + "forbidden")
	r.takeDown(p.home + "polled")
	r.poll(p, "last", "forbidden", "pushed")
	r.wantGot(direct, "polled", "pushed", "last")
	if got := names(bodyOf(r.RelayFeed(t.Context(), p.feed, "json", 0))); got != "last pushed old" {
		t.Errorf("our copy holds %s", got)
	}

	r.follow(p.feed, false)
	r.check(r.sweep(t.Context()))
	if asked := direct.questions(); asked[len(asked)-1].Get("hub.mode") != denied || !r.subs.empty() || must(relayedFeeds.Load(r.store, p.feed)).Next != 0 {
		t.Errorf("once it is no longer relayed: %v, %+v", asked, must(relayedFeeds.Load(r.store, p.feed)))
	}
}

func TestAPingNamesAFollowedFeedAndIsLimited(t *testing.T) {
	r, p, s := running(t), newPublisher(t), newSubscriber(t)
	r.follow(p.feed, true)
	r.follow(p.home, false)
	r.poll(p, "post")
	r.settled(subscribe, p.home+"self", s.url)
	for _, page := range []string{"post", "made-up"} {
		if got := r.post(publish, p.home+page, ""); got != http.StatusNotFound {
			t.Errorf("a ping for the page %s: status %d", page, got)
		}
	}
	taken := 0
	for ; taken < 2*pingBurst && r.post(publish, p.home+[]string{"feed", "self"}[taken%2], "") == http.StatusNoContent; taken++ {
	}
	if taken < pingBurst || taken == 2*pingBurst {
		t.Errorf("%d pings were taken", taken)
	}
}

func TestARelayObeysThePagesDirectives(t *testing.T) {
	r, p, s := running(t), newPublisher(t), newSubscriber(t)
	r.follow(p.feed, true)
	r.poll(p)
	r.settled(subscribe, p.feed, s.url)
	var all []string
	for name, robots := range map[string]string{
		"open": "all", "noindex": "noindex", "expired": "unavailable_after: 2001-01-01", "nosnippet": "nosnippet", "short": "max-snippet:20", "part": "all", "forbidden": "all",
	} {
		text := "<p>The " + name + " post begins here, and goes on for a while.</p><div>Behind-" + name + "</div>"
		if name == "part" {
			text = strings.Replace(text, "<div", "<div data-nosnippet", 1)
		}
		p.serve(name, `<meta name="robots" content="`+robots+`"><title>`+name+"</title>"+text)
		p.describe(name, name, text, "")
		all = append(all, name)
	}
	p.serve("robots.txt", "\nUser-agent: *\nDisallow: /forbidden\n")
	r.poll(p, all...)
	texts := map[string]string{"delivered": ""}
	for _, format := range []string{"atom", "rss", "json"} {
		texts[format] = r.relayed(p, format)
	}
	for _, d := range s.deliveries() {
		texts["delivered"] += d.body
	}
	for where, text := range texts {
		for part, want := range map[string]bool{
			"Behind-open": true, "/noindex": false, "/expired": false, "/forbidden": false, "/nosnippet": true, "The nosnippet": false,
			"The short post…": true, "Behind-short": false, "The part post": true, "Behind-part": false,
		} {
			if strings.Contains(text, part) != want {
				t.Errorf("%s has %q: %t", where, part, !want)
			}
		}
	}

	before := must(r.RelayFeed(t.Context(), p.feed, "", 0)).ETag
	p.serve("open", `<meta name="robots" content="nosnippet"><title>open</title><p>The open post.`)
	r.poll(p, all...)
	if strings.Contains(r.relayed(p, ""), "Behind-open") || must(r.RelayFeed(t.Context(), p.feed, "", 0)).ETag == before {
		t.Error("a later directive has changed nothing")
	}
}

func TestARelayCarriesEnclosuresAndEdits(t *testing.T) {
	r, p, s := running(t), newPublisher(t), newSubscriber(t)
	r.follow(p.feed, true)
	r.poll(p)
	r.settled(subscribe, p.feed, s.url)
	episode := func(name, text string) {
		p.describe(name, "show", text, `<enclosure url="/`+name+`.mp3" type="audio/mpeg" length="512"/>`)
	}
	episode("one", "First words")
	r.poll(p, "one")
	r.quiesce()
	episode("two", "Second words")
	r.poll(p, "two", "one")
	r.quiesce()
	stale := p.document("two", "one")
	episode("one", "Mended words")
	for range 2 {
		r.check(r.opts.Crawler.Feeds.Pushed(t.Context(), p.feed, "text/xml", []byte(p.document("one"))))
	}
	r.quiesce()
	p.pages.Store("feed", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, stale, " ") }))
	r.poll(p)
	r.wantGot(s, "show", "show", "show")
	if last := s.deliveries()[2].body; !strings.Contains(last, "Mended words") || !strings.Contains(last, ">id-one<") {
		t.Errorf("the edit came as %s", last)
	}
	for _, format := range []string{"atom", "rss", "json"} {
		items := must(gofeed.NewParser().ParseString(r.relayed(p, format))).Items
		if len(items) != 2 || items[0].GUID == items[1].GUID || !strings.Contains(items[1].Content+items[1].Description, "Mended") ||
			len(items[1].Enclosures) != 1 || items[1].Enclosures[0].URL != p.home+"one.mp3" || items[1].Enclosures[0].Type != "audio/mpeg" {
			t.Errorf("as %s: %s", format, r.relayed(p, format))
		}
	}
}

func TestARelayTakesOverTheEntriesOfTheFirstRelease(t *testing.T) {
	r, p, s := running(t), newPublisher(t), newSubscriber(t)
	r.follow(p.feed, false)
	r.poll(p, "old")
	r.follow(p.feed, true)
	r.check(r.store.Update(func(tx *store.Tx) error {
		stored := `{"id":"id-old","url":"` + p.home + `old","summary":"As it was.","updated":"2026-01-01T00:00:00Z"}`
		return errors.Join(
			store.NewTable[json.RawMessage]("track.entries").Put(tx, entryKey(p.feed, 0), []byte(stored)),
			relayedFeeds.Put(tx, p.feed, relayedFeed{Next: 1}), seenURLs.Put(tx, relayPrefix(p.feed)+p.home+"old", true))
	}))
	r.settled(subscribe, p.feed, s.url)
	r.poll(p, "new", "old")
	if r.wantGot(s, "new"); names(r.relayed(p, "")) != "new old" {
		t.Errorf("our copy is %s", r.relayed(p, ""))
	}
}

func TestNoFeedOrHubIsToldAPrivateFeedsAddress(t *testing.T) {
	p, s, hook, outside := newPublisher(t), newSubscriber(t), newSubscriber(t), newSubscriber(t)
	r := running(t, func(r *rig) { r.config.Hub.Ping = []string{outside.url} })
	p.pages.Store("s3cret", http.HandlerFunc(http.RedirectHandler("/feed", http.StatusFound).ServeHTTP))
	must(r.opts.Crawler.Sources.Add(t.Context(), []source.Config{{URL: p.home + "s3cret", Own: true, Relay: true, Trusted: true}}))
	r.poll(p, "old")
	r.settled(subscribe, p.home+"self", s.url)
	must(r.AddWebhook(t.Context(), Webhook{URL: hook.url}))
	r.poll(p, "new", "old")
	r.catchUp()
	r.wantGot(s, "new")
	r.await("the pings", func() bool { return len(must(r.Log(outside.url, 1))) == 1 })
	texts := []string{bodyOf(r.RelayFeed(t.Context(), p.home+"self", "", 0)), bodyOf(r.Feed(t.Context(), "river", "", 0)), bodyOf(r.Feed(t.Context(), "", "", 0))}
	for _, d := range slices.Concat(s.deliveries(), hook.deliveries(), outside.deliveries()) {
		texts = append(texts, fmt.Sprint(d))
	}
	if all := strings.Join(texts, "\n"); strings.Contains(all, "s3cret") || len(hook.deliveries()) != 1 {
		t.Errorf("the address is in %s", all)
	}
}

func TestARelayThatIsSwitchedOnLaterFillsAndReachesBack(t *testing.T) {
	r, p := running(t), newPublisher(t)
	r.follow(p.feed, false)
	r.poll(p, "old")
	r.follow(p.feed, true)
	r.check(r.sweep(t.Context()))
	r.crawl()
	if got := names(r.relayed(p, "")); got != "old" {
		t.Errorf("our copy holds %q", got)
	}
	var many []string
	for i := range feedLength {
		many = append(many, fmt.Sprint(i))
	}
	r.poll(p, many...)
	if first, second := r.relayed(p, ""), bodyOf(r.RelayFeed(t.Context(), p.feed, "", 1)); !strings.Contains(first, "older=1") || names(second) != "old" {
		t.Errorf("%.600s\nthen\n%s", first, second)
	}
}
