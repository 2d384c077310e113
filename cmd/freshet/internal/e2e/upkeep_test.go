package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"freshet/internal/cacerts/catest"
	"freshet/internal/i18n"
)

// bulk is a file of pages that take some room, each with the word.
func bulk(t *testing.T, word string, pages, paragraphs int) string {
	var lines strings.Builder
	for i := range pages {
		text := []string{word}
		for j := range paragraphs {
			text = append(text, prose(fmt.Sprint(word, i, j)))
		}
		fmt.Fprintf(&lines, `{"url": "https://example.org/%d", "title": "Page %[1]d", "text": %q}`+"\n", i, strings.Join(text, " "))
	}
	return writeFile(t, filepath.Join(t.TempDir(), "pages.jsonl"), lines.String())
}

func TestCompactGivesBackRoomWithTheDaemonUpOrDown(t *testing.T) {
	t.Parallel()
	in := newInstall(t, quiet)
	large, small := bulk(t, "heron", 100, 100), bulk(t, "egret", 100, 1)
	compact := func() {
		t.Helper()
		in.do("import", large)
		in.do("import", small)
		before := in.do("export")
		sizes := decode[struct{ Before, After int64 }](t, in.do("compact", "--json"))
		if sizes.After > sizes.Before*3/4 || in.do("export") != before {
			t.Errorf("from %d to %d bytes, or the pages have changed", sizes.Before, sizes.After)
		}
	}
	compact()
	in.do("build")
	d := in.start()
	compact()
	in.do("remove", "https://example.org/7", "--reason", "owner", "--note", "asked")
	d.awaitHits("egret", 99)
	d.kill()
	in.do("doctor")
	if total := in.search("egret").Total; total != 99 {
		t.Errorf("%d hits after a kill", total)
	}
}

func TestUnderTheFloorTheDaemonCompactsByItself(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	in.do("import", bulk(t, "heron", 200, 150))
	in.do("import", bulk(t, "egret", 200, 1))
	in.configure(quiet, "[disk]", `min_free = "100PB"`)
	d := in.start()
	eventually(t, "a compaction", func() bool { return strings.Contains(d.output(), "compacted the store") })
	mentions(t, strings.Join(i18n.Strings(in.status().Notices), "\n"), "disk.min_free")
	d.awaitHits("egret", 200)
}

func TestAtItsBudgetItServesAndRemovesButTakesNoNewPage(t *testing.T) {
	t.Parallel()
	in, s := newInstall(t, quiet, "[disk]", `budget = "40MB"`), newSite(t)
	kept := s.page("/kept", "Kept", "A waterbird.")
	s.page("/gone", "Gone", "A waterbird.")
	in.releaseSite(s)
	in.do("build")
	in.do("build")
	ballast := writeFile(t, filepath.Join(in.dir, "ballast"), strings.Repeat(prose("ballast"), 200_000))
	d := in.start()
	eventually(t, "the spare version to go", func() bool {
		versions, _ := filepath.Glob(filepath.Join(in.dir, "versions", "2*"))
		return len(versions) == 2
	})
	mentions(t, strings.Join(i18n.Strings(in.status().Notices), "\n"), "disk.budget")
	mentions(t, in.exits(1, "import", bulk(t, "heron", 1, 1)).stderr, "disk.budget")
	mentions(t, in.exits(1, "doctor").stdout, "disk.budget")

	s.fail("/gone", http.StatusGone)
	s.page("/new", "New", "A waterbird.")
	mentions(t, in.try("crawl", "--all").stderr, "No new pages")
	in.wantHits("waterbird", kept)
	if strings.Contains(in.do("export"), `"title":"New"`) {
		t.Error("a new page was taken")
	}

	if err := os.Remove(ballast); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the crawl to go on by itself", func() bool { return in.status().StoredPages == 3 })
	d.stop()
}

