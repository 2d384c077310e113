package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"freshet/cmd/freshet-bench/internal/process"
	"freshet/internal/timeutil"
)

// freshet is the binary with a data folder.
type freshet struct{ binary, data string }

func (f freshet) command(ctx context.Context, args ...string) *exec.Cmd {
	return process.Command(ctx, f.binary, append([]string{"--data", f.data}, args...)...)
}

func (f freshet) run(ctx context.Context, args ...string) (process.Result, error) {
	return process.Run(f.command(ctx, args...))
}

func (f freshet) importFrom(ctx context.Context, input io.Reader) (process.Result, error) {
	cmd := f.command(ctx, "import", "-")
	cmd.Stdin = input
	return process.Run(cmd)
}

// settings are tables of freshet.toml.
type settings string

const (
	defaultLimits settings = ""
	noLimits      settings = "[web]\nrate_limit = 0\n"
)

func (f freshet) writeSettings(text string) error {
	if err := os.MkdirAll(f.data, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(f.data, "freshet.toml"), []byte(text), 0o600)
}

// start runs the daemon with the bench's own builds in place of the nightly one.
// No contact is set, so it crawls no public address.
func (f freshet) start(ctx context.Context, s settings, crawlEvery time.Duration, args ...string) (*process.Server, error) {
	if err := f.writeSettings(fmt.Sprintf("%s[schedule]\ncrawl = \"@every %s\"\nbuild = \"@every 1000h\"\n", s, crawlEvery)); err != nil {
		return nil, err
	}
	return process.Serve(f.command(ctx, append([]string{"run", "--listen", "127.0.0.1:0"}, args...)...))
}

// awaitRest returns once the daemon has a live version, and is neither crawling nor building.
func awaitRest(ctx context.Context, daemon *process.Server) error {
	calm := 0 // the daemon takes a second to see that a build is due
	return await(ctx, "the daemon to come to rest", func() (bool, error) {
		var status struct {
			Pages              int
			Crawling, Building bool
		}
		err := getJSON(ctx, daemon.URL+"/status.json", &status)
		if calm++; status.Pages == 0 || status.Crawling || status.Building {
			calm = 0
		}
		return calm == 3, err
	})
}

// await asks once a second.
func await(ctx context.Context, what string, done func() (bool, error)) error {
	const patience = 15 * time.Minute
	for start := time.Now(); time.Since(start) < patience; {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := timeutil.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
	return fmt.Errorf("waited %s for %s", patience, what)
}

// client keeps enough connections for a backlog, and uses no proxy.
var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}, Timeout: time.Minute}

func getJSON[T any](ctx context.Context, url string, into *T) error {
	return getJSONAs(ctx, client, url, into)
}

func getJSONAs[T any](ctx context.Context, visitor *http.Client, url string, into *T) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := visitor.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	body, err := io.ReadAll(response.Body) // to its end, or the connection is not used again
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}
