package e2e

import (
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
