// Package workload makes what every engine is given: the same pages and the same queries, the same in every run.
package workload

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"os"

	"freshet/internal/page"
)

// Page is a line of `freshet export`.
type Page struct {
	URL string `json:"url"`
	page.Content
}

// Load reads an export into memory.
func Load(path string) (pages []Page, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for lines := json.NewDecoder(f); lines.More(); {
		var p Page
		if err := lines.Decode(&p); err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		pages = append(pages, p)
	}
	return pages, nil
}

// Write writes pages as `freshet import` reads them.
func Write(w io.Writer, pages iter.Seq[Page]) error {
	buffered := bufio.NewWriterSize(w, 1<<20)
	lines := json.NewEncoder(buffered)
	lines.SetEscapeHTML(false)
	for p := range pages {
		if err := lines.Encode(p); err != nil {
			return err
		}
	}
	return buffered.Flush()
}
