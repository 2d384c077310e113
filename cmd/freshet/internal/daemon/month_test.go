package daemon

import (
	"context"
	"errors"
	"io"
	"log"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"freshet/crawl"
	"freshet/crawl/source"
	"freshet/internal/config"
	"freshet/internal/datadir"
	"freshet/internal/memnet"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/transparency"
	"freshet/web"
)

// simulation is an installation with the real crawler, store, journal, pages and watchers, in a world that counts for itself.
type simulation struct {
	*world
	t    *testing.T
	d    *stages
	stop func()
}

func (s *simulation) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *simulation) start() {
	d := &stages{dir: s.d.dir, config: s.d.config}
	var err error
	d.journal, err = datadir.OpenJournal(d.dir)
	s.check(err)
	d.store, err = store.Open(filepath.Join(d.dir, store.FileName), store.Options{Journal: d.journal})
	s.check(err)
	d.crawler, err = crawl.New(crawl.Options{Store: d.store, Journal: d.journal, Config: d.config, PublicURL: "https://search.test", Network: s.world})
	s.check(err)
	d.reporter = d.newReporter()

	stopCounting := d.reporter.StartCounting()
	ctx, cancel := context.WithCancel(s.t.Context())
	var running sync.WaitGroup
	running.Go(func() { d.reporter.Run(ctx) })
	synctest.Wait()
	pages := web.New(web.Options{Exposure: d.store, PublicURL: &url.URL{Scheme: "https", Host: "search.test"}, Config: d.config, Searcher: s.world, Reports: transparency.NewPublic(d.reporter)})
	s.change(func() { s.service, s.reporter = pages, d.reporter })
	s.d, s.stop = d, func() {
		s.change(func() { s.service = nil })
		cancel()
		running.Wait()
		stopCounting()
		s.check(d.close())
	}
}

// until lets the clock run to a local time of the year 2000, in which synctest begins.
func (s *simulation) until(month time.Month, day int, clock string) {
	t, err := time.Parse(time.TimeOnly, clock)
	s.check(err)
	time.Sleep(time.Until(time.Date(2000, month, day, t.Hour(), t.Minute(), t.Second(), 0, s.zone)))
}

func (s *simulation) crawl() {
	_, err := s.d.crawler.Scheduler.Run(s.t.Context(), crawl.RunOptions{All: true, Until: time.Now().Add(9 * time.Minute)})
	s.check(err)
}

func (s *simulation) visit(searches int) {
	for range searches {
		resp, err := (&http.Client{Transport: s.world}).Get("https://search.test/api/v1/search?q=otter")
		s.check(err)
		s.check(resp.Body.Close())
	}
}

func (s *simulation) set(url string, state int) { s.change(func() { s.states[url] = state }) }

func (s *simulation) order(url string, reason page.Reason) {
	_, err := s.d.store.AddOrder(store.RemovalOrder{URL: url, Reason: reason, Note: "asked for"})
	s.check(err)
}

