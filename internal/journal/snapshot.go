package journal

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Snapshot calls add with each file of the journal and its path in the journal's folder, while writing and pruning go on. The
// catalog comes last and describes the files as they were copied, so the copy has no gaps that the original lacks.
func (j *Journal) Snapshot(add func(name string, size int64, data io.Reader) error) error {
	taken := catalog{checkpoints: map[fileID]checkpoint{}}
	var ids []fileID
	err := j.locked(func() error {
		taken.beginning, ids = j.catalog.beginning, j.catalog.files()
		names, err := fs.Glob(os.DirFS(j.dir), "*/????-??-??"+extension+"*")
		for _, name := range names {
			day, _, _ := strings.Cut(path.Base(name), extension)
			ids = append(ids, fileID{Stream(path.Dir(name)), day})
		}
		return err
	})
	if err != nil {
		return err
	}
	slices.SortFunc(ids, compareFiles)
	for _, at := range slices.Compact(ids) {
		if err := j.snapshotFile(at, &taken, add); err != nil {
			return err
		}
	}
	data, err := encodeLines(taken.lines())
	if err != nil {
		return err
	}
	return add(catalogName, int64(len(data)), bytes.NewReader(data))
}

// snapshotFile needs the lock only to open the file, which stays readable if it is compressed or pruned afterwards.
func (j *Journal) snapshotFile(at fileID, taken *catalog, add func(string, int64, io.Reader) error) error {
	var f *os.File
	var info os.FileInfo
	name := at.name()
	err := j.locked(func() (err error) {
		if m, listed := j.checkpointOf(at); listed {
			taken.checkpoints[at] = m
		}
		if !exists(at.path(j.dir)) {
			name += compressed
		}
		if f, err = os.Open(filepath.Join(j.dir, name)); err != nil {
			return err
		}
		if info, err = f.Stat(); err != nil {
			return errors.Join(err, f.Close())
		}
		return nil
	})
	if err != nil {
		return ignoreMissing(err) // the copied catalog will show that the file is lost
	}
	defer f.Close()
	return add(name, info.Size(), io.LimitReader(f, info.Size()))
}
