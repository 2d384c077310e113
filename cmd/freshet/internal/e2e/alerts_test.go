package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"freshet/internal/alert"
	"freshet/internal/alert/alerttest"
	"freshet/serve/servetest"
)

const eagerCrawl = "[web]\nrate_limit = 0\n[schedule]\ncrawl = \"@every 1s\"\nbuild = \"@every 24h\""

// haltOver crawls a site, then has the audit find a request for its forbidden /secret.
func (in *install) haltOver(s *site) {
	s.serve("/robots.txt", "text/plain", "User-agent: *\nDisallow: /secret")
	s.page("/public", "Public", "For all.")
	in.do("add", "--own", s.url)
	in.do("crawl")
	days, _ := filepath.Glob(filepath.Join(in.dir, "journal", "requests", "*.jsonl"))
	for _, day := range days {
		lines, _ := os.ReadFile(day)
		writeFile(in.t, day, strings.ReplaceAll(string(lines), "/public", "/secret"))
	}
	in.exits(1, "audit")
}

func TestAlertOfAHaltOutlivesKillsAndAReceiverThatIsDown(t *testing.T) {
	t.Parallel()
	o, s := newOperator(t), newSite(t)
	in := newInstall(t, lenient, quiet, o.settings)
	in.haltOver(s)

	o.hook.Down.Store(true)
	d := in.start()
	eventually(t, "the e-mail to be recorded while the webhook is down", func() bool {
		c := decode[alert.Overview](t, in.do("alerts", "--json")).Channels
		return c[0].Problem != "" && c[1].Waiting == 0
	})
	mentions(t, in.do("status"), "The crawler is halted, since", "fails: it answers 503")
	d.kill()
	said := d.output() + in.do("alerts")
	mentions(t, said, "level=WARN msg=\"trouble: The crawler is halted\"", "freshet resume --note", "1 trouble to tell of")

	o.hook.Down.Store(false)
	d = in.start()
	o.hearsStart(alert.Halt, s.url+"/…")
	in.awaitTold()
	if _, public := d.get("/status.json"); strings.Contains(public, "webhook") {
		t.Errorf("the public is told of the channels: %s", public)
	}
	d.kill()
	said += d.output()
	d = in.start()
	in.do("resume", "--note", "a drill")
	o.hearsEnd(alert.Halt)
	d.stop()
	said += d.output() + in.do("alerts")
	if strings.Count(said, "trouble: The crawler") != 1 || strings.Count(said, "over: The crawler") != 1 {
		t.Errorf("the halt is not logged once at each end:\n%s", said)
	}
	for _, secret := range []string{alerttest.HookKey, alerttest.Password} {
		if files := filesWith(t, in.dir, secret); len(files) > 1 || strings.Contains(said, secret) {
			t.Errorf("%q is in %v, of which one is the settings, or in:\n%s", secret, files, said)
		}
	}
}

func TestAlertsOfARefusedGateAFailedBuildAFailoverAndDamage(t *testing.T) {
	t.Parallel()
	o := newOperator(t)
	in := newInstall(t, lenient, `max_memory = "1MiB"`, quiet, o.settings)
	in.importHerons(0, 3)
	force := func() { in.do("build", "--force", "--note", "a drill") }
	force()
	in.exits(1, "build") // while no daemon runs
	in.start()
	o.hearsStart(alert.Gate, `"memory" gate`, "--force")
	force()
	o.hearsEnd(alert.Gate)

	eventually(t, "live and standby", func() bool { return len(in.children("search-process")) == 2 })
	live := filepath.Join(in.dir, "versions", *in.status().Version)
	servetest.Signal(t, "search-process", in.dir+"/", syscall.SIGKILL)
	o.hearsStart(alert.Failover, filepath.Base(live))
	o.hearsEnd(alert.Failover)

	standby := *in.status().Standby
	writeFile(t, filepath.Join(in.dir, "versions", standby, "manifest.json"), "{")
	o.hearsStart(alert.Damage, standby)
	force()
	o.hearsEnd(alert.Damage)

	in.importHerons(3, 300)
	eventually(t, "a build to be killed", func() bool {
		built := make(chan result, 1)
		go func() { built <- in.try("build", "--force", "--note", "a drill") }()
		for len(built) == 0 {
			servetest.Signal(t, "build-process", in.dir+"/", syscall.SIGKILL)
		}
		return (<-built).status == 1
	})
	o.hearsStart(alert.Build)
	force()
	o.hearsEnd(alert.Build)
}

func TestAlertsOfFailingRunsAndOfASourceWithoutItsToken(t *testing.T) {
	t.Parallel()
	o, s := newOperator(t), newSite(t)
	in := newInstall(t, lenient, eagerCrawl, o.settings)
	in.do("add", "--own", s.url+"/feed.xml?key=hunter2")
	obstacle := writeFile(t, filepath.Join(in.dir, "journal", "runs"), "a file, where a folder belongs")
	d := in.start()
	o.hearsStart(alert.Runs, "runs stopped", "not a directory")
	if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	}
	o.hearsEnd(alert.Runs)

	o.hearsStart(alert.Source, s.url+"/…", "404")
	s.serve("/feed.xml", "application/atom+xml", atomOf())
	in.do("crawl", "--all")
	o.hearsEnd(alert.Source)
	if said := fmt.Sprint(o.hook.Taken(), o.mailed(), d.output()); strings.Contains(said, "hunter2") {
		t.Errorf("the feed's token is in:\n%s", said)
	}
}

