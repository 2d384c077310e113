package e2e

import (
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

func TestWrongUsageExitsWithTwo(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	for _, line := range []string{
		"serch otter", "status --colour", "search", "search --limit 0 otter", "add", "backup", "run --contact nobody",
		"remove example.org/a", "remove example.org/a --reason whim --note x", "remove example.org/a --reason legal",
	} {
		if r := in.exits(2, strings.Fields(line)...); r.stdout != "" || !strings.Contains(r.stderr, "--help") {
			t.Errorf("%s: %+v", line, r)
		}
	}
}

func TestAStartThatCannotWorkSaysWhatToDo(t *testing.T) {
	t.Parallel()
	run := func(in *install, args ...string) string {
		return in.exits(1, append([]string{"run", "--listen", "127.0.0.1:0"}, args...)...).stderr
	}
	mentions(t, run(newInstall(t, "[crawl]", `dealy = "2s"`)), "freshet.toml", "line 2", "did you mean delay")
	mentions(t, run(newInstall(t, "[schedule]", `build = "1:10"`)), "line 2", "10 1 * * *")

	file := writeFile(t, filepath.Join(t.TempDir(), "file"), "")
	mentions(t, run(newInstall(t), "--data", filepath.Join(file, "data")), "data folder", "--data")

	in := newInstall(t, quiet)
	d := in.start()
	mentions(t, run(in), "already running", d.url)
	mentions(t, run(newInstall(t), "--listen", strings.TrimPrefix(d.url, "http://")), "already in use", "--listen")
}

func TestTheDaemonTellsOfASiteThatIsDownOrForbidsUs(t *testing.T) {
	t.Parallel()
	closed := newSite(t)
	closed.serve("/robots.txt", "text/plain", "User-agent: *\nDisallow: /")
	down := httptest.NewServer(nil)
	down.Close()

	d := newInstall(t, quiet).start("--own", closed.url, down.URL)
	eventually(t, "both problems to be printed", func() bool {
		return strings.Contains(d.output(), closed.url) && strings.Contains(d.output(), down.URL)
	})
	mentions(t, d.output(), "robots.txt")
	_, waiting := d.get("/")
	mentions(t, waiting, closed.url, down.URL)
}
