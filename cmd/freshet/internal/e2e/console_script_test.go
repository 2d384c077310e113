package e2e

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"freshet/crawl"
	"freshet/internal/journal"
)

const statusOK, statusFailed = http.StatusOK, http.StatusUnprocessableEntity

func (o consoleUser) upload(want int, content string) string {
	o.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("file", "list.csv")
	fmt.Fprint(file, content)
	form.Close()
	status, header, answer := o.send(http.MethodPost, "/admin/sources/upload", body.String(), "Content-Type", form.FormDataContentType())
	for status == http.StatusAccepted {
		status, header, answer = o.send(http.MethodGet, header.Get("Location"), "")
	}
	wantStatus(o.t, "upload", status, want)
	return answer
}

func TestAScriptDoesWhatTheCLIDoesAndAllIsJournalled(t *testing.T) {
	t.Parallel()
	s, hook, in := newSite(t), newSite(t), newInstall(t, quiet, lenient)
	otter := s.page("/otter", "Otter", "It eats eels.")
	in.releaseSite(s)
	d := in.start()
	o := in.script(d)

	heron := s.page("/heron", "Heron", "It eats eels too.")
	mentions(t, o.post(statusOK, "/admin/check", "url", heron+"?token=hush"), "passes the page checks", "Heron")
	mentions(t, o.post(statusOK, "/admin/sources/edit", "url", s.url, "own", "true", "exclude", "/a/\r\n/b/", "budget", "50"), "Updated")
	mentions(t, in.do("sources"), "own, exclude /a/ /b/, budget 50")
	o.post(statusOK, "/admin/crawl", "all", "true")
	o.post(statusOK, "/admin/build", "note", "with herons")
	in.wantHits("eels", heron, otter)
	mentions(t, o.get(statusOK, "/admin/versions/live"), `"added":{"items":["`+heron)
	mentions(t, in.do("versions", "standby", "live"), "1 added") // the control pages are new too
	mentions(t, in.signedIn(d).get(statusOK, "/admin/versions/live"), "1 added", heron)

	o.post(statusOK, "/admin/removals/remove", "url", otter, "reason", "owner", "note", "asked for")
	in.wantHits("eels", heron)
	mentions(t, o.get(statusOK, "/admin/removals"), otter, "asked for")
	o.post(statusOK, "/admin/removals/reinstate", "url", otter)
	standby := *in.status().Standby
	o.post(statusOK, "/admin/rollback", "to", standby)
	mentions(t, o.post(statusFailed, "/admin/rollback", "to", standby), "no longer the standby")
	in.wantHits("eels", otter)
	mentions(t, o.post(statusFailed, "/admin/quarantine/accept", "url", otter), "no page is held back")
	mentions(t, o.post(statusOK, "/admin/resume", "note", "a drill"), "not halted")

	mentions(t, o.post(statusFailed, "/admin/alerts/test"), "no alert is sent")

	added := o.post(statusOK, "/admin/trackers/add", "query", "eels", "webhook", hook.url+"/hush", "secret", "hush-hush")
	id := decode[struct{ Result struct{ ID string } }](t, added).Result.ID
	mentions(t, o.post(statusOK, "/admin/trackers/preview", "query", "eels"), otter)
	listed := o.get(statusOK, "/admin/trackers")
	mentions(t, listed, id)
	o.post(statusOK, "/admin/trackers/remove", "id", id)
	mentions(t, o.post(statusOK, "/admin/sources/drop", "url", s.url), "Dropped")
	in.wantHits("eels")
	in.exits(1, "drop", "user:hush@127.0.0.1/feed")

	want := []string{
		"command add done " + s.url + "/", "command crawl done everything", "command build done", "command show admin token done",
		"script check done " + heron + "?…", "script add done " + s.url + "/", "script crawl done everything", "script build done with herons",
		"command issue sign-in link done", "console sign in done",
		"script remove done " + otter, "script reinstate done " + otter, "script rollback done", "script accept failed " + otter,
		"script resume done a drill", "script test alerts failed", "script add webhook done " + hook.url, "script remove tracker done " + id,
		"script drop done " + s.url + "/", "command drop failed",
	}
	if got := o.actions(); !slices.Equal(got, want) {
		t.Errorf("the journal has\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	if files := filesWith(t, filepath.Join(in.dir, "journal", "actions"), "hush"); len(files) > 0 || strings.Contains(added+listed, "hush") {
		t.Errorf("a secret is in %v or in an answer", files)
	}
	d.stop()
	in.do("doctor")
}

func TestTheDemoPrintsALinkThatSignsIn(t *testing.T) {
	t.Parallel()
	d := newInstall(t).launch("demo", "--listen", "127.0.0.1:0")
	link := regexp.MustCompile(`(\S+/admin/sign-in#\S+)\n`)
	eventually(t, "the link", func() bool { return link.MatchString(d.output()) })
	mentions(t, d.stranger().post(statusOK, "/admin/sign-in", "link", link.FindString(d.output())), "Latest actions")
}

func TestTheConsoleExplainsBadInputAndDoesNothing(t *testing.T) {
	t.Parallel()
	in := newInstall(t, quiet)
	o := in.script(in.start())
	file := filepath.Join(in.dir, "freshet.toml")
	for _, c := range []struct {
		says, path string
		fields     []string
	}{
		{"fill this in", "/admin/sources/add", nil},
		{"whole number", "/admin/sources/add", []string{"url", "127.0.0.1:1", "budget", "1.500"}},
		{"true or false", "/admin/sources/add", []string{"url", "127.0.0.1:1", "own", "maybe"}},
		{"choose a file", "/admin/sources/upload", nil},
		{"error", "/admin/check", []string{"url", file}},
		{"error", "/admin/check", []string{"url", "file://" + file}},
		{"30s or 2h", "/admin/crawl", []string{"for", "5"}},
		{"say why", "/admin/build", []string{"force", "true"}},
		{`no field \"prefx\"`, "/admin/removals/reinstate", []string{"url", "127.0.0.1:1", "prefx", "true"}},
		{"legal or owner", "/admin/removals/remove", []string{"url", "127.0.0.1:1", "reason", "spam", "note", "no"}},
		{"either this or", "/admin/submissions/reject", nil},
	} {
		mentions(t, o.post(http.StatusBadRequest, c.path, c.fields...), c.says)
	}
	mentions(t, o.upload(http.StatusBadRequest, "%PDF-1.7"), "list.csv", "not a plain text file")
	if got := o.actions(); len(got) != 1 {
		t.Errorf("something was done: %q", got)
	}
}

func TestThousandsOfSourcesAreUploadedFilteredAndPaged(t *testing.T) {
	t.Parallel()
	s, in := newSite(t), newInstall(t, quiet)
	d := in.start()
	o := in.script(d)
	list := []byte("\ufeffName;URL\r\nBroken;ftp://127.0.0.1/\r\n")
	for n := range 2000 {
		list = fmt.Appendf(list, "Blog;%s/blog-%04d/\r\n", s.url, n)
	}
	mentions(t, o.upload(statusOK, string(list)), "list.csv, line 2: skipped", "Added "+s.url+"/blog-1999/")
	mentions(t, in.signedIn(d).get(statusOK, "/admin/sources?q=blog-12"), "Page 1 of 2", `href="?page=2&amp;q=blog-12"`)
	for query, want := range map[string]struct{ total, shown, first int }{
		"": {2000, 50, 0}, "page=3": {2000, 50, 100}, "page=999": {2000, 50, 1950}, "page=x&per_page=9223372036854775807": {2000, 2000, 0},
		"q=BLOG-12&page=2": {100, 50, 1250}, "q=blog+-1234/": {1, 1, 1234},
	} {
		got := decode[struct {
			Total int
			Items []crawl.Source
		}](t, o.get(statusOK, "/admin/sources?"+query))
		if got.Total != want.total || len(got.Items) != want.shown || got.Items[0].URL != fmt.Sprintf("%s/blog-%04d/", s.url, want.first) {
			t.Errorf("?%s shows %d of %d, want %+v", query, len(got.Items), got.Total, want)
		}
	}
}

func TestALongActionShowsItsProgressAndCanBeStopped(t *testing.T) {
	t.Parallel()
	s, in := newSite(t), newInstall(t, quiet)
	slow := s.handle("/slow", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	in.releaseSite(newSite(t))
	d := in.start()
	person, script := in.signedIn(d), in.script(d)
	type overview struct{ Running []struct{ ID string } }

	for range 2 { // the second click starts nothing
		mentions(t, person.post(statusOK, "/admin/check", "url", slow), "fetching "+slow, `http-equiv="refresh"`)
	}
	running := decode[overview](t, script.get(statusOK, "/admin")).Running
	if len(running) != 1 {
		t.Fatalf("running: %v", running)
	}
	mentions(t, script.post(statusFailed, "/admin/jobs/"+running[0].ID+"/stop"), `"state":"stopped"`)

	person.post(statusOK, "/admin/check", "url", slow+"?again")
	d.stop()
	days, _ := filepath.Glob(filepath.Join(in.dir, "journal", string(journal.Action{}.Stream()), "*"))
	lines, _ := os.ReadFile(days[len(days)-1])
	mentions(t, string(lines), `"state":"stopped","subject":"`+slow+`?…"`)
}

func TestAPersonResumesAHaltJudgesSubmissionsAndCompacts(t *testing.T) {
	t.Parallel()
	s, welcome, unwelcome := newSite(t), newSite(t), newSite(t)
	in := newInstall(t, quiet, lenient, "[indexnow]", "open = true")
	in.haltOver(s)
	d := in.start()
	person, script := in.signedIn(d), in.script(d)
	// does sends a form, and returns the journal's line once the action has ended.
	does := func(path string, fields ...string) string {
		t.Helper()
		person.post(statusOK, path, fields...)
		eventually(t, path+" to end", func() bool { return strings.Contains(script.get(statusOK, "/admin"), `"running":[]`) })
		actions := script.actions()
		return actions[len(actions)-1]
	}

	mentions(t, person.get(statusOK, "/admin"), "Crawling is halted", s.url+"/secret", `href="/admin/resume"`)
	mentions(t, script.post(statusFailed, "/admin/crawl"), "halted")
	mentions(t, does("/admin/resume", "note", "a drill"), "console resume done a drill")
	mentions(t, in.do("alerts"), "No trouble is open") // long before the next regular look
	script.post(statusOK, "/admin/crawl", "all", "true")

	for _, asking := range []*site{welcome, unwelcome} {
		asking.serve("/"+indexNowKey+".txt", "text/plain", indexNowKey)
		d.ping(asking.url+"/new", indexNowKey)
	}
	mentions(t, person.post(statusOK, "/admin/submissions/reject", "site", unwelcome.url), "Reject "+unwelcome.url+"/?")
	mentions(t, in.do("submissions"), welcome.url, unwelcome.url)
	mentions(t, does("/admin/submissions/reject", "site", unwelcome.url, "confirmed", "true"), "console reject done "+unwelcome.url)
	mentions(t, does("/admin/submissions/approve", "site", welcome.url), "console approve done "+welcome.url)
	mentions(t, person.get(statusOK, "/admin/submissions"), "No site is waiting")
	if sources := in.do("sources"); !strings.Contains(sources, welcome.url) || strings.Contains(sources, unwelcome.url) {
		t.Errorf("the sources are\n%s", sources)
	}

	mentions(t, does("/admin/compact"), "console compact done")
	in.do("build")
	in.wantHits("public", s.url+"/public")
}

func TestAScriptCanFollowAnActionLineByLineButReachesNoCommandsRoute(t *testing.T) {
	t.Parallel()
	in := newInstall(t, quiet, lenient)
	in.do("import", bulk(t, "heron", 20, 2))
	o := in.script(in.start())
	status, _, body := o.send(http.MethodPost, "/admin/build", "", "Accept", "application/x-ndjson")
	lines := strings.Split(strings.TrimSpace(body), "\n")
	wantStatus(t, "a streamed build", status, statusOK)
	mentions(t, lines[0], `"state":"running"`, `"progress":"building: `)
	mentions(t, lines[len(lines)-1], `"state":"done"`, "20 pages")
	mentions(t, o.post(http.StatusBadRequest, "/admin/crawl", "for", "5"), `"error_kind":"invalid"`)
	for _, path := range []string{"/admin/backup", "/admin/import", "/admin/credentials/link", "/admin/credentials/rotate", "/admin/watchers/add"} {
		o.post(http.StatusNotFound, path)
	}
	o.get(http.StatusNotFound, "/admin/export")
}