func TestAlertsOfALateControlWordAndASilentChecker(t *testing.T) {
	t.Parallel()
	o := newOperator(t)
	in := newInstall(t, lenient, "[schedule]", `crawl = "@every 24h"`, `fast_word = "@every 2s"`, `probe = "@every 1s"`, o.settings)
	in.importHerons(0, 3)
	in.do("build")
	token := strings.TrimSpace(in.do("watchers", "add", "Prague"))
	d := in.start()
	check := func(every int) {
		status, _ := exchange(http.MethodPost, d.url+"/api/v1/checks", fmt.Sprintf(`{"place": "Prague", "checks": [{"at": %q, "ok": true, "every_seconds": %d}]}`,
			time.Now().Format(time.RFC3339Nano), every), "Authorization", "Bearer "+token, "Content-Type", "application/json")
		wantStatus(t, "a check", status, http.StatusOK)
	}
	check(1)
	o.hearsStart(alert.ControlWord, "fast", "no crawl run has fetched")
	o.hearsStart(alert.Watcher, "Prague")
	in.awaitTold()
	d.stop()

	in.configure(lenient, eagerCrawl, `probe = "@every 1s"`, o.settings)
	d = in.start()
	check(1800)
	o.hearsEnd(alert.Watcher)
	o.hearsEnd(alert.ControlWord)
}

func TestAlertOfASilentHub(t *testing.T) {
	t.Parallel()
	o, p := newOperator(t), newPublisher(t, 86400, "--trusted")
	p.d.stop()
	p.in.configure(quiet, o.settings)
	p.d = p.in.launch("run", "--listen", strings.TrimPrefix(p.d.url, "http://"))
	p.publish(entryOf(p.page("/second", "Second", "A grebe."), "Second", "A grebe."))
	p.in.do("crawl", "--all")
	o.hearsStart(alert.Hub, p.url, "1 feed")
	p.lease.push(atomOf(entryOf(p.page("/third", "Third", "A bittern."), "Third", "A bittern.")))
	o.hearsEnd(alert.Hub)
}

func TestAlertOfLowDisk(t *testing.T) {
	t.Parallel()
	o := newOperator(t)
	in := newInstall(t, quiet, "[disk]\nmin_free = \"1000TB\"", o.settings)
	d := in.start()
	o.hearsStart(alert.Disk, "disk.min_free")
	in.awaitTold()
	d.stop()
	in.configure(quiet, "[disk]\nmin_free = \"1MB\"", o.settings)
	in.start()
	o.hearsEnd(alert.Disk)
}

func TestAlertOfAClusterThatTurnsRed(t *testing.T) {
	t.Parallel()
	o := newOperator(t)
	var red atomic.Bool
	health := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"status": %q}`, map[bool]string{true: "red", false: "green"}[red.Load()])
	}))
	t.Cleanup(health.Close)
	in := newInstall(t, quiet, fmt.Sprintf("[index]\nengine = \"opensearch\"\nurls = [%q]", health.URL), o.settings)
	red.Store(true)
	in.start()
	o.hearsStart(alert.Cluster, "red")
	red.Store(false)
	o.hearsEnd(alert.Cluster)
}

func TestAlertsTestSaysWhichChannelFails(t *testing.T) {
	t.Parallel()
	o, in := newOperator(t), newInstall(t, quiet)
	mentions(t, in.exits(1, "alerts", "test").stderr, "no alert is sent", "[alerts]")
	in.start()
	in.configure(quiet, o.settings)
	r := in.exits(0, "alerts", "test")
	mentions(t, r.stdout+r.stderr, "webhook 1 at 127.0.0.1", "e-mail to you@example.org: sent", "restart it")
	mentions(t, o.mailed()+o.hook.Taken()[0].Text, "This channel works")
	o.box.Down.Store(true)
	r = in.exits(1, "alerts", "test")
	mentions(t, r.stdout+r.stderr, ": sent", "FAILED", "try again later", "1 of 2 channels")
}

func TestAHealthyDaemonLogsOnlyItsReleases(t *testing.T) {
	t.Parallel()
	in, s := newInstall(t, lenient, eagerCrawl), newSite(t)
	s.page("/otter", "Otter", "An otter.")
	d := in.start("--own", s.url, "--log-format", "json")
	d.awaitHits("otter", 1)
	d.stop()
	for line := range strings.Lines(d.output()) {
		if announcement.MatchString(line) {
			continue
		}
		if event := decode[struct{ Level, Msg string }](t, line); event.Level != "INFO" || (event.Msg != "released" && event.Msg != "stopped") {
			t.Errorf("it logs %s", line)
		}
	}
	in.exits(2, "run", "--log-level", "loud")
}
