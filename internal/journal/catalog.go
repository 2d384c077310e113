package journal

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"freshet/internal/atomicfile"
	"freshet/internal/formatversion"
)

// Format is the number of the journal's layout and line shapes.
const Format = 1

const catalogName = "catalog.jsonl"

// Beginning is when a journal began: at the installation, or when the earlier one was found lost.
type Beginning struct {
	Began     time.Time `json:"began,omitzero"`
	AfterLoss bool      `json:"after_loss,omitempty"`
}

// checkpoint is the size and checksum of what has been written to a file, whatever has become of the file since.
// A later checkpoint replaces an earlier one.
type checkpoint struct {
	fileID
	Size int64 `json:"size,omitempty"`
	// CRC is the IEEE CRC-32 of the first Size bytes. It detects corruption; a report's digests detect forgery.
	CRC    uint32 `json:"crc,omitempty"`
	Pruned bool   `json:"pruned,omitempty"`
}

// catalogLine holds either the beginning, which comes first, or a checkpoint.
type catalogLine struct {
	Format int `json:"format"`
	Beginning
	checkpoint
}

type catalog struct {
	path        string
	beginning   Beginning
	checkpoints map[fileID]checkpoint
}

// begin records when the journal in dir began, unless that is recorded already. Used says that the data folder is not new.
func begin(dir string, used bool) error {
	c := &catalog{path: filepath.Join(dir, catalogName), checkpoints: map[fileID]checkpoint{}}
	if err := c.read(func() bool { return c.beginning.Began.IsZero() }); err != nil || !c.beginning.Began.IsZero() {
		return err
	}
	survivors, _ := fs.Glob(os.DirFS(dir), "*/*"+extension+"*") // the pattern is well formed
	c.beginning = Beginning{time.Now().UTC(), used || len(survivors)+len(c.checkpoints) > 0}
	return c.append(catalogLine{Format: Format, Beginning: c.beginning})
}

func readCatalog(dir string) (*catalog, error) {
	c := &catalog{path: filepath.Join(dir, catalogName), checkpoints: map[fileID]checkpoint{}}
	if err := c.read(func() bool { return true }); err != nil {
		return nil, err
	}
	if c.beginning.Began.IsZero() {
		c.beginning = Beginning{time.Now().UTC(), true}
	}
	return c, nil
}

// read skips a damaged line. Its file then has an earlier checkpoint, or is reported as not in the catalog.
func (c *catalog) read(more func() bool) error {
	newest := 0
	_, err := scan(c.path, 0, func(line catalogLine, damage error) bool {
		newest = max(newest, line.Format)
		switch {
		case damage != nil:
		case line.Stream != "":
			c.checkpoints[line.fileID] = line.checkpoint
		case c.beginning.Began.IsZero():
			c.beginning = line.Beginning
		}
		return more()
	})
	if newest > Format {
		return formatversion.TooNew("the journal", newest, Format)
	}
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

// record appends a checkpoint to the catalog. The bytes that it covers must be on the disk.
func (c *catalog) record(m checkpoint) error {
	old, known := c.checkpoints[m.fileID]
	if known && old == m {
		return nil
	}
	if err := c.append(catalogLine{Format: Format, checkpoint: m}); err != nil {
		return err
	}
	c.checkpoints[m.fileID] = m
	return nil
}

func (c *catalog) append(line catalogLine) error {
	f, err := openLineFile(c.path)
	if err != nil {
		return err
	}
	lines := []catalogLine{line}
	if f.size == 0 && line.Stream != "" {
		lines = append(c.lines(), line) // the file was lost while we ran, and we still know what it said
	}
	data, err := encodeLines(lines)
	if err == nil {
		_, err = f.append(data)
	}
	return errors.Join(err, f.close())
}

// compact rewrites the catalog without the checkpoints that have been replaced.
func (c *catalog) compact() error {
	data, err := encodeLines(c.lines())
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(c.path, data)
}

func (c *catalog) lines() []catalogLine {
	lines := []catalogLine{{Format: Format, Beginning: c.beginning}}
	for _, at := range c.files() {
		lines = append(lines, catalogLine{Format: Format, checkpoint: c.checkpoints[at]})
	}
	return lines
}

func (c *catalog) files() []fileID { return slices.SortedFunc(maps.Keys(c.checkpoints), compareFiles) }

func encodeLines(lines []catalogLine) (data []byte, err error) {
	for _, line := range lines {
		encoded, err := json.Marshal(line)
		if err != nil {
			return nil, err
		}
		data = append(append(data, encoded...), '\n')
	}
	return data, nil
}
