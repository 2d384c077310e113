package peer

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"freshet/cmd/freshet-bench/internal/process"
)

//go:embed driver/pagefind.mjs
var pagefindDriver []byte

// Pagefind is the folder of a site's search bundle.
type Pagefind string

// Index reads the main parts of the pages in a folder, and returns Pagefind's name with its version.
func (p Pagefind) Index(ctx context.Context, site string) (name string, err error) {
	if _, err := exec.LookPath("pagefind"); err != nil {
		return "", errors.New("pagefind is missing; install it with `npm install --global pagefind`")
	}
	_, err = process.Run(process.Command(ctx, "pagefind", "--site", site, "--output-path", string(p), "--root-selector", "[role=main]"))
	if err != nil {
		return "", err
	}
	version, err := process.Run(process.Command(ctx, "pagefind", "--version"))
	return strings.TrimSpace(version.Output), err
}

// Search returns the first hits of each query, as files of the site. The first may have a fragment.
func (p Pagefind) Search(ctx context.Context, queries []string) (hits [][]string, err error) {
	if err := process.Need("node", "nodejs"); err != nil {
		return nil, err
	}
	// Node takes a file for a module by its ending.
	script, err := os.ReadFile(filepath.Join(string(p), "pagefind.js"))
	driver := filepath.Join(string(p), "driver.mjs")
	if err := errors.Join(err, os.WriteFile(filepath.Join(string(p), "pagefind.mjs"), script, 0o644), os.WriteFile(driver, pagefindDriver, 0o644)); err != nil {
		return nil, err
	}
	input, err := json.Marshal(queries)
	if err != nil {
		return nil, err
	}
	cmd := process.Command(ctx, "node", driver, string(p))
	cmd.Stdin = bytes.NewReader(input)
	result, err := process.Run(cmd)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal([]byte(result.Output), &hits)
	return hits, err
}
