package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"freshet/internal/testset"
)

const (
	benchQueries = 20 // a second
	benchPushes  = 200
	benchPause   = time.Second
)

// BenchmarkFastPath measures pushes on the real binary, with the manuals live and under query load. Run it with -benchtime 1x.
func BenchmarkFastPath(b *testing.B) {
	corpus, dir := testset.Corpus(b), b.TempDir()
	command := func(args ...string) *exec.Cmd { return exec.Command(binary, append(args, "--data", dir)...) }
	do := func(args ...string) []byte {
		out, err := command(args...).Output()
		if err != nil {
			b.Fatalf("freshet %v: %v\n%s", args, err, out)
		}
		return out
	}
	manuals, err := os.ReadDir(corpus)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "freshet.toml"), []byte(quiet), 0o600)
	}
	if err != nil {
		b.Fatal(err)
	}
	for _, manual := range manuals {
		do("import", filepath.Join(corpus, manual.Name()), "--url", "https://"+manual.Name()+".example/")
	}
	blog, guest := benchSite(b), benchSite(b)
	hub := blog.hub("/hub", 86400)
	do("add", "--own", "--trusted", blog.serve("/feed.xml", "text/xml", atomOf(hubLinks("", hub.url, blog.url+"/feed.xml"))))
	do("add", guest.page("/", "Guest", "A site that is crawled with pauses."))
	guest.serve("/"+indexNowKey+".txt", "text/plain", indexNowKey)
	do("crawl")
	do("build")
	var status struct{ Pages int }
	_ = json.Unmarshal(do("status", "--json"), &status)
	b.Logf("%d pages are live", status.Pages)

	d := benchDaemon(b, command)
	benchAwait(b, func() bool { return len(hub.seen()) > 0 })
	stopLoad := queryLoad(b, d)
	defer stopLoad()
	var posts atomic.Int64
	// A post has some 250 words, and is served too, so the visit that confirms it is part of the load.
	push := func(kind string) (word string) {
		word = fmt.Sprint("post", posts.Add(1), "x")
		parts := []string{kind, word}
		for i := range 5 {
			parts = append(parts, prose(fmt.Sprint(word, i)))
		}
		text := strings.Join(parts, " ")
		if status := hub.seen()[0].push(atomOf(entryOf(blog.page("/"+word, word, text), word, text))); status != http.StatusAccepted {
			b.Errorf("a push was answered %d", status)
		}
		return word
	}
	measure := func(b *testing.B, n int, announce func(int) (word string)) {
		var took []time.Duration
		for i := range n {
			start := time.Now()
			word := announce(i)
			benchAwait(b, func() bool { return benchTotal(d, word) == 1 })
			took = append(took, time.Since(start))
		}
		reportTimes(b, took)
	}

	b.Run("push", func(b *testing.B) { measure(b, 200, func(int) string { return push("single") }) })
	// Each is sent as the last is found, so it has to sit out the whole pause.
	b.Run("indexnow", func(b *testing.B) {
		measure(b, 20, func(int) string {
			word := fmt.Sprint("guest", posts.Add(1), "x")
			if status := d.ping(guest.page("/"+word, word, word), indexNowKey); status != http.StatusOK {
				b.Errorf("a submission was answered %d", status)
			}
			return word
		})
		b.ReportMetric(float64(benchPause.Milliseconds()), "pause-ms")
	})
	b.Run("flood", func(b *testing.B) {
		const total = 60 * benchPushes
		var senders sync.WaitGroup
		var took []time.Duration
		var mu sync.Mutex
		slots, start := make(chan struct{}, 200), time.Now()
		for i := range total {
			due := start.Add(time.Duration(i) * time.Second / benchPushes)
			time.Sleep(time.Until(due))
			slots <- struct{}{}
			senders.Go(func() {
				word := push("floodmark")
				if <-slots; i%benchPushes == 0 { // one a second is followed, from when it was due
					for benchTotal(d, word) != 1 && time.Since(due) < patience {
						time.Sleep(50 * time.Millisecond)
					}
					mu.Lock()
					defer mu.Unlock()
					took = append(took, time.Since(due))
				}
			})
		}
		sent := time.Since(start)
		senders.Wait()
		for deadline := time.Now().Add(patience); benchTotal(d, "floodmark") < total && time.Now().Before(deadline); {
			time.Sleep(100 * time.Millisecond)
		}
		b.ReportMetric(total/sent.Seconds(), "pages/s")
		b.ReportMetric(float64(total-benchTotal(d, "floodmark")), "lost")
		reportTimes(b, took)
	})
}

func reportTimes(b *testing.B, took []time.Duration) {
	slices.Sort(took)
	for name, share := range map[string]int{"median-ms": 50, "p95-ms": 95, "max-ms": 100} {
		b.ReportMetric(float64(took[(len(took)*share+99)/100-1].Milliseconds()), name)
	}
	b.ReportMetric(0, "ns/op")
}

// benchSite is a site that neither lists its paths nor keeps its requests, which would take most of the time here.
func benchSite(b *testing.B) *site {
	s := &site{handlers: map[string]http.HandlerFunc{"/robots.txt": http.NotFound}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		handler := s.handlers[r.URL.Path]
		s.mu.Unlock()
		handler(w, r)
	}))
	b.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func benchDaemon(b *testing.B, command func(...string) *exec.Cmd) *daemon {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	address := listener.Addr().String()
	_ = listener.Close()
	d := &daemon{cmd: command("run", "--listen", address), url: "http://" + address}
	if err := d.cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		_ = d.cmd.Process.Signal(syscall.SIGINT)
		_ = d.cmd.Wait()
		b.Logf("the daemon and its search processes used %s of CPU", d.cmd.ProcessState.UserTime()+d.cmd.ProcessState.SystemTime())
	})
	benchAwait(b, func() bool { return benchTotal(d, "index") > 0 })
	return d
}

func benchAwait(b *testing.B, done func() bool) {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatal("it never happened")
		}
	}
}

// benchTotal is -1 if the search fails.
func benchTotal(d *daemon, query string) int {
	var a answer
	status, body := exchange(http.MethodGet, d.url+"/api/v1/search?q="+url.QueryEscape(query), "")
	if status != http.StatusOK || json.Unmarshal([]byte(body), &a) != nil {
		return -1
	}
	return a.Total
}

func queryLoad(b *testing.B, d *daemon) (stop func()) {
	words := strings.Fields("list string thread socket index table module kernel memory driver request error class file package network")
	ctx, cancel := context.WithCancel(b.Context())
	var queries sync.WaitGroup
	var sent, failed atomic.Int64
	queries.Go(func() {
		for i, ticks := 0, time.Tick(time.Second/benchQueries); ctx.Err() == nil; i++ {
			<-ticks
			queries.Go(func() {
				if sent.Add(1); benchTotal(d, words[i%len(words)]+" "+words[i/len(words)%len(words)]) < 0 {
					failed.Add(1)
				}
			})
		}
	})
	return func() {
		cancel()
		queries.Wait()
		b.Logf("%d queries beside them, of which %d failed", sent.Load(), failed.Load())
	}
}
