package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

const indexNowKey = "Not-only-hex-1234"

func (d *daemon) ping(page, key string, more ...string) int {
	status, _ := exchange(http.MethodGet, d.url+"/indexnow?url="+url.QueryEscape(page)+"&key="+key+strings.Join(more, ""), "")
	return status
}

func (d *daemon) submit(host, key string, pages ...string) int {
	body, _ := json.Marshal(map[string]any{"host": strings.TrimPrefix(host, "http://"), "key": key, "urlList": pages})
	status, _ := exchange(http.MethodPost, d.url+"/indexnow", "\ufeff"+string(body), "Content-Type", "application/json; charset=utf-8")
	return status
}

func TestIndexNow(t *testing.T) {
	t.Parallel()
	s, stranger, in := newSite(t), newSite(t), newInstall(t, quiet)
	old := s.page("/old", "Old", "A coot.")
	in.releaseSite(s)
	waiting := s.page("/waiting", "Waiting", "A teal.")
	in.do("crawl", "--all")
	d := in.start()
	s.serve("/"+indexNowKey+".txt", "text/plain", "\ufeff"+indexNowKey+"\r\n")
	s.serve("/echoed-key.txt", "text/html", "<p>There is no echoed-key here.")
	inFolder := "&keyLocation=" + s.serve("/blog/key.txt", "text/plain", "folder-key")
	stranger.serve("/"+indexNowKey+".txt", "text/plain", indexNowKey)

	refused := s.page("/refused", "Refused", "A cuckoo.")
	malformed, _ := exchange(http.MethodPost, d.url+"/indexnow", "{")
	for what, status := range map[string][2]int{
		"no key":                 {d.ping(refused, ""), 400},
		"no URL":                 {d.submit(s.url, indexNowKey), 400},
		"a relative URL":         {d.ping("/refused", indexNowKey), 400},
		"no JSON":                {malformed, 400},
		"too many URLs":          {d.submit(s.url, indexNowKey, strings.Fields(strings.Repeat(refused+" ", 10_001))...), 400},
		"no key file":            {d.ping(refused, "missing-key"), 403},
		"a page that echoes":     {d.ping(refused, "echoed-key"), 403},
		"a short key":            {d.ping(refused, "short"), 422},
		"another host's URL":     {d.submit(s.url, indexNowKey, refused, stranger.url+"/"), 422},
		"another host named":     {d.submit(stranger.url, indexNowKey, refused), 422},
		"a key file elsewhere":   {d.ping(refused, indexNowKey, "&keyLocation="+stranger.url+"/"+indexNowKey+".txt"), 422},
		"outside the key's part": {d.ping(s.url+"/blog/../refused", "folder-key", inFolder), 422},
		"a site not crawled":     {d.ping(stranger.url+"/", indexNowKey), 422},
	} {
		wantStatus(t, what, status[0], status[1])
	}

	wantStatus(t, "GET", d.ping(s.page("/blog/new", "New", "A snipe."), "folder-key", inFolder), http.StatusOK)
	d.awaitHits("snipe", 1)
	s.fail("/old", http.StatusGone)
	wantStatus(t, "POST", d.submit(s.url, indexNowKey, old, waiting, s.page("/newer", "Newer", "A curlew.")), http.StatusOK)
	d.awaitHits("curlew OR teal", 2)
	d.awaitHits("coot", 0)

	limited := 0
	for i := range 300 {
		if d.ping(refused, fmt.Sprint("guessed-key-", i)) == http.StatusTooManyRequests {
			limited++
		}
	}
	for range 10 {
		wantStatus(t, "the owner, during a flood of wrong keys", d.ping(waiting, indexNowKey), http.StatusOK)
	}
	if limited < 250 || s.count("/refused")+len(stranger.seen()) > 0 {
		t.Errorf("%d of 300 guesses were limited; refused submissions caused %d and %d requests", limited, s.count("/refused"), len(stranger.seen()))
	}
}

func TestIndexNowPendingKeySurvivesAKill(t *testing.T) {
	t.Parallel()
	s, in := newSite(t), newInstall(t, quiet)
	s.page("/old", "Old", "A coot.")
	in.releaseSite(s)
	d := in.start()
	s.fail("/"+indexNowKey+".txt", http.StatusInternalServerError)
	wantStatus(t, "a key that cannot be checked", d.ping(s.page("/new", "New", "A snipe."), indexNowKey), http.StatusAccepted)
	d.kill()
	s.serve("/"+indexNowKey+".txt", "text/plain", indexNowKey)
	in.start().awaitHits("snipe", 1)
}

func TestOpenSubmissionsWaitForApproval(t *testing.T) {
	t.Parallel()
	s, liar, in := newSite(t), newSite(t), newInstall(t, "[indexnow]", "open = true", quiet)
	d := in.start()
	s.serve("/"+indexNowKey+".txt", "text/plain", indexNowKey)
	s.page("/", "Front", "It links to nothing.")
	wantStatus(t, "a new site", d.ping(s.page("/post", "Post", "A snipe."), indexNowKey), http.StatusAccepted)
	wantStatus(t, "a site without the key", d.ping(liar.url+"/post", indexNowKey), http.StatusAccepted)
	mentions(t, in.do("submissions"), s.url+"/post", liar.url)
	if len(s.seen())+len(liar.seen()) > 0 {
		t.Error("a site was contacted before its approval")
	}
	mentions(t, in.exits(1, "submissions", "approve", liar.url).stderr, "no valid key", "404")
	mentions(t, in.do("submissions", "reject", liar.url), "1 site")
	in.do("submissions", "approve", s.url)
	eventually(t, "the submitted page", func() bool { return strings.Contains(in.do("export"), "snipe") })
	if left, sources := in.do("submissions"), in.do("sources"); left != "" || strings.Contains(sources, liar.url) {
		t.Errorf("still waiting: %s\nsources: %s", left, sources)
	}
}

func TestIndexNowTakesAFeedOnlySitesPostWhileAStrangerGuessesKeys(t *testing.T) {
	t.Parallel()
	blog, in := newTowpath(t), newInstall(t, quiet, `trusted_proxies = ["127.0.0.1"]`)
	blog.serve("/"+indexNowKey+".txt", "text/plain", indexNowKey)
	d := in.start("--own", blog.feed)
	d.awaitHits("otter", 1)
	post := blog.page("/posts/new", "New", "A snipe.")
	for i := range 12 {
		exchange(http.MethodGet, fmt.Sprint(d.url, "/indexnow?url=", post, "&key=guessed-key-", i), "", "X-Forwarded-For", "192.0.2.1")
	}
	wantStatus(t, "the owner's first submission", d.ping(post, indexNowKey), http.StatusOK)
	d.awaitHits("snipe", 1)
}
