package replica

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"freshet/internal/atomicfile"
	"freshet/internal/formatversion"
)

// A replica keeps all but its versions and models in one folder. The head is written after what it names, so a crash leaves the
// state before or the state after. Its format covers the parts and the changes.
const (
	copyFolder    = "replica"
	keyName       = "key.json"
	headName      = "head.json"
	silenceName   = "silence.json"
	servingName   = "serving.json"
	partsFolder   = "parts"
	changesFolder = "changes"

	copyFormat = 1
)

// copyDir is the path of that folder.
type copyDir string

func (d copyDir) path(names ...string) string {
	return filepath.Join(string(d), filepath.Join(names...))
}

func (d copyDir) create() error {
	return errors.Join(os.MkdirAll(d.path(partsFolder), 0o700), os.MkdirAll(d.path(changesFolder), 0o700), atomicfile.Sweep(string(d)))
}

type numbered[T any] struct {
	Format int `json:"format"`
	Value  T   `json:"value"`
}

func writeNumbered[T any](path string, value T) error {
	return atomicfile.WriteJSON(path, numbered[T]{copyFormat, value})
}

// readNumbered fails only on a newer format. What is damaged is fetched again.
func readNumbered[T any](path string) (value T, found bool, err error) {
	var file numbered[T]
	switch err := atomicfile.ReadJSON(path, &file); {
	case file.Format > copyFormat:
		return value, false, formatversion.TooNew(path, file.Format, copyFormat)
	case err == nil && file.Format > 0:
		return file.Value, true, nil
	case !errors.Is(err, os.ErrNotExist):
		slog.Warn("a file of the replica's copy cannot be read, and is written anew", "file", path, "error", err)
	}
	return value, false, nil
}

// readState returns nil if there is none.
func (d copyDir) readState() (*state, error) {
	h, found, err := readNumbered[head](d.path(headName))
	if !found {
		return nil, err
	}
	s, err := state{}.with(h, func(digest string) ([]byte, error) { return os.ReadFile(d.path(partsFolder, filepath.Base(digest))) })
	if err != nil {
		slog.Warn("the replica's copy is damaged, and is fetched again", "error", err)
	}
	return s, nil
}

// writeState is told the head that is on the disk, if any.
func (d copyDir) writeState(s *state, saved head) error {
	keep := map[string]bool{}
	for name, c := range s.contents {
		if keep[c.digest] = true; saved.Parts[name] != c.digest {
			if err := atomicfile.WriteBytes(d.path(partsFolder, c.digest), c.data); err != nil {
				return err
			}
		}
	}
	if err := writeNumbered(d.path(headName), s.head); err != nil {
		return err
	}
	return keepOnly(d.path(partsFolder), keep)
}

// erase deletes files, durably. It works on a full disk.
func (d copyDir) erase(names ...string) (err error) {
	for _, name := range names {
		err = errors.Join(err, os.RemoveAll(d.path(name)))
	}
	return errors.Join(err, atomicfile.Sync(string(d)))
}

// keepOnly deletes the other entries of a folder.
func keepOnly(dir string, names map[string]bool) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if !names[entry.Name()] {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