func TestAPrivateAuthorityIsTrustedOnceNamed(t *testing.T) {
	t.Parallel()
	authority, in := catest.New(t), newInstall(t, quiet)
	s := &site{handlers: map[string]http.HandlerFunc{}}
	s.url = authority.Serve(t, s).URL
	post, hub := s.page("/post", "Post", "A kingfisher dived."), s.hub("/hub", 86400)
	feed := s.serve("/feed", "text/xml", atomOf(hubLinks("", hub.url, s.url+"/feed")))
	refused := in.try("check", post)
	mentions(t, refused.stdout+refused.stderr, "unknown authority", "crawl.ca_file")

	in = newInstall(t, quiet, "[crawl]", `ca_file = "intranet.pem"`)
	mentions(t, in.exits(1, "check", post).stderr, "crawl.ca_file", filepath.Join(in.dir, "intranet.pem"))
	writeFile(t, filepath.Join(in.dir, "intranet.pem"), string(authority.Root))
	in.releaseSite(s)
	mentions(t, in.do("check", post), "kingfisher")
	d := in.start("--own", feed)
	d.awaitHits("kingfisher", 1)
	if !hub.await(t, 1).verified {
		t.Error("the subscription was not verified")
	}
	in.do("track", "add", "heron", "--webhook", s.serve("/hook", "text/plain", "thanks"))
	s.page("/later", "Later", "A heron stood.")
	in.do("crawl", "--all")
	in.do("build")
	eventually(t, "a delivery over TLS", func() bool { return strings.Contains(in.do("track", "log"), "delivered") })
	invitation := d.asOwner(200, post, "", "action", "begin")
	s.serve("/freshet-verification.txt", "text/plain", ownerToken.FindString(invitation))
	mentions(t, d.asOwner(200, s.url, ownerKey.FindStringSubmatch(invitation)[1]), "verified")
}

func TestAnArchiveCarriesThePagesToAnotherInstallation(t *testing.T) {
	t.Parallel()
	from, to := newInstall(t), newInstall(t)
	from.do("import", bulk(t, "heron", 20, 2))
	archive := from.do("export", "--format", "warc.gz")
	cut := to.exits(1, "import", writeFile(t, filepath.Join(t.TempDir(), "cut"), archive[:len(archive)-50]))
	mentions(t, cut.stdout+cut.stderr, "19 pages", "record 41", "cut short")
	mentions(t, to.do("import", writeFile(t, filepath.Join(t.TempDir(), "whole"), archive)), "1 new, 0 changed, 19 unchanged")
	if from.do("export") != to.do("export") {
		t.Error("the pages differ")
	}
	from.exits(2, "export", "--format", "arc")
}

func TestIdlersAndFloodsLeaveTheServerAnswering(t *testing.T) {
	t.Parallel()
	in := newInstall(t, quiet, "max_searches = 1", "max_connections = 400")
	in.do("import", bulk(t, "heron", 50, 5))
	in.do("build")
	d := in.start()
	token := "Bearer " + strings.TrimSpace(in.do("admin", "token"))
	stillAnswers := func() {
		t.Helper()
		for _, path := range []string{"/healthz", "/admin"} {
			status, _ := exchange(http.MethodGet, d.url+path, "", "Authorization", token, "Connection", "close")
			wantStatus(t, path, status, http.StatusOK)
		}
	}

	stalls := []string{"", "GET / HTTP/1.1\r\nHo", "POST /indexnow HTTP/1.1\r\nHost: a\r\nContent-Length: 100\r\n\r\n{"}
	for i := range 450 {
		conn, err := net.Dial("tcp", strings.TrimPrefix(d.url, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		fmt.Fprint(conn, stalls[i%len(stalls)])
	}
	stillAnswers()

	for _, path := range []string{"/indexnow", "/hub", "/owners", "/admin/sources/upload", "/admin/sign-in", "/websub/x", "/search"} {
		// The sender may be cut off before it reads the refusal.
		if status, _ := exchange(http.MethodPost, d.url+path, strings.Repeat("x", 17<<20), "Authorization", token,
			"Content-Type", "application/x-www-form-urlencoded"); status != 0 && status/100 != 4 {
			t.Errorf("a huge body at %s: status %d", path, status)
		}
	}

	flood := func(searches int, mayShed bool) {
		var all sync.WaitGroup
		for range searches {
			all.Go(func() {
				response, err := http.Get(d.url + "/search?q=heron+stone+field")
				if err != nil {
					t.Error(err)
					return
				}
				defer response.Body.Close()
				shed := response.StatusCode == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != ""
				if response.StatusCode != http.StatusOK && (!shed || !mayShed) {
					t.Errorf("one of %d searches: %s", searches, response.Status)
				}
			})
		}
		stillAnswers()
		all.Wait()
	}
	flood(350, true)
	flood(24, false)
}
