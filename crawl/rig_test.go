package crawl

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/source"
	"freshet/crawl/visit"
	"freshet/internal/config"
	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/store/storetest"
)

// rig is a crawler with a real store and journal, on a web in memory.
type rig struct {
	*web
	t       *testing.T
	opts    Options
	crawler *Crawler
	// tick is the time between the runs of live, if not ten minutes.
	tick time.Duration
}

// simulate runs a test under a fake clock, which starts at midnight UTC.
func simulate(t *testing.T, test func(*testing.T, *rig)) {
	t.Helper()
	t.Parallel()
	dir := scratch(t)
	// The shared compressor makes its channels on first use, which must not be inside a bubble.
	must(must(page.Pack(page.Page{})).Unpack())
	synctest.Test(t, func(t *testing.T) {
		r := &rig{web: newWeb(t), t: t}
		r.opts = Options{Config: config.Default(), PublicURL: "https://search.test/", Version: "1.2", Network: r.web}
		r.opts.Config.Bot.Contact = "ops@search.test"
		r.opts.Store, r.opts.Journal = storetest.Open(t, dir)
		r.restart()
		t.Cleanup(func() { r.crawler.Close() })
		test(t, r)
	})
}

// scratch is a folder in memory where there is one: simulated weeks commit many thousand times.
func scratch(t *testing.T) string {
	dir, err := os.MkdirTemp("/dev/shm", "freshet-test")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// restart loses whatever the crawler had in memory, as kill -9 does.
func (r *rig) restart() {
	if r.crawler != nil {
		r.crawler.Close()
	}
	r.crawler = must(New(r.opts))
	// Every job and result is encoded and decoded, so all these tests would hold for a visitor on another machine.
	r.crawler.Scheduler.transport = func(do visitFunc) visitFunc {
		return func(ctx context.Context, job visit.Job, lease *fetch.Lease) (visit.Result, error) {
			result, err := do(ctx, must(visit.DecodeJob(must(visit.EncodeJob(job)))), lease)
			if err != nil {
				return visit.Result{}, err
			}
			return must(visit.DecodeResult(must(visit.EncodeResult(result)), job)), nil
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) add(urls ...string) {
	for _, url := range urls {
		r.addWith(source.Config{URL: url})
	}
}

func (r *rig) addWith(additions ...source.Config) {
	must(r.crawler.Sources.Add(r.t.Context(), additions))
}

func (r *rig) runWith(opts RunOptions) Summary {
	r.t.Helper()
	summary, err := r.crawler.Scheduler.Run(r.t.Context(), opts)
	if err != nil {
		r.t.Fatal(err)
	}
	return summary
}

func (r *rig) run() Summary    { r.t.Helper(); return r.runWith(RunOptions{}) }
func (r *rig) runAll() Summary { r.t.Helper(); return r.runWith(RunOptions{All: true}) }

// live runs as the daemon does, at every tenth minute, for so long.
func (r *rig) live(d time.Duration) {
	r.t.Helper()
	tick := cmp.Or(r.tick, 10*time.Minute)
	for end := time.Now().Add(d); ; {
		next := time.Now().Truncate(tick).Add(tick)
		if next.After(end) {
			time.Sleep(time.Until(end))
			return
		}
		time.Sleep(time.Until(next))
		r.runWith(RunOptions{Until: next.Add(tick - 10*time.Second)})
	}
}

func (r *rig) view(read func(*store.Tx) error) {
	r.t.Helper()
	if err := r.opts.Store.View(read); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) stored() (urls []string) {
	r.view(func(tx *store.Tx) error {
		return tx.Listings("", func(l store.Listing) bool {
			if l.Out() == "" {
				urls = append(urls, l.URL)
			}
			return true
		})
	})
	return urls
}

func (r *rig) wantStored(urls ...string) {
	r.t.Helper()
	if got, want := r.stored(), slices.Sorted(slices.Values(urls)); !slices.Equal(got, want) {
		r.t.Fatalf("stored %v\nwant   %v", got, want)
	}
}

func (r *rig) listing(url string) (l store.Listing) {
	r.view(func(tx *store.Tx) (err error) {
		l, _, err = tx.Listing(url)
		return err
	})
	return l
}

func (r *rig) wantRemoved(url string, reason page.Reason) {
	r.t.Helper()
	if got := r.listing(url).Removed; got != reason {
		r.t.Errorf("%s is removed as %q, want %q", url, got, reason)
	}
}

func (r *rig) db() *crawldb.DB { return r.crawler.Scheduler.db }

func (r *rig) entry(url string) frontier.Entry {
	return must(crawldb.Read(r.db(), func(tx crawldb.Tx) frontier.Entry {
		e, _ := tx.Entry(url)
		return e
	}))
}

func (r *rig) wantCount(url string, want int) {
	r.t.Helper()
	if got := r.count(url); got != want {
		r.t.Errorf("%s was asked for %d times, want %d", url, got, want)
	}
}

// wantGaps fails unless each request came between least and most after the end of the one before.
func (r *rig) wantGaps(hits []hit, least, most time.Duration) {
	r.t.Helper()
	if len(hits) < 2 {
		r.t.Fatalf("only %d requests", len(hits))
	}
	for i := 1; i < len(hits); i++ {
		if gap := hits[i].start.Sub(hits[i-1].end); gap < least || gap > most {
			r.t.Errorf("%s came %s after %s, want %s to %s", hits[i].url, gap, hits[i-1].url, least, most)
		}
	}
}

func journaled[E journal.Event](r *rig) (lines []E) {
	must(journal.Since(r.opts.Journal.Dir(), nil, func(line E, damage error) { lines = append(lines, must(line, damage)) }))
	return lines
}

func wantProblem(t *testing.T, problems []string, parts ...string) {
	t.Helper()
	if len(problems) != 1 || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(problems[0], part) }) {
		t.Errorf("problems %q; want one that mentions %q", problems, parts)
	}
}
