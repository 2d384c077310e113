package site

import (
	"fmt"
	"net/http"
	"sync"
	"time"
)

// Strict is a small site that counts, by its own clock, the requests that come too soon or break its robots.txt.
type Strict struct {
	Pages int
	Pause time.Duration

	mu                   sync.Mutex
	last                 time.Time
	requests, violations int
}

func (s *Strict) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const forbidden = "/private"
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.requests++; time.Since(s.last) < s.Pause || r.URL.Path == forbidden {
		s.violations++
	}
	s.last = time.Now()
	switch r.URL.Path {
	case "/robots.txt":
		fmt.Fprintf(w, "User-agent: *\nDisallow: %s\n", forbidden)
	case "/":
		links := []string{forbidden}
		for i := range s.Pages - 1 {
			links = append(links, fmt.Sprint("/page-", i))
		}
		writePage(w, r, links...)
	default:
		writePage(w, r)
	}
}

// Tally returns the counts so far.
func (s *Strict) Tally() (requests, violations int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests, s.violations
}
