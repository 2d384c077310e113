package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"freshet/cmd/freshet-bench/internal/process"
	"freshet/cmd/freshet-bench/internal/table"
	"freshet/cmd/freshet-bench/internal/workload"
	"freshet/internal/timeutil"
)

const (
	// costlyCopies of the six manuals are 315,000 pages.
	costlyCopies = 15
	costlyPhase  = 30 * time.Second
	// The ordinary visitors each search once a second.
	ordinaryVisitors = 20
	maxQueryLength   = 4000
)

// traffic is requests that some visitors send in turn at a steady rate, whether or not earlier ones were answered.
type traffic struct {
	visitors []*http.Client
	interval time.Duration
	route    func(n int) string
	sent     int
}

// answers is what came of some traffic.
type answers struct {
	latencies []float64 // in milliseconds
	statuses  map[int]int
}

func (b *bench) besideCostlyVisitor(ctx context.Context) (lines []table.Line, err error) {
	lists, err := b.queryLists(ctx)
	if err != nil {
		return nil, err
	}
	pages, err := b.pages(ctx)
	if err != nil {
		return nil, err
	}
	long := workload.LongQueries(pages, 100, maxQueryLength)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(lists.load), func(i, j int) { lists.load[i], lists.load[j] = lists.load[j], lists.load[i] })
	_, server, err := b.serveCopy(ctx, costlyCopies, defaultLimits)
	if err != nil {
		return nil, err
	}
	defer server.Stop()

	ordinary := ordinaryTraffic(lists.load)
	costly := []struct {
		what string
		traffic
	}{
		{"a 4,000-character query each second", traffic{interval: time.Second, route: searches("/api/v1/search?", long...)}},
		{"a phrase of six common words 8 times a second", traffic{interval: time.Second / 8, route: searches("/api/v1/search?", commonPhrase)}},
		{"both, 50 times a second, to every route that searches", traffic{interval: time.Second / 50, route: func(n int) string {
			routes := []string{"/search?counts=true&", "/api/v1/search?limit=1000&", "/api/v1/suggest?", "/suggest?", "/track?"}
			return searches(routes[n%len(routes)], long[n%len(long)], commonPhrase, strings.TrimSuffix(commonPhrase, `in"`)+`" i`)(n)
		}}},
	}
	if _, err := ordinary.send(ctx, server); err != nil { // to warm up
		return nil, err
	}
	refused := table.Line{What: "their searches that were not answered with 200", Target: table.None()}
	for i, c := range costly {
		line := table.Line{What: "95th percentile of other visitors at 15 times the corpus, ms, while one sends " + c.what, Against: "at rest", Target: table.RatioAtMost(3)}
		for round := range b.longRounds {
			c.visitors = []*http.Client{visitorAt(2+i, round)} // whose allowance is whole
			atRest, beside, err := ordinary.sendAloneThenBeside(ctx, server, &c.traffic)
			if err != nil {
				return nil, err
			}
			line.Add(table.Percentile(beside.latencies, 95), table.Percentile(atRest.latencies, 95))
			refused.Ours = append(refused.Ours, float64(len(beside.latencies)-beside.statuses[http.StatusOK]))
		}
		lines = append(lines, line)
	}
	return append(lines, refused), nil
}

func searches(route string, queries ...string) func(int) string {
	return func(n int) string { return route + "q=" + url.QueryEscape(queries[n%len(queries)]) }
}

func ordinaryTraffic(queries []string) traffic {
	t := traffic{interval: time.Second / ordinaryVisitors, route: searches("/api/v1/search?", queries...)}
	for n := range ordinaryVisitors {
		t.visitors = append(t.visitors, visitorAt(1, n))
	}
	return t
}

// visitorAt returns a client with a loopback address of its own.
func visitorAt(network, host int) *http.Client {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, byte(network), byte(1+host))}}
	return &http.Client{Transport: &http.Transport{DialContext: dialer.DialContext, MaxIdleConnsPerHost: 64, DisableCompression: true}, Timeout: time.Minute}
}

func (t *traffic) sendAloneThenBeside(ctx context.Context, server *process.Server, costly *traffic) (alone, beside answers, err error) {
	if alone, err = t.send(ctx, server); err != nil {
		return alone, beside, err
	}
	var theirs answers
	var other errgroup.Group
	other.Go(func() (err error) {
		theirs, err = costly.send(ctx, server)
		return err
	})
	beside, err = t.send(ctx, server)
	if err = errors.Join(err, other.Wait()); err != nil {
		return alone, beside, err
	}
	log.Printf("at rest: %s; beside the costly visitor: %s; that visitor: %s", alone, beside, theirs)
	return alone, beside, nil
}

// send lasts for one phase, and until the last answer has come.
func (t *traffic) send(ctx context.Context, server *process.Server) (answers, error) {
	return t.sendWhile(ctx, server, func() error { return timeutil.Sleep(ctx, costlyPhase) })
}

// sendWhile lasts as long as an event, and until the last answer has come.
func (t *traffic) sendWhile(ctx context.Context, server *process.Server, event func() error) (answers, error) {
	got := answers{statuses: map[int]int{}}
	var mu sync.Mutex
	var requests errgroup.Group
	ended := make(chan error)
	go func() { ended <- event() }()
	for tick := time.Tick(t.interval); ; {
		visitor, address := t.visitors[t.sent%len(t.visitors)], server.URL+t.route(t.sent)
		t.sent++
		requests.Go(func() error {
			start := time.Now()
			status, err := statusOf(ctx, visitor, address)
			mu.Lock()
			defer mu.Unlock()
			got.latencies = append(got.latencies, time.Since(start).Seconds()*1000)
			got.statuses[status]++
			return err
		})
		select {
		case <-tick:
		case err := <-ended:
			err = errors.Join(err, requests.Wait())
			return got, err
		}
	}
}

func statusOf(ctx context.Context, visitor *http.Client, address string) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, err
	}
	response, err := visitor.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}

func (a answers) String() string {
	return fmt.Sprintf("median %.1f ms, p95 %.1f ms, slowest %.0f ms, statuses %v",
		table.Median(a.latencies), table.Percentile(a.latencies, 95), table.Percentile(a.latencies, 100), a.statuses)
}