// live runs from late February to early April. Adelaide is half an hour off UTC's hours, and its clocks go back on 26 March.
func (s *simulation) live(ctx context.Context, watchers *sync.WaitGroup) {
	s.until(time.February, 27, "10:10:00")
	s.start()
	_, err := s.d.crawler.Sources.Add(ctx, []source.Config{{URL: "http://alder.test/"}, {URL: "http://birch.test/"}, {URL: "http://10.0.0.3/", Own: true}})
	s.check(err)
	for _, place := range []string{"Prague", "Lima"} {
		token, err := s.d.reporter.Issue(place)
		s.check(err)
		w := transparency.Watch{URL: "https://search.test", Place: place, Token: token, Every: transparency.CheckEvery, Dir: filepath.Join(s.d.dir, "watch"), Transport: s.world}
		watchers.Go(func() {
			if err := w.Run(ctx); err != nil {
				s.t.Error(err)
			}
		})
	}
	s.crawl()
	s.set("http://alder.test/0", http.StatusGone)
	s.until(time.February, 28, "12:10:00")
	s.crawl()
	s.until(time.February, 29, "23:59:56") // this run, and these visitors, straddle the month's end
	s.visit(7)
	s.crawl()
	s.visit(5)

	events := map[int]func(){
		3:  func() { s.set("http://alder.test/1", http.StatusGone) },
		5:  func() { s.set("http://birch.test/1", noIndex) },
		8:  func() { s.set("http://birch.test/2", http.StatusTooManyRequests) },
		10: func() { s.order("http://birch.test/3", page.Legal) },
		12: func() { s.set("http://alder.test/1", 0) },
		14: func() { s.set("http://alder.test/1", http.StatusGone) },
		16: func() { s.order("http://10.0.0.3/4", page.Owner) },
		20: func() { s.stop(); time.Sleep(3 * time.Hour); s.start() },
		26: func() { s.set("http://10.0.0.3/5", http.StatusGone); s.stop(); s.start() },
	}
	for day := 1; day <= 31; day++ {
		s.until(time.March, day, "09:10:00")
		if event := events[day]; event != nil {
			event()
		}
		s.crawl()
		s.visit(day % 4)
	}
	s.until(time.March, 31, "21:40:00") // we are down when March ends, and when it should be frozen
	s.stop()
	s.until(time.April, 1, "07:10:00")
	s.start()
	s.until(time.April, 1, "09:10:00")
	s.crawl()
}

func (s *simulation) report(name string) transparency.Report {
	n, err := transparency.ParseName(name)
	s.check(err)
	r, err := s.d.reporter.Report(s.t.Context(), n)
	s.check(err)
	return r
}

// figures gives each figure that the world can vouch for, as the report prints it.
func figures(r transparency.Report) map[string]string {
	bytes, _ := r.Crawl.Bytes.Get()
	all := map[string]string{"crawl.bytes": transparency.Count(bytes).String()}
	for _, section := range r.Sections() {
		for _, table := range section.Tables {
			for _, row := range table.Rows {
				for _, cell := range row.Cells {
					if cell.Key != "crawl.bytes" || cell.Reason.String() != "" {
						all[cell.Key] = cell.Text.String()
					}
				}
			}
		}
	}
	return all
}

func (s *simulation) wantTruth(r transparency.Report, more map[string]int) {
	s.t.Helper()
	t := s.months[r.Month]
	counts := map[string]int{
		"crawl.requests": t.requests, "crawl.own.requests": t.own, "crawl.others.requests": t.requests - t.own,
		"crawl.hosts": len(hosts), "crawl.bytes": t.bytes, "crawl.too_many_requests": t.tooMany, "crawl.pauses": t.tooMany,
		"crawl.robots_violations": 0, "crawl.pause_violations": 0,
		"removals.deleted_by_site": len(t.deleted), "removals.indexing_forbidden": len(t.forbidden),
		"checks.made": t.checks, "checks.expected": t.checks, "checks.succeeded": t.succeeded, "queries": t.queries,
	}
	maps.Copy(counts, more)
	want := map[string]string{
		"availability":       (transparency.Share(t.succeeded) / transparency.Share(t.checks)).String(),
		"crawl.not_modified": (transparency.Share(t.notModified) / transparency.Share(t.requests)).String(),
	}
	for key, n := range counts {
		want[key] = transparency.Count(n).String()
	}
	got := figures(r)
	for key := range want {
		if got[key] != want[key] {
			s.t.Errorf("%s: %s is %s, and truly %s", r.Name(), key, got[key], want[key])
		}
	}
}

