package release

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"freshet/index"
	"freshet/internal/atomicfile"
	"freshet/internal/config"
	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/store/storetest"
	"freshet/serve/servetest"
)

func TestMain(m *testing.M) {
	RunChild()
	m.Run()
}

// rounds is how often a test repeats itself: a few times, or many with FRESHET_LONG set.
func rounds(short, long int) int {
	if os.Getenv("FRESHET_LONG") != "" {
		return long
	}
	return short
}

// engine is a data folder with a real store, real versions and real child processes.
type engine struct {
	*Releaser
	t       testing.TB
	dir     string
	config  config.Config
	store   *store.Store
	journal *journal.Journal
}

// openEngine stands for the CLI with no daemon up; start makes it the daemon.
func openEngine(t testing.TB, dir string) *engine {
	e := &engine{t: t, dir: dir, config: config.Default()}
	// Other tests load the machine; the latency gate has tests of its own.
	e.config.Gates.MaxLatency.Duration = 10 * time.Second
	e.open()
	t.Cleanup(func() {
		e.close()
		if left := servetest.Find(t, "", dir+"/"); len(left) > 0 {
			t.Errorf("processes %v outlived Close", left)
		}
	})
	return e
}

// serving returns a daemon's engine that has released its pages as often as asked.
func serving(t testing.TB, pages, releases int) *engine {
	e := openEngine(t, t.TempDir())
	e.start()
	e.publish(store.Nightly, articles(0, pages)...)
	for range releases {
		e.release()
	}
	return e
}

func (e *engine) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

func (e *engine) open() {
	e.t.Helper()
	e.store, e.journal = storetest.Open(e.t, e.dir)
	var err error
	e.Releaser, err = Open(Options{Dir: e.dir, Store: e.store, Journal: e.journal, Config: e.config})
	e.must(err)
}

func (e *engine) start() { e.must(e.Start(e.t.Context())) }

func (e *engine) close() {
	_ = e.Close()
	_ = e.store.Close()
	_ = e.journal.Close()
}

func (e *engine) restart() {
	e.close()
	e.open()
	e.start()
}

func articleURL(n int) string { return fmt.Sprintf("https://example.org/%03d", n) }

// article is a page that the word "otter" finds, with a title and prose of its own.
func article(n int) page.Page {
	vocabulary := strings.Fields(`the a of and in on with under near stone field cloud wall garden window morning road hill
		table letter market lamp bread horse winter door ladder basket candle carries follows opens holds turns finds old small`)
	random := rand.New(rand.NewPCG(uint64(n), 0))
	words := []string{"An otter"}
	for range 40 {
		words = append(words, vocabulary[random.IntN(len(vocabulary))])
	}
	text := strings.Join(words, " ")
	return page.Page{URL: articleURL(n), Content: page.Content{Type: page.HTML, Lang: "en", Title: fmt.Sprintf("Article no%d", n), Text: text + "."}}
}

func articles(from, to int) (pages []page.Page) {
	for n := from; n < to; n++ {
		pages = append(pages, article(n))
	}
	return pages
}

func (e *engine) publish(path store.Path, pages ...page.Page) {
	e.t.Helper()
	e.must(e.store.Update(func(tx *store.Tx) error {
		for _, p := range pages {
			prepared, err := store.Prepare(p)
			if err == nil {
				_, err = tx.Put(prepared, path)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}))
}

// remove is the `remove` command.
func (e *engine) remove(url string) {
	e.t.Helper()
	_, err := e.store.AddOrder(store.RemovalOrder{URL: url, Reason: page.Legal, Note: "test"})
	e.must(err)
	e.must(e.CatchUp(e.t.Context()))
}

func (e *engine) release() string {
	e.t.Helper()
	outcome, err := e.Build(e.t.Context(), Request{Cause: Manual})
	e.must(err)
	return outcome.Version
}

func (e *engine) rollback() {
	e.t.Helper()
	_, err := e.Rollback(e.t.Context())
	e.must(err)
}

// buildWith runs a manual build and calls act as the named step begins.
func (e *engine) buildWith(step string, act func()) (Outcome, error) {
	return e.Build(e.t.Context(), Request{Cause: Manual, Progress: func(line string) {
		if strings.HasPrefix(line, step) {
			act()
		}
	}})
}

var everyArticle = index.Request{Query: "otter", Limit: index.MaxLimit, Counts: true}

// found returns the version that answers and the articles that it shows, sorted.
func (e *engine) found() (version string, urls []string) {
	e.t.Helper()
	result, err := e.Searcher().Search(e.t.Context(), everyArticle)
	e.must(err)
	for _, hit := range result.Hits {
		urls = append(urls, hit.URL)
	}
	if result.Total != len(urls) {
		e.t.Errorf("the total is %d for %d hits", result.Total, len(urls))
	}
	slices.Sort(urls)
	return result.Version, urls
}

func (e *engine) want(version string, pages int) {
	e.t.Helper()
	if got, urls := e.found(); got != version || len(urls) != pages {
		e.t.Fatalf("version %s answers with %d pages; want %s with %d", got, len(urls), version, pages)
	}
}

func (e *engine) wantNotice(part string) {
	e.t.Helper()
	mentions(e.t, strings.Join(i18n.Strings(e.State().Notices), "\n"), part)
}

func (e *engine) wantNoLeftovers() {
	e.t.Helper()
	if left, _ := filepath.Glob(e.folder.path(atomicfile.TempPrefix + "*")); len(left) > 0 {
		e.t.Errorf("left behind: %v", left)
	}
	eventually(e.t, "one process for each of live and standby, and no other", func() bool {
		return len(servetest.Find(e.t, "", e.dir+"/")) == len(e.current().versions())
	})
}

func (e *engine) journaled(kind journal.ReleaseKind) []journal.Release {
	return slices.DeleteFunc(e.history(), func(r journal.Release) bool { return r.Kind != kind })
}

// load searches and checks health without pause until stop is called, which fails the test if one request did.
func (e *engine) load(pages int) (stop func() (requests int64)) {
	var visitors sync.WaitGroup
	var done atomic.Bool
	var pageCount atomic.Int64
	for range 3 {
		visitors.Go(func() {
			for ; !done.Load(); time.Sleep(time.Millisecond) {
				result, err := e.Searcher().Search(e.t.Context(), everyArticle)
				if err == nil {
					err = e.Searcher().Healthy(e.t.Context())
				}
				if pageCount.Add(1); err != nil || result.Total != pages {
					e.t.Errorf("a request got %d of %d pages: %v", result.Total, pages, err)
					return
				}
			}
		})
	}
	return func() int64 {
		done.Store(true)
		visitors.Wait()
		return pageCount.Load()
	}
}

func mentions(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("missing %q in:\n%s", part, text)
		}
	}
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for: %s", what)
		}
	}
}
