package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"freshet/internal/i18n"
)

func TestBatchListsNoControlPageAndAnUnlistedProxyIsReported(t *testing.T) {
	t.Parallel()
	in := newInstall(t, "[schedule]", `probe = "@every 1s"`)
	in.importHerons(0, 2)
	d := in.start()
	var word string
	eventually(t, "the fast control word to be found", func() bool {
		_, fast := d.controlWords()
		if len(fast) > 0 {
			word = fast[0].Word
		}
		return word != "" && d.search(word).Total == 1
	})
	run := in.do("search", "--batch", writeFile(t, filepath.Join(t.TempDir(), "queries"), word+"\nheron OR "+word))
	if strings.Count(run, "\n") != 2 || strings.Contains(run, "/fresh") {
		t.Errorf("the run is\n%s", run)
	}

	exchange(http.MethodGet, d.url+"/search?q=heron", "", "X-Forwarded-For", "198.51.100.7")
	const remedy = `add "127.0.0.1" to`
	mentions(t, strings.Join(i18n.Strings(in.status().Notices), "\n"), remedy, "trusted_proxies")
	mentions(t, in.exits(1, "doctor").stdout, remedy)
	mentions(t, d.output(), "trusted_proxies")
	if _, public := d.get("/status.json"); strings.Contains(public, "trusted_proxies") {
		t.Errorf("the public status has %s", public)
	}
}
