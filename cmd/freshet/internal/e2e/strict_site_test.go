package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// strictSite has an address of its own, and judges the requests that it gets by its own clock.
// Its pages are a chain that grows as it is crawled, so there is always work under way, and a page that is lost loses the rest.
type strictSite struct {
	url string
	// pause is the least time from one response to the next request.
	pause time.Duration

	mu       sync.Mutex
	pages    int
	finished bool
	// notBefore is when the next request may come.
	notBefore  time.Time
	busy       bool
	trap       *trap
	log        []string
	violations []string
}

// A trap keeps the next request to a site on the wire until it is opened, and then perhaps answers 429.
type trap struct {
	retryAfter time.Duration
	// caught gets the request's URL, and is shared with other traps.
	caught chan string
	open   chan struct{}
}

const forbiddenPath = "/private"

// newStrictSite serves the nth site, which asks for a Crawl-delay if that is above the default pause of a second.
func newStrictSite(t *testing.T, n int, pause time.Duration) *strictSite {
	t.Helper()
	listener, err := net.Listen("tcp", fmt.Sprintf("127.23.%d.%d:0", n/250, 1+n%250))
	if err != nil {
		t.Skipf("this system has only one loopback address: %v", err)
	}
	s := &strictSite{pages: 1, pause: pause}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: s}}
	server.Start()
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *strictSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	wait := s.pause
	if trap := s.begin(r.URL.Path); trap != nil {
		trap.caught <- s.url + r.URL.Path
		select {
		case <-trap.open:
		case <-r.Context().Done():
		}
		wait = max(wait, trap.retryAfter)
	}
	s.end(wait) // before the answer leaves, so that a slow test cannot make a polite crawler look hasty
	switch path := r.URL.Path; {
	case wait > s.pause:
		w.Header().Set("Retry-After", fmt.Sprint(wait.Seconds()))
		w.WriteHeader(http.StatusTooManyRequests)
	case path != "/" && path != "/robots.txt" && !strings.HasPrefix(path, "/page-"):
		http.NotFound(w, r)
	case path == "/robots.txt":
		fmt.Fprintf(w, "User-agent: *\nDisallow: %s\n", forbiddenPath)
		if s.pause > time.Second {
			fmt.Fprintf(w, "Crawl-delay: %v\n", s.pause.Seconds())
		}
	default:
		// Without a new word on each page, the crawler would take the chain for a trap.
		n, _ := strconv.Atoi(strings.TrimPrefix(path, "/page-"))
		word := fmt.Sprintf("news%c%c", 'a'+n/26%26, 'a'+n%26)
		fmt.Fprintf(w, `<!doctype html><html lang=en><title>Gazette %s</title><main><p>%s</p><p>%s %s</p></main><nav><a href="%s">in</a>`,
			s.url+path, prose(s.url+path), word, prose(path+s.url), forbiddenPath)
		if s.has(n + 1) {
			fmt.Fprintf(w, ` <a href="/page-%d">go</a>`, n+1)
		}
	}
}

func (s *strictSite) pageURL(n int) string {
	if n == 0 {
		return s.url + "/"
	}
	return fmt.Sprint(s.url, "/page-", n)
}

// has reports whether there is a page with a number, and adds it unless the site is finished.
func (s *strictSite) has(n int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.finished {
		s.pages = max(s.pages, n+1)
	}
	return n < s.pages
}

func (s *strictSite) finish() (pages int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finished = true
	return s.pages
}

func (s *strictSite) begin(path string) (armed *trap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch early := time.Until(s.notBefore); {
	case path == forbiddenPath:
		s.violations = append(s.violations, s.url+path+" is forbidden")
	case s.busy:
		s.violations = append(s.violations, s.url+path+" came during another request")
	case early > 0:
		s.violations = append(s.violations, fmt.Sprintf("%s%s came %v early", s.url, path, early))
	}
	s.log, s.busy = append(s.log, s.url+path), true
	if path != "/robots.txt" {
		armed, s.trap = s.trap, nil
	}
	return armed
}

func (s *strictSite) end(wait time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy, s.notBefore = false, time.Now().Add(wait)
}

// arm sets the trap for the next page, or with nil takes it away.
func (s *strictSite) arm(t *trap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trap = t
}

// record returns the URLs that were asked for, and what was wrong with the requests.
func (s *strictSite) record() (log, violations []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log, s.violations
}
