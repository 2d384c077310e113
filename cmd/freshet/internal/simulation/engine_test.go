package simulation

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"freshet/crawl"
	"freshet/crawl/runs"
	"freshet/crawl/source"
	"freshet/freshness/probe"
	"freshet/index"
	"freshet/internal/config"
	"freshet/internal/journal"
	"freshet/internal/memnet"
	"freshet/internal/notify"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/store/storetest"
	"freshet/internal/timeutil"
	"freshet/serve/release"
	"freshet/web"
)

func TestMain(m *testing.M) {
	release.RunChild()
	must(must(page.Pack(page.Page{})).Unpack()) // the compressor's channels are made on first use, which must be outside any fake clock
	m.Run()
}

const (
	public = "https://search.test"
	day    = 24 * time.Hour
	// postEvery makes the blog's posts fall at every hour of the day.
	postEvery = 7 * time.Hour
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// engine is an installation that follows one blog.
type engine struct {
	t       *testing.T
	dir     string
	config  config.Config
	store   *store.Store
	journal *journal.Journal
	crawler *crawl.Crawler
	probe   *probe.Probe
	stop    func()

	mu sync.RWMutex
	// gates are those of the next build.
	gates config.Gates
	live  *index.Version
	state probe.Conditions
	// applied is how far live has the change log.
	applied uint64
}

// simulate runs a test under a fake clock that starts at midnight UTC.
func simulate(t *testing.T, test func(*engine)) {
	t.Parallel()
	dir, err := os.MkdirTemp("/dev/shm", "freshet-test") // simulated weeks commit many thousand times
	if err != nil {
		dir = t.TempDir()
	}
	defer os.RemoveAll(dir)
	synctest.Test(t, func(t *testing.T) {
		e := &engine{t: t, dir: dir, config: config.Default()}
		check(e.config.Timezone.UnmarshalText([]byte("Europe/Prague")))
		e.config.PublicURL, e.config.Bot.Contact, e.gates = public, "ops@search.test", e.config.Gates
		e.store, e.journal = storetest.Open(t, dir)
		e.start()
		defer func() {
			e.stop()
			check(e.live.Close())
		}()
		time.Sleep(time.Minute)
		e.build(release.First)
		test(e)
	})
}

// start does what `freshet run` does.
func (e *engine) start() {
	ctx, cancel := context.WithCancel(e.t.Context())
	wire, zone := memnet.Internet{Listener: memnet.Listen()}, e.config.Timezone
	dial := func(ctx context.Context) (net.Conn, error) { return wire.DialContext(ctx, "", "") }
	e.crawler = must(crawl.New(crawl.Options{Store: e.store, Journal: e.journal, Config: e.config, PublicURL: public, Network: wire}))
	must(e.crawler.Sources.Add(ctx, []source.Config{{URL: "http://blog.test/feed.xml"}}))
	check(e.crawler.Scheduler.FollowSelf(dial))
	e.probe = must(probe.Open(probe.Options{
		Store: e.store, Journal: e.journal, Config: e.config, Dial: dial, Conditions: e.conditions, NewDay: e.crawler.Scheduler.NewControlDay,
	}))

	mux := http.NewServeMux()
	mux.HandleFunc("blog.test/", blog)
	mux.Handle("/", e.probe.MarkOwnRequests(web.New(web.Options{
		PublicURL: must(url.Parse(public)), Config: e.config, Searcher: searcher{engine: e}, Fresh: e.probe.Report, Exposure: e.store,
	})))
	server := &http.Server{Handler: mux}
	crawls := runs.New(runs.Options{Crawler: e.crawler, Schedule: e.config.Schedule.Crawl.In(zone), Ended: func(runs.Run) {}})
	stopCrawls := crawls.Start()
	builds := notify.New()
	buildTicks := timeutil.StartTimetable(e.config.Schedule.Build.In(zone), builds.Notify)

	var loops sync.WaitGroup
	loops.Go(func() { _ = server.Serve(wire) })
	loops.Go(func() { e.probe.Run(ctx) })
	loops.Go(func() { crawls.Run(ctx, func(string) {}) })
	loops.Go(func() {
		for ctx.Err() == nil {
			changed := e.store.Changed()
			e.follow()
			select {
			case <-builds:
				e.build(release.Scheduled)
			case <-changed:
			case <-ctx.Done():
			}
		}
	})
	e.stop = func() {
		cancel()
		stopCrawls()
		buildTicks.Stop()
		_ = server.Close()
		loops.Wait()
		e.crawler.Close()
	}
}

// build makes a version and, unless a gate refuses it, searches it from now on.
func (e *engine) build(cause release.Cause) {
	e.mu.RLock()
	settings := e.config
	settings.Gates = e.gates
	e.mu.RUnlock()
	releaser := must(release.Open(release.Options{Dir: e.dir, Store: e.store, Journal: e.journal, Config: settings}))
	defer releaser.Close()
	outcome, err := releaser.Build(e.t.Context(), release.Request{Cause: cause})
	if outcome.Kind == journal.Refused {
		return
	}
	check(err)

	e.mu.Lock()
	defer e.mu.Unlock()
	if e.live != nil {
		check(e.live.Close())
	}
	e.live, e.state.Version, err = release.OpenLive(e.t.Context(), e.dir, settings, func(after uint64) ([]page.Change, error) { return e.store.Changes(after, 256) })
	check(err)
	e.applied = releaser.State().Change
}

// follow is a search process's following of the change log.
func (e *engine) follow() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.live == nil {
		return
	}
	if changes := must(e.store.Changes(e.applied, 256)); len(changes) > 0 {
		e.applied = changes[len(changes)-1].Revision
		check(e.live.Apply(e.t.Context(), changes))
		check(e.store.Applied(e.applied))
	}
}

func (e *engine) conditions() probe.Conditions {
	e.mu.RLock()
	defer e.mu.RUnlock()
	state := e.state
	state.Halted = !must(e.crawler.Status.State()).Halt.IsZero()
	return state
}

// searcher is all of web.Searcher that the search API asks.
type searcher struct {
	web.Searcher
	engine *engine
}

func (s searcher) Search(ctx context.Context, request index.Request) (index.Result, error) {
	s.engine.mu.RLock()
	defer s.engine.mu.RUnlock()
	if s.engine.live == nil {
		return index.Result{}, index.ErrNoVersion
	}
	result, err := s.engine.live.Search(ctx, request)
	for i, hit := range result.Hits {
		result.Hits[i].URL = strings.Replace(hit.URL, page.ControlOrigin, public, 1)
	}
	return result, err
}

// blog has always been posting.
func blog(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == "/feed.xml":
		fmt.Fprint(w, `<rss version="2.0"><channel><title>Blog</title>`)
		for i := range 5 {
			at := time.Now().Add(-time.Minute).Truncate(postEvery).Add(time.Minute - time.Duration(i)*postEvery)
			fmt.Fprintf(w, "<item><link>http://blog.test/post/%d</link><pubDate>%s</pubDate></item>", at.Unix(), at.UTC().Format(time.RFC1123Z))
		}
		fmt.Fprint(w, "</channel></rss>")
	case strings.HasPrefix(r.URL.Path, "/post/"):
		fmt.Fprintf(w, "<!doctype html><title>Reading %[1]s</title><p>The gauge was read at %[1]s.", strings.TrimPrefix(r.URL.Path, "/post/"))
	default:
		http.NotFound(w, r)
	}
}
