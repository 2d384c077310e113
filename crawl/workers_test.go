package crawl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"freshet/crawl/remote"
	"freshet/crawl/source"
	"freshet/internal/cluster"
	"freshet/internal/cluster/clustertest"
	workqueue "freshet/internal/cluster/queue"
	"freshet/internal/config"
	"freshet/internal/guard"
	"freshet/internal/journal"
	"freshet/internal/store/storetest"
)

// fleet is a rig in real time, with workers on a real NATS server. They dial the same web in memory.
type fleet struct {
	*rig
	servers *clustertest.Servers
	jobs    *workqueue.Queue
	// network is that of the workers which start from now on.
	network guard.Network

	mu    sync.Mutex
	peers []cluster.Peer
}

func newFleet(t *testing.T, configure func(*config.Config)) *fleet {
	t.Parallel()
	c := &fleet{rig: &rig{web: newWeb(t), t: t}, servers: clustertest.Start(t, 1)}
	c.network = c.web
	dir := scratch(t)
	c.opts = Options{Config: must(config.Load(dir)), PublicURL: "https://search.test/", Version: "1.2", Network: c.web}
	c.opts.Config.Bot.Contact = "ops@search.test"
	configure(&c.opts.Config)
	c.opts.Store, c.opts.Journal = storetest.Open(t, dir)
	c.restart()
	t.Cleanup(c.crawler.Close)
	conn := c.servers.Connect(cluster.Daemon)
	c.jobs = workqueue.New(conn, c, cluster.Program{})
	must(0, c.crawler.UseWorkers(t.Context(), conn, c.jobs))
	t.Cleanup(must(c.jobs.Start()))
	return c
}

// Peers makes the fleet its own roster, from which no stall of the machine drops a worker.
func (c *fleet) Peers() []cluster.Peer {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.peers)
}

func (c *fleet) HasWorker(ability cluster.Ability, trusted bool) bool {
	return ability == cluster.Visit && slices.ContainsFunc(c.Peers(), func(p cluster.Peer) bool { return !trusted || p.Role == cluster.TrustedWorker })
}

// startWorker names the worker for its role. Wrap, unless nil, stands around its jobs.
func (c *fleet) startWorker(role cluster.Role, wrap func(workqueue.Handler) workqueue.Handler) {
	ctx, conn := c.t.Context(), c.servers.Connect(role)
	visits := must(remote.NewWorker(ctx, conn, string(role), config.Default()))
	visits.Network = c.network
	handler := visits.Handlers()[0]
	if wrap != nil {
		handler = wrap(handler)
	}
	w := &workqueue.Worker{Conn: conn, Tick: cluster.Heartbeat, Handlers: []workqueue.Handler{handler}, Welcome: func() bool { return true }}
	var running sync.WaitGroup
	running.Go(func() { w.Run(ctx) })
	c.t.Cleanup(func() { running.Wait(); visits.Close() })
	c.mu.Lock()
	defer c.mu.Unlock()
	c.peers = append(c.peers, cluster.Peer{
		Role: role, State: cluster.Up, Report: cluster.Report{Worker: &cluster.WorkerReport{Abilities: []cluster.Ability{cluster.Visit}}},
	})
}

// wantAskedBy fails unless only these have asked for a URL, and one of them has. The daemon is "".
func (c *fleet) wantAskedBy(url string, want ...cluster.Role) {
	c.t.Helper()
	by := map[cluster.Role]bool{}
	for _, line := range journaled[journal.Request](c.rig) {
		if line.Kind == journal.Sent && line.URL == url {
			by[cluster.Role(line.Worker)] = true
		}
	}
	if got := slices.Collect(maps.Keys(by)); len(got) == 0 || slices.ContainsFunc(got, func(r cluster.Role) bool { return !slices.Contains(want, r) }) {
		c.t.Errorf("%s was asked for by %q, want %q", url, got, want)
	}
}

