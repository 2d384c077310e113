package e2e

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

var typedBlock = regexp.MustCompile("(?s)```(sh|toml)\n(.*?)```")

// tutorial is a reader of docs/tutorial.md, whose clone and /etc are temporary folders and whose site is on loopback.
type tutorial struct {
	in               *install
	bin, etc, listen string
	// examples are pairs of a text in the tutorial and what the reader has in its place.
	examples []string
	daemon   *daemon
	proxy    *nginx
}

func TestTheTutorialWorks(t *testing.T) {
	t.Parallel()
	web, clone := newSite(t), t.TempDir()
	web.page("/docs/", "Tide tables", "The neap tide follows the quarter moon.")
	r := &tutorial{
		in:  &install{t: t, dir: filepath.Join(clone, "freshet-data"), workDir: clone},
		bin: t.TempDir(), etc: t.TempDir(), listen: unusedAddress(t),
	}
	r.examples = []string{"https://example.org", web.url, "sudo ", "", "/etc/", r.etc + "/"}

	before, rest, _ := strings.Cut(readDoc(t, "tutorial.md"), "\n## 5. Serve it over HTTPS")
	https, after, found := strings.Cut(rest, "\n## ")
	if !found {
		t.Fatal("the tutorial has no step for HTTPS with another after it")
	}
	mentions(t, r.follow(t, before), "passes the page checks", "1. Tide tables", "1 searchable", "It is in the results", r.listen+"/admin/sign-in")
	t.Run("HTTPS", func(step *testing.T) {
		r.prepareProxy(step)
		mentions(step, r.follow(step, https), `"title":"Tide tables"`)
		mentions(step, r.proxy.want(http.StatusOK, r.proxy.origin+"/opensearch.xml", ""), r.proxy.origin+"/search?q=")
	})
	mentions(t, r.follow(t, after), "Backed up", "Restored the backup", "1. Tide tables")
}

// prepareProxy gives the reader a certificate, and an nginx that stays inside the test's folders.
func (r *tutorial) prepareProxy(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	n := newNginx(t)
	r.proxy = n
	r.examples = append(r.examples, "https://search.example.org", n.origin, "YOUR.HOST.NAME", "localhost")
	r.in.env = []string{"CURL_CA_BUNDLE=" + filepath.Join(n.dir, "root.pem"), "no_proxy=*"}
	shell(t, "cp", filepath.Join(n.dir, "fullchain.pem"), filepath.Join(n.dir, "key.pem"), r.in.workDir)
	example := n.onLoopback(readDoc(t, "examples/nginx.conf"), r.listen, filepath.Join(r.etc, "ssl/freshet"))
	writeFile(t, filepath.Join(r.in.workDir, "docs/examples/nginx.conf"), example)
	shell(t, "chmod", "+x", writeFile(t, filepath.Join(r.bin, "nginx"), "#!/bin/sh\nexec '"+strings.Join(n.command, "' '")+`' "$@"`))
}

// follow types the commands and saves the settings that some text shows, and returns what the commands print.
func (r *tutorial) follow(t *testing.T, text string) string {
	var printed strings.Builder
	for _, block := range typedBlock.FindAllStringSubmatch(strings.NewReplacer(r.examples...).Replace(text), -1) {
		if block[1] == "toml" {
			r.daemon.stop()
			r.in.configure(block[2])
			continue
		}
		for line := range strings.Lines(block[2]) {
			printed.WriteString(r.enter(t, strings.TrimSpace(line)))
		}
	}
	return printed.String()
}

func (r *tutorial) enter(t *testing.T, line string) string {
	switch {
	case line == "go install ./cmd/freshet": // the README's test runs this for real
		shell(t, "ln", "-s", binary, filepath.Join(r.bin, "freshet"))
		return ""
	case strings.HasPrefix(line, "apt install"): // Debian's package starts nginx, which reads conf.d
		sites := filepath.Join(r.etc, "nginx/conf.d")
		shell(t, "mkdir", "-p", sites)
		r.proxy.start("master_process on;", "include "+sites+"/*.conf;") // only a master opens new ports on a reload
		return ""
	case line == "freshet run":
		r.daemon = r.in.launch("run", "--listen", r.listen)
		eventually(t, "the site to be searchable", func() bool { return strings.Contains(r.in.try("search", "tide").stdout, "Tide tables") })
		return ""
	case strings.HasPrefix(line, "curl"):
		r.proxy.awaitListening()
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	cmd.Dir, cmd.WaitDelay = r.in.workDir, time.Second
	cmd.Env = append(append(os.Environ(), "FRESHET_DATA="+r.in.dir, "PATH="+r.bin+":"+os.Getenv("PATH")), r.in.env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}
