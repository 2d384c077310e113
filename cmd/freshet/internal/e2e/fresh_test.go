package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/crawl"
)

type controlWord struct {
	Word, Verdict                         string
	Published, Found, Indexed, Searchable time.Time
}

// controlWords returns what /fresh.json says of the nightly and the fast word.
func (d *daemon) controlWords() (nightly, fast []controlWord) {
	d.t.Helper()
	_, body := d.get("/fresh.json")
	words := decode[struct{ Nightly, Fast []controlWord }](d.t, body)
	return words.Nightly, words.Fast
}

var shownWord = regexp.MustCompile(`id="control-word"[^>]*>([a-z]+)<`)

func (in *install) inspect(address string) crawl.Inspection {
	in.t.Helper()
	return decode[crawl.Inspection](in.t, in.do("inspect", "--json", address))
}

const watchful = `
[schedule]
crawl = "@every 2s"
build = "@every 24h"
word = "@every 24h"
probe = "@every 1s"`

func TestControlWordsAreFoundAndStayOutOfEverythingElse(t *testing.T) {
	t.Parallel()
	in, s := newInstall(t, watchful), newSite(t)
	otters := s.page("/otters", "Otters", "River otters.")
	d := in.start("--own", s.url)
	in.do("add", "--own", d.url+"/fresh") // the operator's sources lead to our own pages too
	in.do("crawl", "--for", "5s")
	in.do("build")
	eventually(t, "both words", func() bool {
		nightly, fast := d.controlWords()
		return nightly[0].Verdict == "kept" && fast[0].Verdict == "kept"
	})
	if queries := *in.status().QueriesSinceStart; queries != 0 {
		t.Errorf("the probe's searches count as %d visitors' queries", queries)
	}

	nightly, fast := d.controlWords()
	for route, w := range map[string]controlWord{"/fresh": nightly[0], "/fresh/fast": fast[0]} {
		_, page := d.get(route)
		if shown := shownWord.FindStringSubmatch(page); shown == nil || shown[1] != w.Word {
			t.Errorf("%s shows %q, want %s", route, shown, w.Word)
		}
		if !slices.IsSortedFunc([]time.Time{w.Published, w.Found, w.Indexed, w.Searchable}, time.Time.Compare) {
			t.Errorf("steps out of order: %+v", w)
		}
		if hits := d.search(w.Word).urls(); !slices.Equal(hits, []string{d.url + route}) {
			t.Errorf("the word of %s finds %v", route, hits)
		}
	}
	for _, query := range []string{"midnight", "inurl:fresh", "site:freshet.invalid"} {
		in.wantHits(query)
	}
	in.do("drop", d.url+"/fresh")
	if status := in.status(); status.Pages != 2 || status.StoredPages != 2 || status.Sources != 1 || strings.Contains(in.do("sources"), "invalid") {
		t.Errorf("the built-in source shows in %+v", status)
	}
	mentions(t, in.exits(1, "remove", d.url+"/fresh", "--reason", "legal", "--note", "x").stderr, "cannot be removed")

	d.kill()
	in.wantHits(nightly[0].Word, d.url+"/fresh")
	if r := in.exits(0, "crawl", "--all"); strings.Contains(r.stdout+r.stderr, "invalid") {
		t.Errorf("a crawl without the daemon says %+v", r)
	}
	d = in.start() // on another port
	if again, _ := d.controlWords(); len(again) != 1 || again[0] != nightly[0] {
		t.Errorf("before the restart %+v, after it %+v", nightly, again)
	}
	in.wantHits(nightly[0].Word, d.url+"/fresh")
	in.wantHits("otters", otters)
}

