package release

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"freshet/internal/atomicfile"
	"freshet/internal/formatversion"
	"freshet/internal/i18n"
)

const (
	activeFile   = "active.json"
	activeFormat = 1
	// A version's ID is when its build began, in UTC, so IDs sort by time.
	idLayout = "20060102-150405.000"
)

var errActiveDamaged = errors.New("versions/" + activeFile + " is damaged; run `freshet build` to write it anew")

// activeVersions is the content of active.json, which says which versions are live and standby.
type activeVersions struct {
	Format  int    `json:"format"`
	Live    string `json:"live,omitempty"`
	Standby string `json:"standby,omitempty"`
	// Held is set from a rollback until the next manual release.
	Held bool `json:"held,omitempty"`
	// Ahead lists versions with a later revision than the store has, as after an older store was put back. They cannot be served.
	Ahead []string `json:"ahead,omitempty"`
	// FailureNotice says why the latest build was not released.
	FailureNotice i18n.Message `json:"setback,omitzero"`
}

// versions returns the IDs of live and standby, in that order, leaving out an empty one.
func (p activeVersions) versions() []string {
	return slices.DeleteFunc([]string{p.Live, p.Standby}, func(id string) bool { return id == "" })
}

// folder is the path of the data folder's versions/.
type folder string

func folderIn(dataDir string) folder { return folder(filepath.Join(dataDir, "versions")) }

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// readActive returns the zero value if there is no file: nothing is live, and the next build is a first one.
func (f folder) readActive() (activeVersions, error) {
	data, err := os.ReadFile(f.path(activeFile))
	if errors.Is(err, os.ErrNotExist) {
		return activeVersions{}, nil
	}
	if err != nil {
		return activeVersions{}, fmt.Errorf("read which version is live: %w", err)
	}
	var p activeVersions
	err = json.Unmarshal(data, &p)
	switch {
	case p.Format > activeFormat:
		return activeVersions{}, formatversion.TooNew("versions/"+activeFile, p.Format, activeFormat)
	case err != nil || p.Format < 1 || slices.ContainsFunc(p.versions(), notID) || (p.Standby != "" && (p.Live == "" || p.Live == p.Standby)):
		return activeVersions{}, errActiveDamaged
	}
	return p, nil
}

func (f folder) writeActive(p activeVersions) error {
	p.Format = activeFormat
	if err := f.create(); err != nil {
		return err
	}
	return atomicfile.WriteJSON(f.path(activeFile), p)
}

func (f folder) create() error {
	if err := os.Mkdir(string(f), 0o700); errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return atomicfile.Sync(filepath.Dir(string(f)))
}

// list returns the IDs of the versions on the disk, oldest first.
func (f folder) list() ([]string, error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	for _, entry := range entries {
		if !notID(entry.Name()) {
			ids = append(ids, entry.Name())
		}
	}
	return ids, err
}

// discard renames first, so that a crash leaves no half of a version under its name.
func (f folder) discard(id string) error {
	discarded := f.path(atomicfile.TempPrefix + id)
	if err := atomicfile.Rename(f.path(id), discarded); err != nil {
		return err
	}
	return os.RemoveAll(discarded)
}

func notID(name string) bool {
	_, err := time.Parse(idLayout, name)
	return err != nil
}

// idAfter returns the ID for a build that begins now. It follows every used one even if the clock was set back.
func idAfter(used []string, now time.Time) string {
	now = now.UTC().Truncate(time.Millisecond)
	for _, id := range used {
		if at, err := time.Parse(idLayout, id); err == nil && !at.Before(now) {
			now = at.Add(time.Millisecond)
		}
	}
	return now.Format(idLayout)
}