func TestAPlainWorkerGetsOnlyWhatIsPublic(t *testing.T) {
	c := newFleet(t, func(cfg *config.Config) {
		cfg.Crawl.AllowNetworks = []config.Network{{Prefix: netip.MustParsePrefix("10.1.0.0/16")}}
	})
	open, blog, club := c.site("open.test"), c.site("blog.test"), c.site("club.test")
	inner := c.siteAt("inner.test", "10.1.0.1")
	public := append(open.pages(2), blog.page("/post"))
	plainFeed := blog.feed("/posts.xml", "", blog.post("/post"))
	secret := []string{
		club.feed("/feed?token=hunter2", "", club.post("/members")), club.url + "/members",
		inner.page("/"), c.site("limited.test").page("/"), c.siteAt("own.test", "192.168.0.1").page("/"),
	}
	c.add(open.url, plainFeed, secret[0], inner.url)
	c.addWith(source.Config{URL: secret[3], Allow: []string{"staff"}}, source.Config{URL: secret[4], Own: true})
	var mu sync.Mutex
	var seen strings.Builder
	c.startWorker(cluster.Worker, func(h workqueue.Handler) workqueue.Handler {
		do := h.Do
		h.Do = func(ctx context.Context, task *workqueue.Task) error {
			mu.Lock()
			seen.Write(task.Data)
			mu.Unlock()
			return do(ctx, task)
		}
		return h
	})
	c.run()
	for _, url := range public {
		c.wantAskedBy(url, cluster.Worker)
	}
	for _, url := range append(secret, plainFeed) {
		c.wantAskedBy(url, "")
	}
	if s := c.jobs.Status().StandIns; len(s) != 1 || !strings.Contains(s[0].Why, "cluster.trusted") {
		t.Errorf("stand-ins %+v", s)
	}

	c.startWorker(cluster.TrustedWorker, nil)
	more := []string{inner.page("/more"), c.sites["own.test"].page("/more")}
	inner.page("/", more[0])
	c.sites["own.test"].page("/", more[1])
	c.runAll()
	for _, url := range more {
		c.wantAskedBy(url, cluster.TrustedWorker)
		c.pageAt(url)
	}
	mu.Lock()
	defer mu.Unlock()
	for _, word := range []string{"hunter2", "club.test", "posts.xml", "inner.test", "limited.test", "own.test"} {
		if strings.Contains(seen.String(), word) {
			t.Errorf("the plain worker was told of %s", word)
		}
	}
}

func TestWhichPagesAreConfidential(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const open, login, feed, private = "https://a.test/", "https://b.test/", "https://c.test/2024/feed.xml", "https://d.test/f/9f8e7d6c5b/rss"
		r.opts.Config = must(config.Load(scratch(t))) // a folder for the credentials
		r.restart()
		r.site("b.test")
		r.add(open, feed, private)
		r.addWith(
			source.Config{URL: open + "staff/", Allow: []string{"staff"}},
			source.Config{URL: login, Public: true, Edit: source.Edit{Credentials: byBasic("hunter2")}},
		)
		for _, c := range []struct {
			url, source string
			want        bool
		}{
			{open + "page", open, false}, {open + "staff/page", open, true}, {open + "imported", "", true},
			{login + "page", login, true}, {"https://c.test/post", feed, false}, {"https://d.test/post", private, true},
		} {
			if got := r.crawler.Secrecy.Confidential(t.Context(), c.url, c.source); got != c.want {
				t.Errorf("%s of %q: %t", c.url, c.source, got)
			}
		}
	})
}

func TestAFeedThatMovesIntoAnAllowedNetworkIsFollowedThere(t *testing.T) {
	c := newFleet(t, func(cfg *config.Config) {
		cfg.Crawl.AllowNetworks = []config.Network{{Prefix: netip.MustParsePrefix("10.1.0.0/16")}}
	})
	open, inner := c.site("open.test"), c.siteAt("inner.test", "10.1.0.1")
	post := open.post("/post")
	feed := open.answer("/feed", http.StatusFound, "Location", inner.feed("/feed", "", post))
	c.add(open.pageWith("/", `<link rel=alternate type="application/rss+xml" href="`+feed+`">`))
	c.startWorker(cluster.Worker, nil)
	c.run()
	c.wantAskedBy(inner.url+"/feed", "")
	c.pageAt(post.url)
}

// brokenNetwork knows one name, has a wrong address for another, and connects nowhere.
type brokenNetwork struct{ *web }

func (n brokenNetwork) LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error) {
	switch host {
	case "known.test":
		return n.web.LookupNetIP(ctx, network, host)
	case "filtered.test":
		return []netip.Addr{netip.IPv4Unspecified()}, nil
	}
	return nil, errors.New("no name server answers")
}

