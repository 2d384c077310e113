package peer

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"freshet/cmd/freshet-bench/internal/process"
)

//go:embed driver/tantivy_peer.py
var tantivySource string

// Tantivy runs through its makers' Python package.
type Tantivy struct{}

// Recipe returns the version that is installed and the driver, on which an index depends.
func (Tantivy) Recipe(ctx context.Context) (string, error) {
	version, err := process.Run(process.Command(ctx, "python3", "-c", "import tantivy; print(tantivy.__version__)"))
	if err != nil {
		return "", fmt.Errorf("%w; this needs `pip install tantivy`", err)
	}
	return strings.TrimSpace(version.Output) + tantivySource, nil
}

// Index makes an index of plain pages.
func (Tantivy) Index(ctx context.Context, pages io.Reader, folder string) error {
	cmd := process.Command(ctx, "python3", "-c", tantivySource, "index", folder)
	cmd.Stdin = pages
	_, err := process.Run(cmd)
	return err
}

// Search returns the command that answers a file of queries as `freshet search --batch --timings` does.
func (Tantivy) Search(ctx context.Context, folder, queries, timings string) *exec.Cmd {
	return process.Command(ctx, "python3", "-c", tantivySource, "search", folder, queries, timings)
}