func TestWordsChangeAndAreFoundUnderAPublicAddressThatIsNotHere(t *testing.T) {
	t.Parallel()
	in := newInstall(t, `public_url = "http://search.invalid/find"`, `[schedule]`,
		`word = "@every 12s"`, `fast_word = "@every 5s"`, `crawl = "@every 2s"`, `build = "@every 4s"`, `probe = "@every 1s"`,
		`[web]`, `rate_limit = 0.0001`)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	d := in.launch("run", "--listen", free.Addr().String())
	d.url = "http://" + free.Addr().String() + "/find"
	for status := 0; status != http.StatusTooManyRequests; { // a visitor at the probe's own address uses up the allowance
		status, _ = d.get("/api/v1/search?q=a")
	}
	var nightly, fast []controlWord
	eventually(t, "a later word on each path", func() bool {
		nightly, fast = d.controlWords()
		kept := func(w controlWord) bool { return w.Verdict == "kept" }
		return len(nightly) > 1 && kept(nightly[0]) && slices.ContainsFunc(fast[:len(fast)-1], kept)
	})
	d.stop()
	in.wantHits(nightly[1].Word) // it is on the page, but was not indexed with it
	if found := in.inspect("search.invalid/find/fresh"); found.State != "searchable" || found.URL != "http://search.invalid/find/fresh" {
		t.Errorf("the control page is %+v", found)
	}
}

func TestInspectionFollowsAPageThroughBuildRollbackAndRemoval(t *testing.T) {
	t.Parallel()
	in, s := newInstall(t, quiet), newSite(t)
	want := func(address, state string) {
		t.Helper()
		if found := in.inspect(address); string(found.State) != state {
			t.Errorf("%s is %s (%s), want %s", address, found.State, found.Reason, state)
		}
	}
	first := s.page("/first", "First", "Herons.")
	want(first, "unknown")
	in.do("add", "--own", s.url)
	want(s.url, "waiting")
	in.do("crawl")
	in.do("build")
	second := s.page("/second", "Second", "Beavers.")
	in.do("crawl", "--all")
	want(second, "waiting")
	in.do("build")
	want(second+"?utm_source=mail#top", "searchable")
	in.do("rollback")

	d := in.start()
	want(second, "waiting")
	mentions(t, in.do("inspect", first), "searchable", "Indexed", "Next visit")
	in.do("remove", first, "--reason", "legal", "--note", "ruling 17")
	for _, route := range []string{"/inspect", "/api/v1/inspect"} {
		_, body := d.get(route + "?url=" + url.QueryEscape(first))
		if mentions(t, body, "removed"); strings.Contains(body, "ruling") || strings.Contains(body, "Herons") {
			t.Errorf("%s reveals too much: %s", route, body)
		}
	}
	in.exits(2, "inspect", "ftp://example.org/")
}

func TestAFullOverlayIsBuiltEarlyButOnlyOnceAnHour(t *testing.T) {
	t.Parallel()
	in, s := newInstall(t, quiet, `[fast_path]`, `max_overlay = 5`), newSite(t)
	in.do("add", "--own", "--trusted", s.url)
	in.do("crawl")
	in.do("build")
	publish := func(word string) (urls []string) {
		for i := range 8 {
			urls = append(urls, s.page(fmt.Sprintf("/%s%d", word, i), fmt.Sprintf("Page %d of %s", i, word), word))
		}
		in.do("crawl", "--all")
		return urls
	}
	publish("heron")
	d := in.start()
	d.awaitHits("heron", 8)
	eventually(t, "the build to end", func() bool { return !in.status().Building })

	version, beavers := *in.status().Version, publish("beaver")
	d.stop()
	d = in.start()
	shown := d.search("beaver").urls()
	if len(shown) == 0 || len(shown) > 5 {
		t.Fatalf("the overlay shows %d of the pages", len(shown))
	}
	in.do("remove", shown[0], "--reason", "owner", "--note", "asked") // a removal passes a full overlay
	in.wantHits("beaver", shown[1:]...)
	waiting := slices.DeleteFunc(beavers, func(u string) bool { return slices.Contains(shown, u) })
	if found, now := in.inspect(waiting[0]), in.status(); found.State != "waiting" || *now.Version != version || now.Building {
		t.Errorf("within the hour: %+v, %+v", found, now)
	}
}
