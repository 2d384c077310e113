package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"freshet/cmd/freshet/internal/demo"
	"freshet/web"
)

func TestOneCommandLeadsFromAURLToASearchPage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.serve("/robots.txt", "text/plain", "User-agent: *\nDisallow: /private")
	s.page("/private", "Secret holts", "Where the otters sleep.")
	for i := range 12 {
		s.page(fmt.Sprint("/otters/", i), fmt.Sprint("Sighting ", i), "Two otters played by the weir.")
	}
	in := newInstall(t, "[schedule]", `probe = "@every 24h"`, "[web]", "rate_limit = 0")
	d := in.start("--own", strings.TrimPrefix(s.url, "http://"), "--contact", "operator@example.org")
	d.awaitHits("otters", 12)

	_, first := d.get("/search?q=otters")
	mentions(t, first, "Sighting", "<mark>otters</mark> played by the weir", `rel="next"`)
	if status, _ := d.get("/healthz"); status != http.StatusOK {
		t.Errorf("/healthz: %d", status)
	}
	_, body := d.get("/status.json")
	if status := decode[web.Status](t, body); status.Pages != 13 || *status.Version != d.search("otters").Version || *status.QueriesSinceStart == 0 {
		t.Errorf("/status.json: %s", body)
	}
	for _, r := range s.seen() {
		mentions(t, r.UserAgent(), "FreshetBot/", d.url+"/bot", "operator@example.org")
		if r.URL.Path == "/private" {
			t.Error("the crawler asked for a page that robots.txt forbids")
		}
	}

	eventually(t, "/fresh to know the version", func() bool {
		_, fresh := d.get("/fresh.json")
		return strings.Contains(fresh, `"version":"`+*in.status().Version)
	})
	mentions(t, d.output(), "released version=")

	eventually(t, "the first run to end", func() bool { return !in.status().Crawling })
	d.stop()
	if err := syscall.Kill(-d.cmd.Process.Pid, 0); err == nil {
		t.Error("a child process outlived Ctrl-C")
	}
	requests := len(s.seen())
	d = in.start()
	if got := d.search("otters"); got.Total != 12 {
		t.Errorf("after a restart: %+v", got)
	}
	in.do("crawl")
	if again := s.seen()[requests:]; len(again) > 0 {
		t.Errorf("a restart made %d requests, the first for %s", len(again), again[0].URL)
	}
}

func TestTheCommandsWorkTheSameWithTheDaemonUpOrDown(t *testing.T) {
	t.Parallel()
	for _, up := range []bool{false, true} {
		s := newSite(t)
		otter := s.page("/otter", "Otter", "It eats eels.")
		in := newInstall(t)
		// Deeper than a socket's address may be.
		in.dir = filepath.Join(in.dir, strings.Repeat("deep/", 30))
		in.configure(quiet)
		if up {
			in.start()
		}
		in.wantHits("eels")
		in.do("add", "--own", s.url)
		mentions(t, in.do("sources"), s.url)
		in.do("crawl")
		in.do("build")
		in.wantHits("eels", otter)

		heron := s.page("/heron", "Heron", "It eats eels too.")
		in.do("crawl", "--all")
		in.do("build")
		in.wantHits("eels", otter, heron)
		newer := in.status()
		in.do("rollback")
		in.wantHits("eels", otter)
		if older := in.status(); *older.Version != *newer.Standby || (older.Started != nil) != up {
			t.Errorf("daemon up %t: after a rollback, %+v", up, older)
		}
		queries := writeFile(t, filepath.Join(t.TempDir(), "queries"), "\ufeffzebra\r\n\r\neels\r\n")
		mentions(t, in.do("search", "--batch", queries), "3 Q0 "+otter+" 1 ")
	}
}

func TestZeroPagesIsANormalState(t *testing.T) {
	t.Parallel()
	in := newInstall(t, quiet)
	d := in.start()
	if status, _ := d.get("/"); status != http.StatusOK || d.search("otter").Hits == nil {
		t.Errorf("before a version: status %d", status)
	}
	if status, _ := d.get("/healthz"); status != http.StatusServiceUnavailable {
		t.Errorf("/healthz before a version: %d", status)
	}
	in.do("crawl")
	in.do("build")
	if got := d.search("otter"); got.Version == "" || got.Total != 0 {
		t.Errorf("an empty version answers %+v", got)
	}
}

func TestTheDemoNeedsNothing(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	temp := t.TempDir()
	in.env = []string{"TMPDIR=" + temp}
	d := in.launch("demo", "--listen", "127.0.0.1:0")
	d.awaitHits("watercress", 1)
	eventually(t, "a new post", func() bool { return d.search(`intitle:"note 4"`).Total == 1 })
	for query, want := range map[string]int{"lednacek": 1, "+aspen +lodge": 1, "unfinished": 0, "+closes +folder": 0, "sorry": 0} {
		if got := d.search(query); got.Total != want {
			t.Errorf("%s: %+v, want %d hits", query, got, want)
		}
	}
	for _, stop := range demo.Tour {
		if status, _ := d.get(stop.Path); status != http.StatusOK {
			t.Errorf("%s: status %d", stop.Path, status)
		}
	}
	d.stop()
	if left, _ := filepath.Glob(filepath.Join(temp, "*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
