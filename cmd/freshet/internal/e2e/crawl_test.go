package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestSourcesAreAddedCrawledListedAndDropped(t *testing.T) {
	t.Parallel()
	in, s, proxy := newInstall(t), newSite(t), newSite(t)
	in.env = []string{"HTTP_PROXY=" + proxy.url}
	s.page("/otters", "Otters", "River otters.")
	s.page("/drafts/one", "Draft", "Not yet.")
	list := writeFile(t, filepath.Join(t.TempDir(), "list.txt"), "\ufeff# ours\r\n"+strings.TrimPrefix(s.url, "http://")+"\r\nftp://localhost/x\r\n")

	added := in.exits(0, "add", "--own", "--exclude", "/drafts/", "--from", list)
	mentions(t, added.stdout, "Added "+s.url+"/")
	mentions(t, added.stderr, "line 3", "ftp://localhost/x")
	if len(s.seen()) > 0 {
		t.Error("add made a request")
	}
	mentions(t, in.do("crawl"), "3 requests", "2 pages added")
	mentions(t, in.do("crawl"), "0 requests")
	mentions(t, in.do("sources"), s.url+"/", "site, 2 pages", "own", "exclude /drafts/")
	mentions(t, in.do("drop", s.url), "2 pages")
	mentions(t, in.exits(1, "drop", s.url).stderr, "not a source")
	if got := in.do("export") + in.do("sources"); got != "" || len(proxy.seen()) > 0 {
		t.Errorf("left over: %q; %d requests through the proxy", got, len(proxy.seen()))
	}
}

func TestWrongUseOfTheCrawlCommands(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	for _, args := range [][]string{{"add"}, {"add", "mailto:a@localhost"}, {"crawl", "--for", "0s"}, {"resume"}, {"drop"}} {
		in.exits(2, args...)
	}
	mentions(t, in.exits(1, "add", "--from", filepath.Join(in.dir, "none.txt")).stderr, "none.txt")
	mentions(t, in.do("crawl")+in.do("audit"), "0 requests", "0 violations")
}

func TestAPauseOutlivesAKilledCrawl(t *testing.T) {
	t.Parallel()
	in, s := newInstall(t), newSite(t)
	s.serve("/robots.txt", "text/plain", "User-agent: *\nCrawl-delay: 2")
	arrivals := make(chan time.Time, 2)
	s.handle("/", func(_ http.ResponseWriter, r *http.Request) {
		if arrivals <- time.Now(); len(s.seen()) == 2 {
			<-r.Context().Done()
		}
	})
	in.do("add", s.url)
	crawl := in.command(t.Context(), "crawl")
	if err := crawl.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the request for the front page", func() bool { return len(arrivals) == 1 })
	killed := time.Now()
	_, _, _ = <-arrivals, crawl.Process.Kill(), crawl.Wait()

	mentions(t, in.do("audit"), "2 requests checked, 0 violations")
	in.do("crawl")
	if len(arrivals) != 1 || (<-arrivals).Sub(killed) < 2*time.Second {
		t.Error("the page was not asked for again, or too soon")
	}
}

func TestTooManyRequestsIsReportedAndHoldsForTheNextCommand(t *testing.T) {
	t.Parallel()
	in, s := newInstall(t), newSite(t)
	s.handle("/robots.txt", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	in.do("add", "--own", s.url)
	mentions(t, in.exits(0, "crawl").stderr, s.url, "429")
	mentions(t, in.exits(0, "crawl", "--all").stderr, s.url+" is paused until", "429")
	if n := len(s.seen()); n != 1 {
		t.Errorf("%d requests", n)
	}
}

func TestAViolationInTheJournalHaltsUntilResumed(t *testing.T) {
	t.Parallel()
	in, s := newInstall(t), newSite(t)
	s.serve("/robots.txt", "text/plain", "User-agent: *\nDisallow: /secret")
	s.page("/public", "Public", "For all.")
	in.do("add", "--own", s.url)
	in.do("crawl")
	days, _ := filepath.Glob(filepath.Join(in.dir, "journal", "requests", "*.jsonl"))
	for _, day := range days {
		lines, err := os.ReadFile(day)
		if err != nil {
			t.Fatal(err)
		}
		writeFile(t, day, strings.ReplaceAll(string(lines), "/public", "/secret"))
	}

	mentions(t, in.exits(1, "audit").stdout, "1 violation", s.url+"/secret", "Disallow: /secret")
	mentions(t, in.exits(1, "crawl", "--all").stderr, "halted", "freshet resume")
	if status := in.status(); !status.Halted || len(s.seen()) != 3 {
		t.Errorf("%+v after %d requests", status, len(s.seen()))
	}
	in.do("resume", "--note", "a drill")
	in.do("audit")
	mentions(t, in.do("crawl", "--all"), "3 requests")
}
