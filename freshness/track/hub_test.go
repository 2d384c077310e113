package track

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"freshet/freshness/internal/signature"
	"freshet/internal/config"
)

// The numbers are those of the hub tests of websub.rocks. Each topic is read as its publisher test reads one.
func TestWebSubRocks(t *testing.T) {
	for name, c := range map[string]struct{ format, more, secret string }{
		"100 typical subscriber":    {format: "atom"},
		"101 with a secret":         {"rss", "hub.secret=s%C3%A9same", "sésame"},
		"102 additional parameters": {format: "atom", more: "foo=bar&hub.foo=hub.bar&hub.verify=sync"},
		"105 plain text":            {format: "text"},
		"106 JSON":                  {format: "json"},
	} {
		t.Run(name, func(t *testing.T) {
			r, s := running(t), newSubscriber(t)
			if c.format == "text" || c.format == "json" {
				r.publish(note("earlier", "An otter swam past the mill."))
			}
			self := public + Route("otter", c.format)
			link := fmt.Sprintf(`<%s/hub>; rel="hub", <%s>; rel="self"`, public, self)
			r.settled(subscribe, self, s.url, c.more)
			asked := s.questions()[0]
			if asked.Get("hub.mode") != subscribe || asked.Get("hub.topic") != self || asked.Get("hub.lease_seconds") != "864000" ||
				asked.Get("token") != "a b" || len(asked.Get("hub.challenge")) < 20 || len(asked) != 5 {
				t.Errorf("verified with %v", asked)
			}

			r.publish(note("new", "The otter is back at the weir."))
			r.quiesce()
			got, topic := s.deliveries()[0], must(r.Feed(t.Context(), "otter", c.format, 0))
			if got.body != bodyOf(topic, nil) || got.header.Get("Content-Type") != topic.ContentType || got.header.Get("Link") != link || topic.Link != link {
				t.Errorf("delivered %v\n%s\nfor %+v\n%s", got.header, got.body, topic, bodyOf(topic, nil))
			}
			signed := got.header.Get(signature.Header)
			if (signed != "") != (c.secret != "") || (signed != "" && !signature.Valid(signed, c.secret, []byte(got.body))) {
				t.Errorf("signed with %q", signed)
			}
		})
	}
}

func TestWebSubRocks103And104RenewingAndUnsubscribing(t *testing.T) {
	r, s := running(t), newSubscriber(t)
	r.settled(subscribe, otters, s.url, "hub.secret=old")
	respelt := strings.Replace(s.url, "callback", "%63allback", 1)
	r.settled(subscribe, public+"/tr%61ck?format=atom&q=%6Ftter", respelt, "hub.secret=new&hub.lease_seconds=99999999999999&hub.verify_token=t")
	r.publish(note("one", "An otter."))
	r.wantGot(s, "one")
	got, asked := s.deliveries()[0], s.questions()[1]
	if !signature.Valid(got.header.Get(signature.Header), "new", []byte(got.body)) || asked.Get("hub.lease_seconds") != "2592000" || asked.Get("hub.verify_token") != "t" {
		t.Errorf("renewed with %v, delivered with %v", asked, got.header)
	}

	r.settled(unsubscribe, otters, s.url)
	r.publish(note("two", "Another otter."))
	r.wantGot(s, "one")
	if asked := s.questions()[2]; asked.Get("hub.mode") != unsubscribe || asked.Has("hub.lease_seconds") {
		t.Errorf("verified with %v", asked)
	}
}

func TestAnUnconfirmedRequestChangesNothing(t *testing.T) {
	r, s, elsewhere := running(t), newSubscriber(t), newSubscriber(t)
	r.settled(subscribe, otters, s.url)
	for _, answer := range []http.HandlerFunc{
		status(http.StatusOK),
		func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "You asked for ", r.URL) },
		func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.FormValue("hub.challenge"), http.StatusNotFound)
		},
		func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.url+"&"+r.URL.RawQuery, http.StatusFound)
		},
	} {
		s.answerWith(answer)
		r.settled(unsubscribe, otters, s.url)
		r.settled(subscribe, otters, s.url, "hub.secret=forged")
		r.settled(subscribe, public+"/track", s.url)
	}
	s.answerWith(nil)
	r.publish(note("one", "An otter."))
	if r.wantGot(s, "one"); s.deliveries()[0].header.Get(signature.Header) != "" || len(elsewhere.questions()) > 0 {
		t.Error("a forged secret was taken, or a redirect followed")
	}
}

