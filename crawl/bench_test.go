package crawl

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"freshet/crawl/source"
	"freshet/internal/config"
	"freshet/internal/store"
	"freshet/internal/store/storetest"
	"freshet/internal/testset"
)

// These benchmarks use real sockets on loopback. The sites run in the same process, so the CPU time includes theirs.

func benchCrawler(b *testing.B, additions ...source.Config) *Crawler {
	opts := Options{Config: config.Default(), PublicURL: "http://localhost", Version: "0"}
	opts.Store, opts.Journal = storetest.Open(b, b.TempDir())
	c := must(New(opts))
	b.Cleanup(c.Close)
	must(c.Sources.Add(b.Context(), additions))
	return c
}

func usage() (u syscall.Rusage) {
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &u))
	return u
}

func cpuTime() time.Duration {
	u := usage()
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

func BenchmarkOwnSite(b *testing.B) {
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(testset.Corpus(b), "postgres"))))
	defer server.Close()
	for b.Loop() {
		c := benchCrawler(b, source.Config{URL: server.URL, Own: true})
		for _, name := range []string{"pages", "unchanged"} {
			start, cpu := time.Now(), cpuTime()
			summary := must(c.Scheduler.Run(b.Context(), RunOptions{All: true}))
			b.ReportMetric(float64(summary.Requests)/time.Since(start).Seconds(), name+"/s")
			b.ReportMetric(float64(summary.Requests)/(cpuTime()-cpu).Seconds(), name+"/cpu-s")
		}
	}
}

func BenchmarkThreeHundredAddresses(b *testing.B) {
	const sites, pages = 300, 20
	var additions []source.Config
	for i := range sites {
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.%d.%d:0", 1+i/250, 1+i%250))
		if err != nil {
			b.Skip("this machine has only one loopback address:", err)
		}
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var links []string
			for page := range pages - 1 {
				links = append(links, fmt.Sprint("/p", page))
			}
			fmt.Fprint(w, document("", prose(r.Host+r.URL.Path), links...))
		})}
		go func() { _ = server.Serve(listener) }()
		defer server.Close()
		additions = append(additions, source.Config{URL: listener.Addr().String()})
	}
	for b.Loop() {
		c := benchCrawler(b, additions...)
		start, cpu := time.Now(), cpuTime()
		summary := must(c.Scheduler.Run(b.Context(), RunOptions{}))
		b.ReportMetric(100*float64(summary.Added)/sites/time.Since(start).Seconds(), "%-of-allowed-rate")
		b.ReportMetric(float64(summary.Requests)/(cpuTime()-cpu).Seconds(), "requests/cpu-s")
	}
}

func BenchmarkAMillionURLs(b *testing.B) {
	const sitemaps, each = 20, 50_000
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var urls []string
		switch site := "http://" + r.Host; {
		case r.URL.Path == "/index.xml":
			for i := range sitemaps {
				urls = append(urls, fmt.Sprintf("%s/%d.txt", site, i))
			}
			fmt.Fprint(w, urlset("sitemap", urls...))
		case r.URL.Path != "/robots.txt" && strings.HasSuffix(r.URL.Path, ".txt"):
			for i := range each {
				fmt.Fprintf(w, "%s%s/page-%d\n", site, r.URL.Path, i)
			}
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	for b.Loop() {
		c := benchCrawler(b, source.Config{URL: server.URL + "/index.xml", Budget: 2 * sitemaps * each})
		var peak uint64
		for known := 0; known < sitemaps*each; {
			must(c.Scheduler.Run(b.Context(), RunOptions{Until: time.Now().Add(20 * time.Second), Progress: func(Progress) {
				var memory runtime.MemStats
				runtime.ReadMemStats(&memory)
				peak = max(peak, memory.Sys-memory.HeapReleased)
			}}))
			known = must(store.NewLenientTable[int]("crawl.spending").Load(c.Sources.store, server.URL+"/index.xml"))
		}
		b.ReportMetric(float64(peak>>20), "runtime-MiB")
		b.ReportMetric(float64(usage().Maxrss), "max-rss") // KiB on Linux; it includes the mapped store
	}
}
