package crawl

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"freshet/crawl/source"
	"freshet/internal/config"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/store/storetest"
)

const shareURL = "smb://files/team/"

// share is a directory to add as a folder.
type share string

func newShare(tb testing.TB, names ...string) share {
	s := share(filepath.Join(tb.TempDir(), "share"))
	for _, name := range names {
		s.write(name, prose(name))
	}
	return s
}

func (s share) path(name string) string { return filepath.Join(string(s), name) }

// write gives every file the same date, as a copy that keeps dates might.
func (s share) write(name, content string) {
	must(0, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	must(0, os.WriteFile(s.path(name), []byte(content), 0o600))
	must(0, os.Chtimes(s.path(name), time.Time{}, time.Date(1999, 5, 6, 7, 0, 0, 0, time.UTC)))
}

func (s share) move(from, to string) { must(0, os.Rename(s.path(from), s.path(to))) }

func (r *rig) addShare(s share) { r.addWith(source.Config{URL: shareURL, Folder: string(s)}) }

func (r *rig) wantRun(want string) Summary {
	r.t.Helper()
	summary := r.run()
	if got := strings.TrimPrefix(summary.String(), "0 requests"); got != want {
		r.t.Errorf("the run gives %q, want %q", got, want)
	}
	return summary
}

func (r *rig) pageAt(url string) (p page.Page) {
	r.view(func(tx *store.Tx) (err error) {
		p, _, err = tx.Page(url)
		return err
	})
	return p
}

func (r *rig) wantReason(url, part string) {
	r.t.Helper()
	if found := must(r.crawler.Status.Inspect(url, 0)); !strings.Contains(fmt.Sprint(found.Reason, found.Notes), part) {
		r.t.Errorf("%s: %s %v; want %q in that", url, found.Reason, found.Notes, part)
	}
}

func TestAFolderIsKeptInStep(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := newShare(t, "a.txt", "b.md", "old/c.txt", "gone/d.txt", "100% ü#1.txt", "logo.png", "~$lock.docx", ".git/e.txt", "$RECYCLE.BIN/f.txt")
		r.addShare(s)
		r.wantRun(", 5 files read: 5 pages added, 0 changed, 0 removed")
		r.restart()
		r.wantRun(": 0 pages added, 0 changed, 0 removed")
		if p := r.pageAt(shareURL + "a.txt"); !p.Limited || p.Published.Format(time.DateOnly) != "1999-05-06" {
			t.Errorf("limited: %v, published: %s", p.Limited, p.Published)
		}

		s.write("a.txt", strings.ToUpper(prose("a.txt"))) // of the same size and date
		s.write("b.md", prose("b.md"))
		s.write("new.txt", prose("new"))
		s.move("old", "archive")
		must(0, os.Remove(s.path("gone/d.txt")))
		r.wantRun(", 4 files read: 2 pages added, 1 changed, 2 removed")
		r.wantStored(shareURL+"a.txt", shareURL+"b.md", shareURL+"archive/c.txt", shareURL+"new.txt", shareURL+"100%25%20%C3%BC%231.txt")
		r.wantReason(shareURL+"gone/d.txt", "no longer in its folder")
		r.wantReason(shareURL+"logo.png", "no document")

		time.Sleep(25 * time.Hour)
		r.wantRun(": 0 pages added, 0 changed, 0 removed")
		if seen := r.listing(shareURL + "b.md").Seen; !seen.Equal(time.Now()) {
			t.Errorf("an unchanged file was last seen at %s", seen)
		}

		r.addWith(source.Config{URL: "smb://files/team", Exclude: []string{"/team/archive/"}, Edit: source.Edit{Reset: true}})
		r.wantRemoved(shareURL+"archive/c.txt", page.Dropped)
		if dropped := must(r.crawler.Sources.Drop(string(s))); dropped.Pages != 4 {
			t.Errorf("dropped %+v", dropped)
		}
		r.addShare(s)
		r.wantRun(", 5 files read: 5 pages added, 0 changed, 0 removed")
	})
}

