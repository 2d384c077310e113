package crawl

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
)

// web is a network in memory. No socket is opened, so its addresses can be any, and synctest's clock runs through it.
type web struct {
	accepted chan net.Conn
	closed   chan struct{}

	mu        sync.Mutex
	addresses map[string]netip.Addr
	sites     map[string]*site
	hits      []hit
}

// hit is a request as a server saw it.
type hit struct {
	url        string
	header     http.Header
	start, end time.Time
}

func newWeb(tb testing.TB) *web {
	w := &web{
		accepted: make(chan net.Conn), closed: make(chan struct{}),
		addresses: map[string]netip.Addr{}, sites: map[string]*site{},
	}
	server := &http.Server{Handler: w}
	go func() { _ = server.Serve(w) }()
	tb.Cleanup(func() { _ = server.Close() })
	return w
}

func (w *web) Accept() (net.Conn, error) {
	select {
	case conn := <-w.accepted:
		return conn, nil
	case <-w.closed:
		return nil, net.ErrClosed
	}
}

func (w *web) Close() error   { close(w.closed); return nil }
func (w *web) Addr() net.Addr { return &net.TCPAddr{} }

func (w *web) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if address, ok := w.addresses[host]; ok {
		return []netip.Addr{address}, nil
	}
	return nil, errors.New("no such host")
}

func (w *web) DialContext(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case w.accepted <- server:
		return client, nil
	case <-w.closed:
		return nil, net.ErrClosed
	}
}

func (w *web) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	i, handler := len(w.hits), w.sites[r.Host].handler(r)
	w.hits = append(w.hits, hit{url: "http://" + r.Host + r.RequestURI, header: r.Header, start: time.Now()})
	w.mu.Unlock()
	defer func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.hits[i].end = time.Now()
	}()
	handler(rw, r)
}

// seen returns the requests so far whose URLs begin with prefix.
func (w *web) seen(prefix string) []hit {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(w.hits), func(h hit) bool { return !strings.HasPrefix(h.url, prefix) })
}

// count returns how often exactly this URL has been asked for.
func (w *web) count(url string) int {
	return len(slices.DeleteFunc(w.seen(url), func(h hit) bool { return h.url != url }))
}

type site struct {
	web *web
	// url has no final slash.
	url      string
	handlers map[string]http.HandlerFunc
}

// site adds a host at an address of its own.
func (w *web) site(host string) *site {
	n := len(w.sites) + 1
	return w.siteAt(host, fmt.Sprintf("11.0.%d.%d", n/250, n%250))
}

func (w *web) siteAt(host, address string) *site {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.addresses[host] = netip.MustParseAddr(address)
	w.sites[host] = &site{w, "http://" + host, map[string]http.HandlerFunc{}}
	return w.sites[host]
}

func (s *site) handler(r *http.Request) http.HandlerFunc {
	for _, path := range []string{r.RequestURI, r.URL.Path} {
		if handler := s.handlers[path]; handler != nil {
			return handler
		}
	}
	if handler := s.handlers["*"]; handler != nil && r.URL.Path != "/robots.txt" {
		return handler
	}
	return http.NotFound
}

// handle sets what a path answers, or with * any other but robots.txt. It returns the path's URL.
func (s *site) handle(path string, handler http.HandlerFunc) string {
	s.web.mu.Lock()
	defer s.web.mu.Unlock()
	s.handlers[path] = handler
	return s.url + path
}

// serve answers with a body, its ETag, and more headers as names and values.
func (s *site) serve(path, contentType, body string, headers ...string) string {
	etag := fmt.Sprintf(`"%x"`, xxhash.Sum64String(body))
	return s.handle(path, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("ETag", etag)
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		if tag := w.Header().Get("ETag"); tag != "" && r.Header.Get("If-None-Match") == tag {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		fmt.Fprint(w, body)
	})
}

func (s *site) answer(path string, status int, headers ...string) string {
	return s.handle(path, func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
	})
}

func (s *site) robots(lines ...string) {
	s.serve("/robots.txt", "text/plain", strings.Join(lines, "\n"))
}

// page serves prose that is particular to the path, with links.
func (s *site) page(path string, links ...string) string { return s.pageWith(path, "", links...) }

func (s *site) pageWith(path, head string, links ...string) string {
	return s.serve(path, "text/html", document(head, prose(s.url+path), links...))
}

// pages serves a front page that links to so many others, and returns all their URLs.
func (s *site) pages(n int) []string {
	var urls []string
	for i := range n {
		urls = append(urls, s.page(fmt.Sprintf("/p%d", i)))
	}
	return append([]string{s.page("/", urls...)}, urls...)
}

func document(head, text string, links ...string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "<!doctype html><html lang=en><head><title>A page</title>%s</head><main><p>%s</p></main><nav>", head, text)
	for _, link := range links {
		fmt.Fprintf(&b, `<a href="%s">more</a> `, link)
	}
	return b.String()
}

func prose(seed string) string {
	words := strings.Fields(`the a of and in on with under near otter heron weir mill bank reed stone ferry lock
		swims waits turns crosses floods carries old cold slow brown wide`)
	random := rand.New(rand.NewPCG(xxhash.Sum64String(seed), 0))
	text := []string{fmt.Sprintf("w%x", random.Uint32())}
	for range 40 {
		text = append(text, words[random.IntN(len(words))])
	}
	return strings.Join(text, " ") + "."
}

// post is an entry of a test's feed.
type post struct {
	url, source string
	at          time.Time
}

// feed serves RSS with more elements for its channel. The newest post is the last.
func (s *site) feed(path, channel string, posts ...post) string {
	var b strings.Builder
	fmt.Fprintf(&b, `<rss version="2.0" xmlns:atom="http://www.w3.org/2005/Atom"><channel><title>Posts</title>%s`, channel)
	for _, p := range slices.Backward(posts) {
		fmt.Fprintf(&b, "<item><title>Post</title><link>%s</link><pubDate>%s</pubDate>", p.url, p.at.Format(time.RFC1123Z))
		if p.source != "" {
			fmt.Fprintf(&b, `<source url="%s">Blog</source>`, p.source)
		}
		b.WriteString("</item>")
	}
	return s.serve(path, "application/rss+xml", b.String()+"</channel></rss>")
}

// post publishes a page now.
func (s *site) post(path string) post { return post{url: s.page(path), at: time.Now()} }
