package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"freshet/internal/i18n"
)

const loopbackAllowed = "[crawl]\nallow_networks = [\"127.0.0.0/8\"]"

// The numbers are those of the subscriber tests of websub.rocks. Those of delivery, 300 to 302, are in the next tests.
func TestWebSubDiscoveryAndSubscription(t *testing.T) {
	t.Parallel()
	hubs, in := newSite(t), newInstall(t, loopbackAllowed, quiet)
	wrong := hubs.hub("/wrong", 86400)
	linked := func(s *site, hub, contentType, body string) string {
		return s.handle("/topic", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Link", fmt.Sprintf(`<%s>; rel="hub", </topic>; rel="self"`, hub))
			w.Header().Set("Content-Type", contentType)
			fmt.Fprint(w, body)
		})
	}
	atom := func(s *site, path, hub string) string {
		return s.serve(path, "text/xml", atomOf(hubLinks("", hub, s.url+"/topic")))
	}
	moved := func(s *site, path, target string, status int) string {
		return s.handle(path, http.RedirectHandler(target, status).ServeHTTP)
	}
	cases := map[string]func(s *site, hub string) (added string){
		"100": func(s *site, hub string) string { return linked(s, hub, "text/html", "<title>Blog</title><p>Posts.") },
		"101": func(s *site, hub string) string {
			return s.serve("/topic", "text/html", "<html><head><title>Blog</title>"+hubLinks("", hub, "/topic")+"</head><body>"+hubLinks("", wrong.url, "/other"))
		},
		"102": func(s *site, hub string) string { return atom(s, "/topic", hub) },
		"103": func(s *site, hub string) string {
			return s.serve("/topic", "text/xml", `<rss version="2.0" xmlns:atom="http://www.w3.org/2005/Atom"><channel><title>Posts</title>`+
				hubLinks("atom:", hub, s.url+"/topic")+`</channel></rss>`)
		},
		"104": func(s *site, hub string) string {
			return linked(s, hub, "text/xml", atomOf(hubLinks("", wrong.url, s.url+"/other")))
		},
		"200": func(s *site, hub string) string { return atom(s, "/alias", hub) },
		"201": func(s *site, hub string) string { return moved(s, "/old", atom(s, "/topic", hub), http.StatusFound) },
		"202": func(s *site, hub string) string {
			return moved(s, "/old", atom(s, "/topic", hub), http.StatusMovedPermanently)
		},
		"203": func(s *site, hub string) string {
			return atom(s, "/topic", moved(hubs, "/307", hub, http.StatusTemporaryRedirect))
		},
		"204": func(s *site, hub string) string {
			return atom(s, "/topic", moved(hubs, "/308", hub, http.StatusPermanentRedirect))
		},
	}
	args, topics := []string{"--own"}, map[*siteHub]string{}
	for number, publish := range cases {
		s, hub := newSite(t), hubs.hub("/"+number, 86400)
		args, topics[hub] = append(args, publish(s, hub.url)), s.url+"/topic"
	}
	idle, denied := hubs.hub("/205", 0), newSite(t)
	d := in.start(append(args, atom(denied, "/topic", idle.url))...)

	callbacks := map[string]bool{}
	for hub, topic := range topics {
		r := hub.await(t, 1)
		secret, callback := r.Get("hub.secret"), r.Get("hub.callback")
		if !r.verified || r.Get("hub.mode") != "subscribe" || r.Get("hub.topic") != topic || r.Get("hub.verify") != "async" ||
			len(secret) < 32 || len(secret) >= 200 || !strings.HasPrefix(callback, d.url+"/") || callbacks[callback] {
			t.Errorf("%s was asked %+v; want a verified subscription to %s", hub.url, r, topic)
		}
		callbacks[callback] = true
		wantStatus(t, "a push from "+hub.url, r.push("<p>News.</p>"), http.StatusAccepted)
	}
	if len(wrong.seen()) > 0 {
		t.Errorf("a hub that was overruled, or planted in a body, was asked %v", wrong.seen())
	}

	r := idle.await(t, 1)
	status, _ := r.verify("subscribe", denied.url+"/another", 86400)
	wantStatus(t, "205, a verification of the wrong topic", status, http.StatusNotFound)
	status, _ = r.verify("unsubscribe", r.Get("hub.topic"), 0)
	wantStatus(t, "an unsubscription that we did not ask for", status, http.StatusNotFound)
	denial := url.Values{"hub.mode": {"denied"}, "hub.topic": {r.Get("hub.topic")}, "hub.reason": {"members only"}}
	status, _ = exchange(http.MethodGet, r.Get("hub.callback")+"?"+denial.Encode(), "")
	wantStatus(t, "a denial", status, http.StatusOK)
	mentions(t, in.do("sources"), "denied the subscription", "members only", "subscribed until")
}

