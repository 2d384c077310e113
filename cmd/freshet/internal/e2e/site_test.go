package e2e

import (
	"fmt"
	"hash/fnv"
	"html"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// site is a web site on loopback that a test can edit. Its front page links to every path.
type site struct {
	// url has no final slash.
	url string

	mu       sync.Mutex
	handlers map[string]http.HandlerFunc
	requests []*http.Request
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{handlers: map[string]http.HandlerFunc{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, r)
	handler, paths := s.handlers[r.URL.Path], slices.Sorted(maps.Keys(s.handlers))
	s.mu.Unlock()
	switch {
	case handler != nil:
		handler(w, r)
	case r.URL.Path == "/":
		fmt.Fprint(w, "<!doctype html><title>Front</title><p>Welcome to this place.</p><nav>")
		for _, path := range paths {
			if path != "/robots.txt" {
				fmt.Fprintf(w, `<a href="%s">go</a> `, path)
			}
		}
	default:
		http.NotFound(w, r)
	}
}

// handle sets what a path answers, and returns its URL.
func (s *site) handle(path string, handler http.HandlerFunc) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[path] = handler
	return s.url + path
}

// serve makes a path answer with a fixed body.
func (s *site) serve(path, contentType, body string) string {
	return s.handle(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, body)
	})
}

// page publishes a page with the given text, followed by prose that is the same for a title and unlike any other's.
func (s *site) page(path, title, text string) string {
	return s.serve(path, "text/html; charset=utf-8", fmt.Sprintf(
		"<!doctype html><html lang=en><title>%[1]s</title><main><h1>%[1]s</h1><p>%[2]s</p><p>%[3]s</p></main>",
		html.EscapeString(title), html.EscapeString(text), prose(title)))
}

// fail makes a path answer with an error status.
func (s *site) fail(path string, status int) {
	s.handle(path, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, http.StatusText(status), status) })
}

// seen returns the requests so far.
func (s *site) seen() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

var vocabulary = strings.Fields(`the a of and in on with under near after before stone field cloud wall garden
	window morning road hill table letter market lamp bread horse winter door ladder basket candle meadow
	carries follows opens holds turns finds mends paints counts keeps old small bright narrow heavy green`)

func prose(seed string) string {
	h := fnv.New64a()
	_, _ = h.Write([]byte(seed))
	random := rand.New(rand.NewPCG(h.Sum64(), 0))
	words := make([]string, 40)
	for i := range words {
		words[i] = vocabulary[random.IntN(len(vocabulary))]
	}
	return strings.Join(words, " ") + "."
}
