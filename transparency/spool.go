package transparency

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"freshet/internal/atomicfile"
	"freshet/internal/formatversion"
)

const spoolFormat = 1

// spool is a folder with a file for each check that has not been delivered, and one for the latest check.
type spool struct {
	dir    string
	latest time.Time
}

type spoolFile struct {
	Format int `json:"format"`
	Check
}

const latestFile = "latest.json"

// openSpool gives each service and place a folder of its own under parent.
func openSpool(parent, service, place string) (*spool, error) {
	s := &spool{dir: filepath.Join(parent, digestOf(strings.TrimSuffix(service, "/") + " " + placeKey(place))[:16])}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, fmt.Errorf("make a folder for the results: %w; choose another with --data", err)
	}
	latest, _ := s.read(latestFile) // without it, the interval is checked once more
	s.latest = latest.At
	return s, nil
}

func (s *spool) path(c Check) string {
	return filepath.Join(s.dir, fmt.Sprintf("check-%d.json", c.At.UnixNano()))
}

func (s *spool) add(c Check) error {
	s.latest = c.At
	file := spoolFile{spoolFormat, c}
	if err := atomicfile.WriteJSON(s.path(c), file); err != nil {
		return err
	}
	return atomicfile.WriteJSON(filepath.Join(s.dir, latestFile), file)
}

func (s *spool) read(name string) (file spoolFile, err error) {
	err = atomicfile.ReadJSON(filepath.Join(s.dir, name), &file)
	return file, err
}

// waiting returns the checks, oldest first. It leaves out those dated in the future, as after the clock was set back.
func (s *spool) waiting() (checks []Check, err error) {
	names, err := fs.Glob(os.DirFS(s.dir), "check-*.json")
	for _, name := range names {
		path := filepath.Join(s.dir, name)
		switch file, err := s.read(name); {
		case file.Format > spoolFormat:
			return nil, formatversion.TooNew(path, file.Format, spoolFormat)
		case err != nil || s.path(file.Check) != path:
			if os.Rename(path, path+".damaged") == nil {
				slog.Warn("a damaged result is set aside, and counts as a check not made", "path", path+".damaged")
			}
		case !file.At.After(time.Now()):
			checks = append(checks, file.Check)
		}
	}
	return checks, err
}

func (s *spool) forget(checks []Check) error {
	for _, c := range checks {
		if err := os.Remove(s.path(c)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}