func TestFatPingIsSearchableBeforeItsPageIsFetchedAndSurvivesAKill(t *testing.T) {
	t.Parallel()
	p := newPublisher(t, 86400, "--trusted")
	for method := range hubMethods {
		post, release := p.stall(t, "/"+method, "Post "+method, "The heron stood still. Fetched"+method)
		body := atomOf(entryOf(post, "Post "+method, "The heron stood still. Pushed"+method))
		wantStatus(t, method, p.lease.pushSigned(body, hubSignature(method, p.lease.Get("hub.secret"), body)), http.StatusAccepted)
		p.d.awaitHits("pushed"+method, 1)
		release()
		p.d.awaitHits("fetched"+method, 1)
		wantStatus(t, "the same push again", p.lease.push(body), http.StatusAccepted)
	}

	post, release := p.stall(t, "/last", "Last", "A dipper, as fetched.")
	wantStatus(t, "the last push", p.lease.push(atomOf(entryOf(post, "Last", "A dipper, as pushed."))), http.StatusAccepted)
	p.d.kill()
	p.d = p.in.launch("run", "--listen", strings.TrimPrefix(p.d.url, "http://"))
	p.d.awaitHits("+dipper +pushed", 1)
	release()
	p.d.awaitHits("+dipper +fetched", 1)
	p.in.wantHits("pushedsha1 OR pushedsha256 OR pushedsha384 OR pushedsha512")
	if p.count("/sha1") != 1 {
		t.Errorf("a repeated push had its page fetched %d times", p.count("/sha1"))
	}

	post, release = p.stall(t, "/last", "Last", "A wagtail.")
	wantStatus(t, "an edit, under the secret from before the kill", p.lease.push(atomOf(entryOf(post, "Last", "A wagtail."))), http.StatusAccepted)
	p.d.awaitHits("wagtail", 1)
	release()
	if len(p.hub.seen()) != 1 {
		t.Errorf("the restart lost the lease: %v", p.hub.seen())
	}
	if route := p.in.inspect(post).Route; route == nil || *route != "push" {
		t.Errorf("its route is %v", route)
	}
}

func TestBadPushesChangeNothing(t *testing.T) {
	t.Parallel()
	p, stranger := newPublisher(t, 86400, "--trusted"), newSite(t)
	hidden := p.serve("/hidden", "text/html", `<meta name="robots" content="noindex"><p>`+prose("hidden"))
	p.publish(entryOf(hidden, "Hidden", "Nothing."))
	p.in.do("crawl")
	p.in.do("remove", p.url+"/ordered", "--reason", "legal", "--note", "By a court.")
	asked := p.count("/ordered") // whether it redirects
	p.stall(t, "/hidden", "Hidden", "Nothing.")
	forged := func(url string) string { return atomOf(entryOf(url, "Forged", "A cuckoo.")) }

	body := forged(p.url + "/forged")
	wantStatus(t, "301, a wrong signature", p.lease.pushSigned(body, hubSignature("sha256", "guess", body)), http.StatusAccepted)
	wantStatus(t, "an unknown method", p.lease.pushSigned(body, "md5=00"), http.StatusAccepted)
	wantStatus(t, "302, no signature", p.lease.pushSigned(body, ""), http.StatusForbidden)
	status, _ := exchange(http.MethodPost, p.d.url+"/websub/GUESSED", body, "X-Hub-Signature", hubSignature("sha256", "", body))
	wantStatus(t, "an unknown callback", status, http.StatusGone)
	wantStatus(t, "an oversized push", p.lease.push(body+strings.Repeat(" ", 8<<20)), http.StatusRequestEntityTooLarge)
	for _, url := range []string{stranger.url + "/post", p.url + "/private/post", p.url + "/ordered", hidden} {
		wantStatus(t, url, p.lease.push(forged(url)), http.StatusAccepted)
	}
	// An excerpt of what we have must not replace the whole page.
	p.stall(t, "/first", "First", "A kingfisher dived.")
	excerpt := strings.Replace(entryOf(p.post, "First", "MARK"), "&lt;p&gt;MARK&lt;/p&gt;", "", 1)
	wantStatus(t, "an old entry", p.lease.push(atomOf(excerpt)), http.StatusAccepted)

	wantStatus(t, "a good push", p.lease.push(atomOf(entryOf(p.page("/good", "Good", "A moorhen."), "Good", "A moorhen."))), http.StatusAccepted)
	p.d.awaitHits("moorhen", 1)
	p.in.wantHits("cuckoo")
	p.in.wantHits("kingfisher", p.post)
	if n := len(stranger.seen()) + p.count("/forged") + p.count("/private/post") + p.count("/ordered") - asked; n > 0 {
		t.Errorf("bad pushes caused %d requests", n)
	}
}

