package e2e

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"hash"
	"html"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// siteHub is a site's WebSub hub. Like that of websub.rocks, it verifies before it answers.
type siteHub struct {
	url string

	mu sync.Mutex
	// lease is in seconds. With 0 the hub verifies nothing.
	lease    int
	requests []hubRequest
}

// hubRequest is what a subscriber has asked for.
type hubRequest struct {
	url.Values
	verified bool
}

func (s *site) hub(path string, lease int) *siteHub {
	h := &siteHub{url: s.url + path, lease: lease}
	s.handle(path, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || r.ParseForm() != nil {
			http.NotFound(w, r)
			return
		}
		request := hubRequest{Values: r.PostForm}
		if h.lease > 0 {
			status, echo := request.verify(request.Get("hub.mode"), request.Get("hub.topic"), h.lease)
			request.verified = status == http.StatusOK && echo == hubChallenge
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		h.requests = append(h.requests, request)
		w.WriteHeader(http.StatusAccepted)
	})
	return h
}

func (h *siteHub) seen() []hubRequest {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.requests)
}

// await returns the hub's request with this number, counted from 1.
func (h *siteHub) await(t *testing.T, number int) hubRequest {
	t.Helper()
	eventually(t, fmt.Sprintf("request %d to the hub %s", number, h.url), func() bool { return len(h.seen()) >= number })
	return h.seen()[number-1]
}

const hubChallenge = "<a challenge> & more"

func (r hubRequest) verify(mode, topic string, lease int) (int, string) {
	query := url.Values{"hub.mode": {mode}, "hub.topic": {topic}, "hub.challenge": {hubChallenge}, "hub.lease_seconds": {fmt.Sprint(lease)}}
	return exchange(http.MethodGet, r.Get("hub.callback")+"?"+query.Encode(), "")
}

var hubMethods = map[string]func() hash.Hash{"sha1": sha1.New, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New}

func hubSignature(method, secret, body string) string {
	mac := hmac.New(hubMethods[method], []byte(secret))
	mac.Write([]byte(body))
	return fmt.Sprintf("%s=%x", method, mac.Sum(nil))
}

func (r hubRequest) push(body string) int {
	return r.pushSigned(body, hubSignature("sha256", r.Get("hub.secret"), body))
}

func (r hubRequest) pushSigned(body, signature string) int {
	status, _ := exchange(http.MethodPost, r.Get("hub.callback"), body, "Content-Type", "text/html", "X-Hub-Signature", signature)
	return status
}

var keptAlive = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

// exchange makes a request with headers as names and values. A failure is status 0.
func exchange(method, address, body string, headers ...string) (int, string) {
	request, err := http.NewRequest(method, address, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	for pair := range slices.Chunk(headers, 2) {
		if pair[1] != "" {
			request.Header.Set(pair[0], pair[1])
		}
	}
	response, err := keptAlive.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}

func wantStatus(t *testing.T, what string, got, want int) {
	t.Helper()
	if got != want {
		t.Errorf("%s: status %d, want %d", what, got, want)
	}
}

func hubLinks(prefix, hub, self string) string {
	return fmt.Sprintf(`<%[1]slink rel="hub" href="%[2]s"/><%[1]slink rel="self" href="%[3]s"/>`, prefix, hub, self)
}

func atomOf(parts ...string) string {
	return `<feed xmlns="http://www.w3.org/2005/Atom"><title>Posts</title>` + strings.Join(parts, "") + `</feed>`
}

// entryOf is an entry dated now, with the text that site.page gives such a page.
func entryOf(url, title, text string) string {
	return fmt.Sprintf(`<entry><id>%[1]s</id><link href="%[1]s"/><title>%[2]s</title><updated>%[3]s</updated><content type="html">%[4]s</content></entry>`,
		url, title, time.Now().Format(time.RFC3339Nano), html.EscapeString("<p>"+text+"</p><p>"+prose(title)+"</p>"))
}

// count returns how often a path has been asked for.
func (s *site) count(path string) int {
	return len(slices.DeleteFunc(s.seen(), func(r *http.Request) bool { return r.URL.Path != path }))
}

// stall keeps a path from answering until release is called, and then has it serve a page.
func (s *site) stall(t *testing.T, path, title, text string) (url string, release func()) {
	url = s.page(path, title, text)
	s.mu.Lock()
	serve, released := s.handlers[path], make(chan struct{})
	s.mu.Unlock()
	s.handle(path, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-released:
			serve(w, r)
		case <-r.Context().Done():
		case <-t.Context().Done():
		}
	})
	return url, func() { close(released) }
}

// publisher is a blog with a feed and a hub, to which a daemon with a live version has subscribed.
type publisher struct {
	*site
	in         *install
	d          *daemon
	hub        *siteHub
	feed, post string
	lease      hubRequest
}

func newPublisher(t *testing.T, lease int, flags ...string) *publisher {
	t.Helper()
	p := &publisher{site: newSite(t), in: newInstall(t, quiet)}
	p.serve("/robots.txt", "text/plain", "User-agent: *\nDisallow: /private/")
	p.hub, p.post = p.site.hub("/hub", lease), p.page("/first", "First", "A kingfisher dived.")
	p.publish(entryOf(p.post, "First", "A kingfisher dived."))
	p.in.do(append([]string{"add", "--own", p.feed}, flags...)...)
	p.in.do("crawl")
	p.in.do("build")
	p.d = p.in.start()
	p.lease = p.hub.await(t, 1)
	return p
}

func (p *publisher) publish(entries ...string) {
	p.feed = p.serve("/feed.xml", "application/atom+xml", atomOf(hubLinks("", p.hub.url, p.url+"/feed.xml"), strings.Join(entries, "")))
}