func TestNothingLeadsOutOfAFolder(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s, outside := newShare(t, "a.txt"), newShare(t, "secret.txt")
		must(0, os.Symlink(string(outside), s.path("dir")))
		must(0, os.Symlink(outside.path("secret.txt"), s.path("link.txt")))
		must(0, os.Symlink(".", s.path("loop")))
		must(0, syscall.Mkfifo(s.path("pipe.txt"), 0o600))
		site := r.site("intranet.test")
		s.write("b.html", document("", prose("b"), site.page("/linked"), "c.html"))
		r.addWith(source.Config{URL: "https://intranet.test/files", Folder: string(s)})
		r.run()
		r.wantStored("https://intranet.test/files/a.txt", "https://intranet.test/files/b.html")
		if hits := r.seen(""); len(hits) > 0 {
			t.Errorf("it asked for %s", hits[0].url)
		}

		front := site.page("/", site.page("/files/a.txt"), site.page("/files/other.html"))
		r.addWith(source.Config{URL: strings.Replace(front, "http:", "https:", 1)}, source.Config{URL: front})
		r.run()
		if hits := r.seen("https://intranet.test/files/"); len(hits) > 0 {
			t.Errorf("a site around the folder asked for %s", hits[0].url)
		}
	})
}

func TestAnUnmountedShareEmptiesNothing(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := newShare(t, "a.txt", "hr/b.txt", "hr/deep/c.txt")
		r.addShare(s)
		r.run()
		away := func(dir, problem string, mountPoint bool) {
			t.Helper()
			must(0, os.Rename(s.path(dir), string(s)+".away"))
			if mountPoint {
				s.write(dir+"/NOT_MOUNTED", "")
			}
			for range 2 {
				wantProblem(t, r.wantRun(": 0 pages added, 0 changed, 0 removed").Problems, problem)
			}
			if failing := must(r.crawler.Status.Failing()); len(failing) != 1 || strings.Contains(failing[0].Cause, string(s)) {
				t.Errorf("failing: %v", failing)
			}
			must(0, os.RemoveAll(s.path(dir)))
			must(0, os.Rename(string(s)+".away", s.path(dir)))
			if problems := r.wantRun(": 0 pages added, 0 changed, 0 removed").Problems; len(problems) > 0 {
				t.Errorf("once it is back: %q", problems)
			}
		}
		away(".", "it is missing", false)
		away(".", "not mounted", true)
		away("hr", shareURL+"hr/ cannot be read", true)

		s.move("hr", "../elsewhere")
		must(0, os.Mkdir(s.path("hr"), 0o700))
		refresh := func(force bool) Refreshed {
			return must(r.crawler.Scheduler.Refresh(t.Context(), shareURL, RefreshOptions{Force: force, Progress: func(string) {}}))
		}
		if held, forced := refresh(false), refresh(true); held.Err() == nil || held.Removed != 0 || forced.Err() != nil || forced.Removed != 2 {
			t.Errorf("refreshed %+v, and by force %+v", held, forced)
		}
	})
}

func TestWhatMayNotBeReadKeepsItsPages(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may read everything")
	}
	simulate(t, func(t *testing.T, r *rig) {
		s := newShare(t, "a.txt", "hr/b.txt")
		r.addShare(s)
		r.run()
		for _, name := range []string{"a.txt", "hr"} {
			must(0, os.Chmod(s.path(name), 0))
			wantProblem(t, r.run().Problems, shareURL+name, "may not read it")
			r.wantStored(shareURL+"a.txt", shareURL+"hr/b.txt")
			must(0, os.Chmod(s.path(name), 0o700))
		}
		if problems := r.run().Problems; len(problems) > 0 {
			t.Errorf("once it may: %q", problems)
		}
	})
}

func TestABadFileCostsItselfAlone(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := newShare(t, "a.txt", "film.pptx")
		word := string(must(os.ReadFile("extract/testdata/office/text.docx")))
		s.write("b.docx", word)
		must(0, os.Truncate(s.path("film.pptx"), 1<<30))
		r.addShare(s)
		r.run()
		s.write("b.docx", word[:1000])
		wantProblem(t, r.run().Problems, "b.docx", "damaged")
		r.wantRun(": 0 pages added, 0 changed, 0 removed")
		r.wantStored(shareURL+"a.txt", shareURL+"film.pptx")
		r.wantReason(shareURL+"b.docx", "damaged")
		r.wantReason(shareURL+"film.pptx", "only by its name: the file is larger than 64 MiB")
	})
}

func TestAFolderInAFolderKeepsItsOwnAudience(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := newShare(t, "hr/b.txt")
		r.addShare(s)
		r.run()
		r.addWith(source.Config{URL: "file:///hr/", Folder: s.path("hr"), Allow: []string{"hr"}})
		r.wantRemoved(shareURL+"hr/b.txt", page.Dropped)
		r.run()
		r.wantStored("file:///hr/b.txt")

		s.move("hr", "People")
		s.write("new/c.txt", prose("c"))
		r.run()
		r.wantStored("file:///hr/b.txt", shareURL+"new/c.txt")
		if _, err := r.crawler.Sources.Drop("file:///hr/"); err == nil || !strings.Contains(err.Error(), "would take its files") {
			t.Errorf("drop: %v", err)
		}
	})
}

