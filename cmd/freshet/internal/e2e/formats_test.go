package e2e

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"
)

// The sample is a backup of the demo, with a legal removal and a webhook added. No daemon is started on it:
// its sources name ports that this test does not own.
func TestABackupAndStoreOfFormat1OpenWhole(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	in.do("restore", "testdata/backup-format1.tar.gz")
	in.do("doctor")

	for query, want := range map[string]int{"watercress": 1, "lednacek": 1, "spraints": 0, "sorry": 0} {
		if got := in.search(query); got.Total != want {
			t.Errorf("%s: %+v, want %d hits", query, got, want)
		}
	}
	if status := in.status(); status.Sources != 4 || status.Quarantined != 1 || status.Pages != strings.Count(in.do("export"), "\n")-1 {
		t.Errorf("status: %+v", status)
	}
	mentions(t, in.do("sources"), "trusted", "own")
	mentions(t, in.do("inspect", in.search("watercress").Hits[0].URL), "searchable", "Last response  200")
	mentions(t, in.do("audit"), " 0 violations")
	mentions(t, in.do("track", "list"), "kingfisher")
	mentions(t, in.do("versions"), "first")
	mentions(t, in.do("report", "2026-12", "--json"), `"legal":{"value":1}`)

	order := strings.Fields(in.do("remove", "--list"))
	in.do("reinstate", order[2])
	in.wantHits("spraints", order[2])
}

// testdata/0.1 holds one installation as Freshet 0.1 left it, and a backup that it made of that: thirteen imported pages and a
// quarantined one, a crawled site, two versions, two removals, a webhook, a watcher and the token for scripts.
const (
	releasedSite  = "http://127.0.0.1:18761/"
	releasedToken = "TCCIJAPGOCRK4STWNAVXZODW56"
)

func newReleasedInstall(t *testing.T) *install {
	in := newInstall(t)
	if out, err := exec.Command("tar", "-xzf", "testdata/0.1/data.tar.gz", "--no-same-owner", "-C", in.dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return in
}

func TestASearchRebuildsTheIndexOfRelease01WithNoDaemon(t *testing.T) {
	t.Parallel()
	in := newReleasedInstall(t)
	mentions(t, in.do("doctor"), "built by an earlier Freshet")
	mentions(t, in.do("versions"), "outdated")
	mentions(t, in.exits(1, "rollback").stderr, "an earlier Freshet built it")
	if s := in.status(); !s.Upgrading || s.Version != nil {
		t.Errorf("status: %+v", s)
	}
	in.wantHits("spraints OR maybug OR kingfisher", releasedSite+"kingfisher.html")
	mentions(t, in.do("versions"), "upgrade")
	mentions(t, in.do("versions", "live"), "0 of 15 live pages are missing")
	if s := in.status(); s.Upgrading || s.Pages != 13 {
		t.Errorf("status: %+v", s)
	}
}

func TestADataFolderOfRelease01OpensWhole(t *testing.T) {
	t.Parallel()
	in := newReleasedInstall(t)
	in.wantReleasedData()
	// The daemon must not call a port that this test does not own.
	in.do("drop", releasedSite)
	in.do("track", "remove", strings.Fields(in.do("track", "list"))[0])
	d := in.start()
	eventually(t, "the index to be rebuilt, with no command", func() bool { return d.health() == http.StatusOK })
	d.awaitHits("dipper", 8)
	in.wantHits("spraints OR maybug OR kingfisher")
	script := d.stranger()
	script.token = releasedToken
	mentions(t, strings.Join(script.actions(), "\n"), "command remove done https://imported.example/secret")
	mentions(t, in.do("versions"), "20261229-165015.422", "20261229-165021.935")
}

func TestABackupOfRelease01OpensWhole(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	in.do("restore", "testdata/0.1/backup.tar.gz")
	in.wantReleasedData()
	in.do("doctor")
	in.wantHits("spraints OR maybug OR kingfisher", releasedSite+"kingfisher.html")
	in.do("reinstate", "https://imported.example/diary/", "--prefix")
	in.wantHits("spraints OR maybug", "https://imported.example/diary/may")
}

func (in *install) wantReleasedData() {
	in.t.Helper()
	if s := in.status(); s.Sources != 1 || s.StoredPages != 14 || s.Quarantined != 1 || strings.Count(in.do("export"), "\n") != 14 {
		in.t.Errorf("status: %+v", s)
	}
	mentions(in.t, in.do("sources"), releasedSite, "3 pages", "trusted, own, relay, exclude *.zip$", "feed.xml")
	mentions(in.t, in.do("remove", "--list"), "legal  https://imported.example/secret", "A court asked", "owner  everything under https://imported.example/diary/")
	mentions(in.t, in.do("quarantine"), "https://imported.example/missing")
	mentions(in.t, in.do("track", "list"), "kingfisher", "webhook")
	mentions(in.t, in.do("watchers"), "Prague")
	mentions(in.t, in.do("audit"), " 0 violations")
	mentions(in.t, in.do("report", "2026-12", "--json"), `"timezone":"Europe/Prague"`, `"legal":{"value":1}`, `"owner_opt_out":{"value":2}`)
}
