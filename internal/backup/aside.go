package backup

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"freshet/internal/atomicfile"
	"freshet/internal/datadir"
	"freshet/internal/disk"
)

// AsidePrefix begins the name of each folder, inside the data folder, that holds what a restore replaced.
const AsidePrefix = "before-restore-"

// withAsideFolders returns the data folder, and those that earlier restores have set aside in it.
// A restore that was cut short may have left the latest journal in one of those.
func withAsideFolders(dir string) []string {
	folders := []string{dir}
	entries, _ := os.ReadDir(dir) // a new data folder is not there yet
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), AsidePrefix) {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	return folders
}

// setAside moves a data folder's contents into a new folder inside it, which it returns if there was anything to move. The files
// that name its indexes in a cluster stay, so that the next build deletes those indexes. So do the models and their vectors, which no backup holds.
func setAside(dir string) (string, error) {
	aside := filepath.Join(dir, AsidePrefix+time.Now().UTC().Format("20060102-150405.000"))
	if err := os.RemoveAll(filepath.Join(dir, disk.ReserveName)); err != nil {
		return "", err
	}
	err := moveEntries(filepath.Join(dir, datadir.Versions), filepath.Join(aside, datadir.Versions), func(name string) bool {
		return !strings.HasPrefix(name, "cluster")
	})
	if err != nil {
		return "", err
	}
	err = moveEntries(dir, aside, func(name string) bool {
		return !slices.Contains([]string{datadir.Versions, datadir.Models, datadir.Vectors, datadir.Credentials, datadir.LostAndFound}, name) &&
			!strings.HasPrefix(name, AsidePrefix) && !strings.HasPrefix(name, atomicfile.TempPrefix)
	})
	if _, missing := os.Stat(aside); missing != nil {
		return "", err
	}
	return aside, err
}

func moveEntries(from, to string, moves func(name string) bool) error {
	entries, err := os.ReadDir(from)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, entry := range entries {
		if !moves(entry.Name()) {
			continue
		}
		if err := os.MkdirAll(to, 0o700); err != nil {
			return err
		}
		if err := atomicfile.Rename(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