func (brokenNetwork) DialContext(context.Context, string, string) (net.Conn, error) {
	return nil, errors.New("the network is unreachable")
}

func TestNoSiteIsBlamedForAWorkersBrokenNetwork(t *testing.T) {
	c := newFleet(t, func(*config.Config) {})
	urls := []string{c.site("known.test").page("/"), c.site("filtered.test").page("/"), c.site("unknown.test").page("/")}
	c.add(append(urls, "http://nowhere.test/")...)
	c.network = brokenNetwork{c.web}
	c.startWorker(cluster.Worker, nil)
	if summary := c.run(); summary.Requests != 6 {
		t.Errorf("%d requests are counted, want robots.txt and a page for each site", summary.Requests)
	}
	c.wantStored(urls...)
	c.wantAccounted()
	for _, line := range journaled[journal.Request](c.rig) {
		if line.Kind == journal.Done && line.Worker != "" && !line.Unsent {
			t.Errorf("the worker's attempt is journalled as %+v", line)
		}
	}
}

func TestTheDaemonConvertsWhatAWorkerHasFetched(t *testing.T) {
	tika := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, `{"X-TIKA:content": "<p>%s</p>"}`, strings.TrimSpace(strings.TrimPrefix(string(body), `{\rtf1 `)))
	}))
	t.Cleanup(tika.Close)
	c := newFleet(t, func(cfg *config.Config) { cfg.Tika.URL = tika.URL })
	site := c.site("a.test")
	file := site.serve("/a.rtf", "application/rtf", `{\rtf1 otters`+strings.Repeat(" ", 1<<20))
	c.add(site.page("/", file))
	c.startWorker(cluster.Worker, nil)
	c.run()
	c.wantAskedBy(file, cluster.Worker)
	c.wantCount(file, 1)
	if text := c.pageAt(file).Text; text != "otters" {
		t.Errorf("the file has the text %q", text)
	}
}

func TestRunsWithWorkersEndWhenTheyAreCancelledLateOrHalted(t *testing.T) {
	c := newFleet(t, func(*config.Config) {})
	site := c.site("a.test")
	c.add(site.pages(1)[0])
	var halt atomic.Bool
	taken, release := make(chan struct{}, 100), make(chan struct{})
	c.startWorker(cluster.Worker, func(h workqueue.Handler) workqueue.Handler {
		do := h.Do
		h.Do = func(ctx context.Context, task *workqueue.Task) error {
			taken <- struct{}{}
			select {
			case <-release:
			case <-t.Context().Done():
			}
			if halt.Load() {
				c.crawler.fetcher.halt()
			}
			return do(context.WithoutCancel(ctx), task)
		}
		return h
	})

	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-taken; cancel() }()
	if _, err := c.crawler.Scheduler.Run(ctx, RunOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run: %v", err)
	}
	if summary := c.runWith(RunOptions{Until: time.Now().Add(100 * time.Millisecond)}); !summary.Backlog {
		t.Errorf("a run whose time is up: %v", summary)
	}
	close(release) // the jobs of both are over, and get no turn
	c.run()
	c.wantCount(site.url+"/", 1)
	c.wantStored(site.url+"/", site.url+"/p0")

	halt.Store(true)
	c.runAll()
	c.wantCount(site.url+"/", 1)
}

func TestAPageThatEndsItsWorkersFailsAndTheOthersAreStored(t *testing.T) {
	c := newFleet(t, func(*config.Config) {})
	site := c.site("a.test")
	urls := site.pages(2)
	c.add(urls[0])
	c.startWorker(cluster.Worker, func(h workqueue.Handler) workqueue.Handler {
		do := h.Do
		h.Do = func(ctx context.Context, task *workqueue.Task) error {
			if bytes.Contains(task.Data, []byte(urls[1])) {
				return task.Risk(ctx) // and no result follows
			}
			return do(ctx, task)
		}
		return h
	})
	c.run()
	c.wantStored(urls[0], urls[2])
	c.wantCount(urls[1], 0)
	if e := c.entry(urls[1]); e.Failures != 1 || !strings.Contains(e.Problem.String(), "the workers that read it have ended") {
		t.Errorf("%d failures, and the problem %q", e.Failures, e.Problem)
	}
}