// wantLoss spoils a file, and requires that exactly the figures for which lost is true become no data.
func (s *simulation) wantLoss(file string, spoil func(path string) error, lost func(key string) bool) {
	s.t.Helper()
	before := figures(s.report("2000-03"))
	s.check(spoil(filepath.Join(s.d.dir, datadir.Journal, file)))
	v, err := s.d.reporter.Verify(s.t.Context(), transparency.Name{Month: "2000-03"})
	if err != nil || len(v.Differences) == 0 {
		s.t.Errorf("without %s the report still verifies: %v", file, err)
	}
	revised, err := s.d.reporter.Revise(s.t.Context(), "2000-03", "a file is lost")
	s.check(err)
	for key, got := range figures(revised) {
		if want := before[key]; (lost(key) && got != transparency.NoData) || (!lost(key) && got != want) {
			s.t.Errorf("without %s, %s went from %s to %s", file, key, want, got)
		}
	}
	if csv := string(revised.CSV()); !strings.Contains(csv, "the journal file "+file) {
		s.t.Errorf("no reason names %s", file)
	}
}

func TestASimulatedMonthGivesExactlyWhatTheServersCounted(t *testing.T) {
	log.SetOutput(io.Discard)
	t.Cleanup(func() { log.SetOutput(os.Stderr) })
	dir, err := os.MkdirTemp("/dev/shm", "freshet-test") // the month syncs files some 30,000 times
	if err != nil {
		dir = t.TempDir()
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	cfg, err := config.Parse([]byte("timezone = 'Australia/Adelaide'\nbot.contact = 'ops@search.test'"))
	packed, packErr := page.Pack(page.Page{}) // the shared compressor must not make its channels inside the bubble
	if _, unpackErr := packed.Unpack(); errors.Join(err, packErr, unpackErr) != nil {
		t.Fatal(err, packErr, unpackErr)
	}
	synctest.Test(t, func(t *testing.T) {
		s := &simulation{t: t, d: &stages{dir: dir, config: cfg}, world: &world{
			zone: cfg.Timezone.Location, Listener: memnet.Listen(),
			months: map[transparency.Month]*truth{}, states: map[string]int{}, served: map[string]bool{},
		}}
		sites := &http.Server{Handler: s.world}
		go func() { _ = sites.Serve(s.world) }()
		defer sites.Close()
		ctx, stopWatchers := context.WithCancel(t.Context())
		var watchers sync.WaitGroup
		s.live(ctx, &watchers)
		stopWatchers()
		watchers.Wait()
		defer s.stop()

		february, march := s.report("2000-02"), s.report("2000-03")
		s.wantTruth(february, map[string]int{"crawl.left_alone_for_robots": 3, "crawl.runs_audited": 2, "removals.total": 1})
		s.wantTruth(march, map[string]int{"crawl.runs_audited": 32, "removals.legal": 1, "removals.owner_opt_out": 1, "removals.reinstated": 1, "removals.total": 5})
		s.wantTruth(s.report("2000-04"), nil)
		if february.Revision != 1 || february.Made.Format("Jan 2 15:04") != "Mar 1 04:00" || february.CountsFrom.Day() != 27 {
			t.Errorf("February is %+v, from %v", february.Edition, february.CountsFrom)
		}
		// The failures of the last night came just after the freeze that was made up at the start.
		if first := s.report("2000-03-r1"); first.Made.Format("Jan 2 15:04") != "Apr 1 07:10" || march.Revision != 2 || first.Availability == march.Availability {
			t.Errorf("March is %+v, then %+v", first.Edition, march.Edition)
		}
		if done, err := s.d.reporter.VerifyAll(t.Context(), func(string) {}); err != nil || len(done) != 2 || len(done[0].Differences)+len(done[1].Differences) > 0 {
			t.Errorf("verified %v, %v", done, err)
		}

		s.wantLoss("requests/2000-03-14.jsonl", func(path string) error { return os.Remove(path + ".gz") }, func(key string) bool {
			return strings.HasPrefix(key, "crawl.") && !strings.HasSuffix(key, "robots") && !strings.HasSuffix(key, "violations") &&
				key != "crawl.halts" && key != "crawl.runs_audited"
		})
		s.wantLoss("queries/2000-03-31.jsonl", func(path string) error {
			data, err := os.ReadFile(path)
			return errors.Join(err, os.WriteFile(path, []byte(strings.TrimSuffix(string(data), "}\n")), 0o600))
		}, func(key string) bool { return key == "queries" })
	})
}