func TestThinPingsTombstonesAndASilentHub(t *testing.T) {
	t.Parallel()
	p := newPublisher(t, 86400, "--trusted")
	second := entryOf(p.page("/second", "Second", "A grebe."), "Second", "A grebe.")
	p.publish(second)
	wantStatus(t, "300, a thin ping", p.lease.push(""), http.StatusAccepted)
	p.d.awaitHits("grebe", 1)
	silent := func() bool {
		return slices.ContainsFunc(i18n.Strings(p.in.status().Notices), func(notice string) bool { return strings.Contains(notice, "is silent") })
	}
	if silent() {
		t.Error("a hub that pushes is called silent")
	}

	p.publish(entryOf(p.page("/third", "Third", "A bittern."), "Third", "A bittern."), second)
	p.in.do("crawl")
	p.d.awaitHits("bittern", 1)
	if mentions(t, p.in.do("sources"), "it is silent"); !silent() {
		t.Error("the status does not name the silent hub")
	}

	p.fail("/second", http.StatusGone)
	p.lease.push(atomOf(`<deleted-entry xmlns="http://purl.org/atompub/tombstones/1.0" ref="` + p.url + `/second" when="2100-01-01T00:00:00Z"/>`))
	p.d.awaitHits("grebe", 0)
	if silent() {
		t.Error("a hub that pushes again is still called silent")
	}

	p.in.do("drop", p.feed)
	if r := p.hub.await(t, 2); r.Get("hub.mode") != "unsubscribe" || !r.verified {
		t.Errorf("after the drop the hub was asked %+v", r)
	}
	wantStatus(t, "a push after the drop", p.lease.push(""), http.StatusGone)
}

func TestLeaseIsRenewedAndAnUntrustedPushOnlyBringsTheFetchForward(t *testing.T) {
	t.Parallel()
	p := newPublisher(t, 4)
	renewed := p.hub.await(t, 2)
	if !renewed.verified || renewed.Get("hub.callback") == p.lease.Get("hub.callback") || renewed.Get("hub.secret") == p.lease.Get("hub.secret") {
		t.Errorf("the renewal is %+v after %+v", renewed, p.lease)
	}
	post := p.page("/new", "New", "A sandpiper, as fetched.")
	eventually(t, "a push under the latest lease", func() bool {
		requests := p.hub.seen()
		return requests[len(requests)-1].push(atomOf(entryOf(post, "New", "A sandpiper, as pushed."))) == http.StatusAccepted
	})
	eventually(t, "the page to be stored", func() bool { return strings.Contains(p.in.do("export"), "sandpiper") })
	p.in.wantHits("sandpiper")
	p.in.do("build")
	p.in.wantHits("+sandpiper +fetched", post)
	eventually(t, "the first lease to end", func() bool { return p.lease.push("") == http.StatusGone })
}

func TestHubAtAPrivateAddressIsNotContacted(t *testing.T) {
	t.Parallel()
	s, inward, in := newSite(t), newSite(t), newInstall(t, quiet)
	in.start("--own", s.serve("/feed.xml", "text/xml", atomOf(hubLinks("", inward.url+"/hub", s.url+"/feed.xml"))))
	eventually(t, "the refusal", func() bool { return strings.Contains(in.do("sources"), "crawl.allow_networks") })
	if len(inward.seen()) > 0 {
		t.Error("it was contacted")
	}
}

func TestStalledPushesHoldUpNoOther(t *testing.T) {
	t.Parallel()
	p := newPublisher(t, 86400, "--trusted")
	host := strings.TrimPrefix(p.d.url, "http://")
	for range 10 {
		conn, err := net.Dial("tcp", host)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: %s\r\nX-Hub-Signature: sha1=00\r\nContent-Length: %d\r\n\r\n%s",
			strings.TrimPrefix(p.lease.Get("hub.callback"), p.d.url), host, 8<<20, strings.Repeat(" ", 300<<10))
	}
	wantStatus(t, "a small push", p.lease.push(atomOf(entryOf(p.page("/good", "Good", "A moorhen."), "Good", "A moorhen."))), http.StatusAccepted)
	p.d.awaitHits("moorhen", 1)
}
