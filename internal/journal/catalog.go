package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Format is the number of the journal's layout and line shapes.
const Format = 1

const catalogName = "catalog.jsonl"

// catalogEntry says that a day's file was created.
type catalogEntry struct {
	Format int    `json:"format"`
	Stream Stream `json:"stream"`
	Day    string `json:"day"`
}

type catalog struct {
	file    *lineFile
	entered map[catalogEntry]bool
}

func openCatalog(dir string) (*catalog, error) {
	entries, err := readCatalog(dir)
	if err != nil {
		return nil, err
	}
	c := &catalog{entered: map[catalogEntry]bool{}}
	for _, e := range entries {
		c.entered[e] = true
	}
	c.file, err = openLineFile(filepath.Join(dir, catalogName))
	return c, err
}

func (c *catalog) enter(stream Stream, day string) error {
	entry := catalogEntry{Format, stream, day}
	if c.entered[entry] {
		return nil
	}
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	if err := errors.Join(c.file.append(append(line, '\n')), c.file.sync()); err != nil {
		return err
	}
	c.entered[entry] = true
	return nil
}

func readCatalog(dir string) ([]catalogEntry, error) {
	var entries []catalogEntry
	newest := 0
	_, err := scan(filepath.Join(dir, catalogName), 0, func(e catalogEntry, damage error) bool {
		if damage == nil {
			entries = append(entries, e)
			newest = max(newest, e.Format)
		}
		return true
	})
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	if newest > Format {
		return nil, fmt.Errorf("the journal has format %d and this program reads up to %d; use a newer Freshet", newest, Format)
	}
	return entries, nil
}
