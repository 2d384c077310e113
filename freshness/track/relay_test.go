package track

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"freshet/crawl"
)

const publishersType = "text/xml"

// publisher serves an RSS feed, whose self link is not where it is served.
type publisher struct {
	home, feed string
	items      atomic.Pointer[[]string]
}

func newPublisher(t *testing.T) *publisher {
	p := &publisher{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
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
		fmt.Fprintf(&doc, `<item><guid isPermaLink="false">id-%[1]s</guid><link>%s%[1]s</link><description>On the %[1]s.</description></item>`, name, p.home)
	}
	return doc.String() + "</channel></rss>"
}

func (r *rig) follow(url string, relay bool) {
	must(r.opts.Crawler.Add(r.t.Context(), []crawl.Addition{{URL: url, Own: true, Relay: relay}}))
}

func (r *rig) poll(p *publisher, items ...string) {
	p.items.Store(&items)
	must(r.opts.Crawler.Run(r.t.Context(), crawl.RunOptions{All: true}))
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
	r.check(r.opts.Crawler.Pushed(t.Context(), p.feed, "text/html", []byte(p.document("pushed", "polled"))))
	r.wantGot(mirrored, "polled", "pushed")
	r.check(r.opts.Crawler.Pushed(t.Context(), p.feed, "text/html", []byte(mirrored.deliveries()[1].body)))
	r.poll(p, "pushed")
	r.poll(p, "pushed", "polled")
	r.wantGot(direct, "polled", "pushed")

	r.takeDown(p.home + "forbidden")
	r.takeDown(p.home + "polled")
	r.poll(p, "last", "forbidden", "pushed")
	r.wantGot(direct, "polled", "pushed", "last")
	if got := names(bodyOf(r.RelayFeed(t.Context(), p.feed, "json"))); got != "last pushed old" {
		t.Errorf("our copy holds %s", got)
	}

	r.follow(p.feed, false)
	r.check(r.sweep(t.Context()))
	if asked := direct.questions(); asked[len(asked)-1].Get("hub.mode") != denied || !r.roster.empty() || must(origins.Load(r.store, p.feed)).Next != 0 {
		t.Errorf("once it is no longer relayed: %v, %+v", asked, must(origins.Load(r.store, p.feed)))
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
