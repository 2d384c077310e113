package metrics

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
)

func scrape(h http.Handler) string {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return w.Body.String()
}

func TestCountersFollowTheJournalWithFewLabelValues(t *testing.T) {
	c, now := NewCounters(), time.Now()
	for status := range 1000 {
		c.Observe(journal.Request{Kind: journal.Sent})
		c.Observe(journal.Request{Kind: journal.Done, Status: status, Bytes: 2})
	}
	c.Observe(journal.Step{Step: journal.Searchable, URL: "https://a.example/", At: now, Found: now.Add(-3 * time.Second)})
	c.Observe(journal.Step{Step: journal.Searchable, URL: page.ControlOrigin + page.FastControl, At: now, Found: now})
	c.Observe(journal.OutsideCheck{OK: true, Imported: true})
	c.Searched(time.Millisecond, true)
	text := scrape(c.Handler())
	for _, line := range []string{
		`crawl_requests_total{status="4xx"} 99`, `crawl_requests_total{status="429"} 1`, `crawl_requests_total{status="none"} 600`,
		"crawl_received_bytes_total 2000", `page_steps_total{step="searchable"} 1`, `page_latency_seconds_sum{path="fast"} 3`,
		`outside_checks_total{result="ok"} 0`, `release_events_total{event="failover"} 0`, "search_failures_total 1",
	} {
		if !strings.Contains(text, "\n"+prefix+line+"\n") {
			t.Errorf("no %s", line)
		}
	}
	if n := strings.Count(text, "crawl_requests_total{"); n != len(statuses) || c.Searches() != 1 {
		t.Errorf("%d series of requests, and %d searches", n, c.Searches())
	}
}

func TestASlowReadingIsRareAndHoldsUpNoScrape(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var readings atomic.Int64
		h := NewCounters().Handler(func(s *Readings) error {
			time.Sleep(3 * time.Second) // a census of millions
			s.Put("pages", "Pages.", float64(readings.Add(1)))
			return nil
		})
		for i := range 240 { // an hour
			began := time.Now()
			if known := strings.Contains(scrape(h), "freshet_pages"); known != (i > 0) || time.Since(began) > scrapeWait {
				t.Fatalf("scrape %d took %s; the pages are known: %t", i, time.Since(began), known)
			}
			time.Sleep(15 * time.Second)
		}
		if n := readings.Load(); n != 12 {
			t.Errorf("%d readings", n)
		}
	})
}

func TestWhatIsNotKnownIsAbsent(t *testing.T) {
	text := scrape(NewCounters().Handler(func(s *Readings) error {
		s.Put("pages", "Pages.", 0)
		return errors.New("the store cannot be read")
	}, func(s *Readings) error {
		s.Time("built", "Built.", time.Time{})
		s.Flag("halted", "Halted.", false)
		return nil
	}))
	if strings.Contains(text, "freshet_pages") || strings.Contains(text, "freshet_built") || !strings.Contains(text, "\nfreshet_halted 0\n") {
		t.Error(text)
	}
}

func BenchmarkSearched(b *testing.B) {
	c := NewCounters()
	for b.Loop() {
		c.Searched(time.Since(time.Now()), false)
	}
}

func BenchmarkSeeARequest(b *testing.B) {
	c, line := NewCounters(), journal.Event(journal.Request{Kind: journal.Done, Status: http.StatusOK})
	for b.Loop() {
		c.Observe(line)
	}
}