func TestBadRequestsAreRefusedWithoutACall(t *testing.T) {
	r, s := running(t), newSubscriber(t)
	for _, c := range []struct {
		mode, topic, callback, more string
		want                        int
	}{
		{"", otters, s.url, "", 400},
		{subscribe, "", s.url, "", 400},
		{subscribe, otters, "", "", 400},
		{subscribe, otters, "ftp://127.0.0.1/", "", 400},
		{subscribe, otters, strings.Replace(s.url, "//", "//me:pw@", 1), "", 400},
		{subscribe, otters, s.url + strings.Repeat("a", 5000), "", 400},
		{subscribe, otters, s.url, "hub.secret=" + strings.Repeat("s", 200), 400},
		{subscribe, otters, s.url, "hub.lease_seconds=-1", 400},
		{subscribe, otters + "&format=csv", s.url, "", 400},
		{subscribe, otters + "&site=a.test", s.url, "", 400},
		{subscribe, otters + strings.Repeat("r", 4000), s.url, "", 400},
		{subscribe, "https://search.test/track?q=otter", s.url, "", 404},
		{subscribe, public + "/relay?feed=" + blog, s.url, "", 404},
		{publish, "", "", "", 400},
		{publish, blog + "feed", "", "", 404},
	} {
		if got := r.post(c.mode, c.topic, c.callback, c.more); got != c.want {
			t.Errorf("%.200v: status %d", c, got)
		}
	}
	if r.quiesce(); len(s.questions()) > 0 {
		t.Errorf("the callback was asked %v", s.questions())
	}
}

func TestAPrivateCallbackNeedsTheOperatorsWord(t *testing.T) {
	r, s, hook := running(t, func(r *rig) {
		r.config.Crawl.AllowNetworks, r.config.Hub.AllowNetworks = r.config.Hub.AllowNetworks, nil
	}), newSubscriber(t), newSubscriber(t)
	must(r.AddWebhook(t.Context(), Webhook{URL: hook.url}))
	r.follow(s.url, false)
	for _, callback := range []string{s.url, strings.Replace(s.url, "127.0.0.1", "localhost", 1), hook.url} {
		if got := r.post(subscribe, otters, callback); got != http.StatusForbidden {
			t.Errorf("%s: status %d", callback, got)
		}
	}
	r.publish(note("one", "An otter."))
	if r.wantGot(s); len(hook.deliveries()) != 1 || len(s.questions()) > 0 {
		t.Error("the operator's own webhook was not called, or a stranger's callback was")
	}
}

func TestAThirdPartyCannotBeFloodedNorASubscriberLockedOut(t *testing.T) {
	r, s, victim := running(t), newSubscriber(t), newSubscriber(t)
	victim.answerWith(status(http.StatusNotFound))
	r.settled(subscribe, otters, s.url)
	for i := range 2 * maxUnconfirmed {
		r.post(subscribe, otters, fmt.Sprint(victim.url, i))
	}
	if r.quiesce(); len(victim.questions()) != maxUnconfirmed {
		t.Errorf("the victim got %d requests", len(victim.questions()))
	}
	r.settled(subscribe, otters, s.url)
	for callback, want := range map[string]string{
		"https://a.b.example.co.uk:8443/": "example.co.uk", "http://EXAMPLE.org./x": "example.org", "http://0x7f.1:81/": "127.0.0.1",
	} {
		if got := siteOf(callback); got != want {
			t.Errorf("%s counts against %s", callback, got)
		}
	}
}

func TestAStrangerCannotUseUpTheVerifications(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLimits()
		admitted := func(times int, account func(int) string, visitor string) (n int) {
			for i := range times {
				if nonce := fmt.Sprint(visitor, i); l.admit(nonce, account(i), visitor) == nil {
					if n++; visitor == "from a reader" {
						l.confirmed(nonce)
					}
				}
			}
			return n
		}
		forged := func(int) string { return "reader.test" }
		if n := admitted(100, forged, "from a stranger"); n != maxUnconfirmed {
			t.Errorf("%d forged requests were taken", n)
		}
		if n := admitted(1000, strconv.Itoa, "from a stranger"); n > verificationBurst {
			t.Errorf("%d requests for made-up sites were taken", n)
		}
		if n := admitted(100, forged, "from a reader"); n != 100 {
			t.Errorf("%d of a reader's 100 requests were taken", n)
		}
	})
}