func TestWhatCannotBeAFolder(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := newShare(t, "a.txt")
		r.addWith(source.Config{URL: "https://a.test/docs/index.html"}, source.Config{URL: "https://b.test/", Folder: string(s)})
		for want, c := range map[string]source.Config{
			"nothing is fetched":     {URL: shareURL},
			"no such file":           {URL: shareURL, Folder: s.path("typo")},
			"is no folder":           {URL: shareURL, Folder: s.path("a.txt")},
			"--own is for sites":     {URL: "https://b.test/", Own: true},
			"is already the source":  {URL: shareURL, Folder: string(s), Allow: []string{"hr"}},
			"is crawled at":          {URL: "https://a.test/docs/", Folder: string(s)},
			"is read from a folder":  {URL: "https://b.test/index.html"},
			"can have no query":      {URL: "https://c.test/?a", Folder: string(s)},
			"named by its full path": {URL: shareURL, Folder: "."},
		} {
			if _, err := r.crawler.Sources.Add(t.Context(), []source.Config{c}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%+v: %v; want %q", c, err, want)
			}
		}
	})
}

func TestTikaFillsInTextsAndItsOutageLosesNone(t *testing.T) {
	var down atomic.Bool
	tika := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			fmt.Fprintf(w, `{"X-TIKA:content": "<p>%s</p>"}`, strings.TrimPrefix(string(body), `{\rtf1 `))
		}
	}))
	t.Cleanup(tika.Close)
	simulate(t, func(t *testing.T, r *rig) {
		s, site := newShare(t), r.site("a.test")
		write := func(name, text string) string {
			s.write(name, `{\rtf1 `+text)
			return site.serve("/"+name, "application/rtf", `{\rtf1 `+text)
		}
		wantTexts := func(url, want, ofFile string) {
			t.Helper()
			if ofSite, got := r.pageAt(url).Text, r.pageAt(shareURL+filepath.Base(url)).Text; ofSite != want || got != ofFile+want {
				t.Errorf("%s has %q on the site and %q in the folder, want %q", url, ofSite, got, want)
			}
		}
		a := write("a.rtf", "otters")
		s.write("b.rtf", `{\rtf1 beavers`)
		r.addShare(s)
		r.add(site.page("/", a))
		r.run()
		wantTexts(a, "a.rtf", "team / ")
		r.wantReason(a, "tika.url names none")

		r.opts.Config.Tika.URL = tika.URL
		r.restart()
		r.run()
		wantTexts(a, "otters", "")

		down.Store(true)
		write("a.rtf", "otters and voles")
		fresh := write("new.rtf", "herons")
		site.page("/", a, fresh)
		s.move("b.rtf", "c.rtf")
		wantProblem(t, r.runAll().Problems, "wait for their text", "503")
		wantTexts(a, "otters", "")
		wantTexts(fresh, "new.rtf", "team / ")
		if p := r.pageAt(shareURL + "c.rtf"); p.Text != "beavers" || p.Title != "c.rtf" {
			t.Errorf("the renamed file is %+v", p.Content)
		}

		down.Store(false)
		r.live(20 * time.Minute)
		wantTexts(a, "otters and voles", "")
		wantTexts(fresh, "herons", "")
	})
}

// BenchmarkUnchangedFolder times a run over 100,000 files in 1,000 directories, none of which has changed.
func BenchmarkUnchangedFolder(b *testing.B) {
	s := newShare(b)
	for i := range 100_000 {
		s.write(fmt.Sprintf("department %d/project %d/minutes %d.txt", i/2000, i/100, i), fmt.Sprint("Minutes of meeting ", i))
	}
	opts := Options{Config: config.Default()}
	opts.Store, opts.Journal = storetest.Open(b, b.TempDir())
	crawler := must(New(opts))
	defer crawler.Close()
	must(crawler.Sources.Add(b.Context(), []source.Config{{URL: shareURL, Folder: string(s)}}))
	began := time.Now()
	b.Log(must(crawler.Scheduler.Run(b.Context(), RunOptions{})), "in", time.Since(began))
	for b.Loop() {
		if summary := must(crawler.Scheduler.Run(b.Context(), RunOptions{})); summary.Files > 0 {
			b.Fatal(summary)
		}
	}
}
