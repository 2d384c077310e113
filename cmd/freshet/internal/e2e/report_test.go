package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"freshet/transparency"
)

func (in *install) report(args ...string) transparency.Report {
	in.t.Helper()
	return decode[transparency.Report](in.t, in.do(append([]string{"report", "--json"}, args...)...))
}

// midMonth is a setting under which a test that runs now does not meet the end of a month.
func midMonth() string {
	if now := time.Now().UTC(); now.Add(-time.Hour).Month() != now.Add(time.Hour).Month() {
		return `timezone = "Asia/Tokyo"`
	}
	return `timezone = "UTC"`
}

func wantFigures(t *testing.T, want string, figures ...fmt.Stringer) {
	t.Helper()
	if got := fmt.Sprint(figures); got != "["+want+"]" {
		t.Errorf("the figures are %s, want [%s]", got, want)
	}
}

func TestTheReportCountsWhatHappenedAndOwnsUpToWhatIsLost(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("/gone", "Weir", "The ferryman.")
	contested := s.page("/contested", "Hearing", "The ferryman.")
	in := newInstall(t, midMonth(), quiet)
	in.releaseSite(s)
	s.fail("/gone", http.StatusGone)
	in.do("crawl", "--all")
	in.do("remove", contested, "--reason", "legal", "--note", "Ruling 7")
	for range 2 {
		d := in.start()
		d.search("ferryman")
		d.stop()
	}
	r := in.report()
	wantFigures(t, fmt.Sprint(len(s.seen()), " 0 1 1 2 no data"), r.Crawl.Requests, r.Crawl.Others.Requests, r.Removals.DeletedBySite, r.Removals.Legal, r.Queries, r.Availability)
	mentions(t, in.do("report"), "preliminary", "2 pages left the results", "NUMBERS WE DON’T HAVE")

	d := in.start()
	d.search("ferryman")
	_, public := d.get("/reports/monthly/" + string(r.Month) + ".json")
	wantFigures(t, "3 3", in.report().Queries, decode[transparency.Report](t, public).Queries)
	site := t.TempDir()
	in.do("report", "--export", site)
	_, record := d.get("/transparency")
	if mentions(t, record, "Ruling 7"); strings.Contains(record, contested) || filesWith(t, site, contested) != nil || filesWith(t, site, "Ruling 7") == nil {
		t.Errorf("the legal removal's URL is public, or its note is not exported")
	}

	d.kill()
	r = in.report()
	wantFigures(t, "no data 1", r.Queries, r.Removals.Legal)
	mentions(t, r.Queries.Reason().String(), "stopped without warning between")
	for _, folder := range []string{"journal/removals", "journal"} {
		if err := os.RemoveAll(filepath.Join(in.dir, folder)); err != nil {
			t.Fatal(err)
		}
		mentions(t, in.exits(1, "doctor").stdout, "missing")
		if r = in.report(); r.Removals.Legal.Reason().String() == "" || (r.Crawl.Requests.Reason().String() != "") != (folder == "journal") {
			t.Errorf("without %s, the removals are %s and the requests %s", folder, r.Removals.Legal, r.Crawl.Requests)
		}
	}
	for _, args := range [][]string{{"2026-13"}, {"March"}, {"--revise"}, {"2026-01", "--export", site}, {"--json", "--verify"}} {
		in.exits(2, append([]string{"report"}, args...)...)
	}
}

func TestAMissedFreezeIsMadeUpAtTheStartAndCanBeVerifiedAndCorrected(t *testing.T) {
	t.Parallel()
	in := newInstall(t, quiet)
	in.do("status")
	then := time.Now().UTC().AddDate(0, 0, -70)
	month := then.Format("2006-01")
	spoil(t, filepath.Join(in.dir, "journal/catalog.jsonl"), func(text string) string {
		return regexp.MustCompile(`"began":"[^"]*"`).ReplaceAllString(text, `"began":"`+then.Format(time.RFC3339)+`"`)
	})
	results := func(minutes time.Duration, result string) string {
		return writeFile(t, filepath.Join(t.TempDir(), "export.csv"), "time,result\n"+then.Add(minutes*time.Minute).Format(time.DateTime)+","+result+"\n")
	}
	d := in.start()
	eventually(t, "the freeze", func() bool { return in.report(month).Revision == 1 })

	mentions(t, in.exits(1, "watchers", "import", results(0, "down"), "--from", "Oslo").stderr, "line 2", "--zone")
	in.do("watchers", "import", results(0, "down"), "--from", "Oslo", "--zone", "UTC")
	wantFigures(t, "no data 0%", in.report(month+"-r1").Availability, in.report(month).Availability)
	mentions(t, in.do("report", "--verify"), month+"-r2: verified against 1 journal file")

	spoil(t, filepath.Join(in.dir, "journal/checks/*.gz"), halve)
	mentions(t, in.exits(1, "report", month, "--verify").stdout, "availability: frozen as 0, now no data")
	in.do("report", month, "--revise", "--note", "A file was damaged.")
	_, feed := d.get("/reports/monthly/feed.xml")
	mentions(t, feed, "revision 3", "A file was damaged.")
}

func TestAWatcherDeliversTheFailuresOnceTheServiceIsBack(t *testing.T) {
	t.Parallel()
	in, elsewhere := newInstall(t, midMonth(), quiet), newInstall(t)
	in.importHerons(0, 3)
	in.do("build")
	token := strings.TrimSpace(in.do("watchers", "add", "Prague"))
	d := in.start()
	watch := []string{"watch", d.url, "--from", "Prague", "--once"}
	elsewhere.exits(2, watch...)
	watch = append(watch, "--token-file", writeFile(t, filepath.Join(t.TempDir(), "token"), "\ufeff"+token+"\r\n"))

	said := elsewhere.exits(0, watch...).stderr
	d.stop()
	said += elsewhere.exits(1, watch...).stderr + d.output()
	d = in.launch("run", "--listen", strings.TrimPrefix(d.url, "http://"))
	said += elsewhere.exits(0, watch...).stderr + elsewhere.exits(0, watch...).stderr
	r := in.report()
	wantFigures(t, "75% 4", r.Availability, r.Checks.Made)
	mentions(t, in.do("watchers"), "Prague", "last check succeeded")

	in.do("watchers", "revoke", "Prague")
	mentions(t, elsewhere.exits(1, watch...).stderr, "not in force")
	d.stop()
	if files := append(filesWith(t, in.dir, token), filesWith(t, elsewhere.dir, token)...); files != nil || strings.Contains(said+d.output(), token) {
		t.Errorf("the token is in %v or in a log", files)
	}
}