func TestAFewSitesCannotFillTheHub(t *testing.T) {
	t.Parallel()
	r, limits := newRig(t), config.Hub{MaxSubscriptions: 20, MaxPerSite: 20}
	put := func(callback string) error {
		_, err := r.subs.put(subscription{Key: callback, Callback: callback}, limits)
		return err
	}
	for i := range limits.MaxSubscriptions {
		_ = put(fmt.Sprint("https://greedy.test/", i))
	}
	r.check(put("https://modest.test/"))
}

func TestSubscriptionsAreLimitedAndALateRefusalIsADenial(t *testing.T) {
	t.Parallel()
	r, s := newRig(t, func(r *rig) { r.config.Hub.MaxPerSite = 1 }), newSubscriber(t)
	// Both are accepted while there is room, and verified by a later process.
	r.post(subscribe, otters, s.url)
	r.post(subscribe, otters+"s", s.url)
	r.forget()
	r.start()
	r.quiesce()
	held, last := must(r.Subscribers()), s.questions()[2]
	if len(held) != 1 || last.Get("hub.mode") != denied || last.Get("hub.topic") == held[0].Topic || last.Get("hub.reason") == "" {
		t.Fatalf("holding %+v after %v", held, last)
	}
	if got := r.post(subscribe, public+"/track", s.url); got != http.StatusTooManyRequests {
		t.Errorf("one more: status %d", got)
	}
	r.settled(subscribe, held[0].Topic, s.url)
}

func TestALeaseEndsAndSoDoesA410(t *testing.T) {
	r, brief, gone := running(t), newSubscriber(t), newSubscriber(t)
	r.settled(subscribe, otters, brief.url, "hub.lease_seconds=1")
	r.settled(subscribe, otters, gone.url)
	gone.answerWith(status(http.StatusGone))
	r.await("the lease to end", func() bool { return len(must(r.Subscribers())) == 1 })
	r.publish(note("one", "An otter."))
	r.wantGot(brief)
	r.wantGot(gone, "one")
	if r.check(r.sweep(t.Context())); !r.subs.empty() {
		t.Errorf("still kept: %+v", must(r.subs.all()))
	}
}

func TestOurOtherFeedsAreTopicsToo(t *testing.T) {
	var edition atomic.Int64
	r := running(t, func(r *rig) {
		r.opts.Documents = map[string]func(context.Context) ([]byte, error){"/reports.xml": func(context.Context) ([]byte, error) {
			return fmt.Appendf(nil, `<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/%d"/></entry></feed>`, edition.Load()), nil
		}}
	})
	s := newSubscriber(t)
	r.settled(subscribe, public+"/reports.xml", s.url)
	r.stop()
	r.check(r.announceChangedFeeds(t.Context()))
	edition.Store(2)
	r.check(r.announceChangedFeeds(t.Context()))
	r.forget()
	r.start()
	r.wantGot(s, "2")
}

func TestAnOutsideHubIsNamedAndPingedButHearsOfNoTracker(t *testing.T) {
	outside, s := newSubscriber(t), newSubscriber(t)
	r := running(t, func(r *rig) { r.config.Hub.Ping = []string{outside.url} })
	r.settled(subscribe, otters, s.url)
	r.publish(note("one", "An otter."))
	r.await("the pings", func() bool { return len(must(r.Log(outside.url, 1))) == 1 })
	var topics []string
	for _, ping := range outside.deliveries() {
		if form := must(url.ParseQuery(ping.body)); form.Get("hub.mode") == publish && form.Get("hub.url") == form.Get("hub.topic") {
			topics = append(topics, strings.TrimPrefix(form.Get("hub.url"), public))
		}
	}
	if got := strings.Join(topics, " "); got != "/track /track?format=json /track?format=rss /track?format=text" {
		t.Errorf("pinged for %s", got)
	}
	for query, named := range map[string]bool{"": true, "otter": false} {
		if link := must(r.Feed(t.Context(), query, "", 0)).Link; strings.Contains(link, outside.url) != named {
			t.Errorf("the feed of %q has the links %s", query, link)
		}
	}
}

func TestARestartForgetsNoSubscriberAndNoNews(t *testing.T) {
	r, s := running(t), newSubscriber(t)
	r.settled(subscribe, otters, s.url)
	r.forget()
	r.publish(note("one", "An otter."))
	late := newSubscriber(t)
	for published := time.Now(); !time.Now().Round(0).After(published); { // until even a coarse clock tells the two moments apart
		runtime.Gosched()
	}
	must(r.AddWebhook(t.Context(), Webhook{Query: "otter", URL: late.url}))
	r.start()
	r.wantGot(s, "one")
	r.wantGot(late)
}
