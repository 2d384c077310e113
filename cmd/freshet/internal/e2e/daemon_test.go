package e2e

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"freshet/web"
)

// quiet settings keep the schedule and the rate limit out of a test's way. Settings outside a section go before them.
const quiet = `
[schedule]
crawl = "@every 24h"
build = "@every 24h"
[web]
rate_limit = 0`

// daemon is a running `freshet run` or `freshet demo`.
type daemon struct {
	t   *testing.T
	cmd *exec.Cmd
	// url is its address, without a final slash.
	url     string
	logPath string
	ended   chan struct{}
}

// start runs the daemon on a free port until the test ends.
func (in *install) start(args ...string) *daemon {
	in.t.Helper()
	return in.launch(append([]string{"run", "--listen", "127.0.0.1:0"}, args...)...)
}

var announcement = regexp.MustCompile(`Search at (https?://\S+?)/?\s`)

func (in *install) launch(args ...string) *daemon {
	in.t.Helper()
	d := in.spawn(args...)
	eventually(in.t, "the daemon to print its address", func() bool {
		if match := announcement.FindStringSubmatch(d.output()); match != nil {
			d.url = match[1]
		} else if !d.running() {
			in.t.Fatal("the daemon ended")
		}
		return d.url != ""
	})
	return d
}

// spawn runs a command until the test ends.
func (in *install) spawn(args ...string) *daemon {
	in.t.Helper()
	d := &daemon{t: in.t, cmd: in.command(context.Background(), args...), ended: make(chan struct{})}
	d.logPath = filepath.Join(in.t.TempDir(), "output")
	log, err := os.Create(d.logPath)
	if err != nil {
		in.t.Fatal(err)
	}
	defer log.Close()
	d.cmd.Stdout, d.cmd.Stderr = log, log
	d.cmd.SysProcAttr.Setpgid = true // as a shell would, so Ctrl-C can go to the group
	if err := d.cmd.Start(); err != nil {
		in.t.Fatal(err)
	}
	go func() {
		_ = d.cmd.Wait()
		close(d.ended)
	}()
	in.t.Cleanup(func() {
		d.stop()
		if in.t.Failed() {
			in.t.Logf("the output of freshet %s:\n%s", args[0], d.output())
		}
	})
	return d
}

// output is all that the daemon has printed.
func (d *daemon) output() string {
	data, _ := os.ReadFile(d.logPath)
	return string(data)
}

func (d *daemon) running() bool {
	select {
	case <-d.ended:
		return false
	default:
		return true
	}
}

// stop presses Ctrl-C and requires a clean end.
func (d *daemon) stop() {
	d.t.Helper()
	if !d.running() {
		return
	}
	_ = syscall.Kill(-d.cmd.Process.Pid, syscall.SIGINT)
	select {
	case <-d.ended:
		if status := d.cmd.ProcessState.ExitCode(); status != 0 {
			d.t.Errorf("the daemon ended with status %d after Ctrl-C", status)
		}
	case <-time.After(patience):
		d.kill()
		d.t.Error("the daemon did not end after Ctrl-C")
	}
}

// kill is kill -9 of the daemon alone.
func (d *daemon) kill() {
	_ = d.cmd.Process.Kill()
	<-d.ended
}

// get returns the status and body of one of the daemon's routes.
func (d *daemon) get(path string) (int, string) {
	d.t.Helper()
	resp, err := http.Get(d.url + path)
	if err != nil {
		d.t.Fatal(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		d.t.Fatal(err)
	}
	return resp.StatusCode, string(body)
}

// answer is the search API's answer, as a client that knows only the documented fields reads it.
type answer struct {
	Version string
	Total   int
	Hits    []struct{ URL, Title, Snippet string }
}

// urls returns the hits' URLs, sorted.
func (a answer) urls() []string {
	urls := make([]string, len(a.Hits))
	for i, hit := range a.Hits {
		urls[i] = hit.URL
	}
	slices.Sort(urls)
	return urls
}

func (d *daemon) search(query string) answer {
	d.t.Helper()
	status, body := d.get("/api/v1/search?limit=50&q=" + url.QueryEscape(query))
	if status != http.StatusOK {
		d.t.Fatalf("search for %q: status %d: %s", query, status, body)
	}
	return decode[answer](d.t, body)
}

// awaitHits waits until a query finds exactly so many pages. Until then, as during a repair, searches may get 503.
func (d *daemon) awaitHits(query string, total int) {
	d.t.Helper()
	eventually(d.t, "the hits for "+query, func() bool {
		status, _ := d.get("/api/v1/search?q=" + url.QueryEscape(query))
		return status != http.StatusServiceUnavailable && d.search(query).Total == total
	})
}

// search asks through the CLI, with the daemon up or down.
func (in *install) search(query string) answer {
	in.t.Helper()
	return decode[answer](in.t, in.do("search", "--json", "--limit", "50", "--", query))
}

// wantHits fails unless a search through the CLI finds exactly these URLs.
func (in *install) wantHits(query string, urls ...string) {
	in.t.Helper()
	got := in.search(query)
	if want := slices.Sorted(slices.Values(urls)); !slices.Equal(got.urls(), want) || got.Total != len(urls) {
		in.t.Errorf("search for %q: total %d, hits %v; want %v", query, got.Total, got.urls(), want)
	}
}

func (in *install) status() web.Status {
	in.t.Helper()
	return decode[web.Status](in.t, in.do("status", "--json"))
}
