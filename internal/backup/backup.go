// Package backup writes and reads the one file that holds an installation.
//
// A backup is a gzipped tar: backup.json with the format, the store, then every other file of the
// data folder. Versions are left out, since the store rebuilds them, and so is the control socket.
// So are the console's credentials: a backup opens no console, and a restore revives no rotated token.
// Nor does it hold the credentials of sources, which a restore leaves as they are.
package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"freshet/internal/atomicfile"
	"freshet/internal/datadir"
	"freshet/internal/disk"
	"freshet/internal/journal"
	"freshet/internal/store"
)

// Format is the number of the backup's layout.
const Format = 1

const (
	labelName = "backup.json"
)

// leftOut are the names that the walk over the data folder passes by.
var leftOut = []string{store.FileName, datadir.Versions, datadir.Models, datadir.Vectors, datadir.Admin, datadir.Credentials, disk.ReserveName, datadir.LostAndFound}

// label is a backup's first entry.
type label struct {
	Format int       `json:"format"`
	Made   time.Time `json:"made"`
}

// Save makes the file at path from what fill writes, a backup of the data folder dir.
func Save(path, dir string, fill func(io.Writer) error) error {
	if err := checkTarget(path, dir); err != nil {
		return err
	}
	return atomicfile.Write(path, fill)
}

// Verify fails with store.ErrDamaged on damage that only a backup can mend, so that the last sound one is not replaced.
func Verify(s *store.Store) error {
	_, damaged, err := s.Check()
	if err == nil && slices.ContainsFunc(damaged, func(damage store.Damage) bool { return !damage.IsContent() }) {
		return store.ErrDamaged
	}
	return err
}

// Write backs up the data folder dir, whose store may be in use.
func Write(ctx context.Context, to io.Writer, dir string, s *store.Store, j *journal.Journal) error {
	zipped, err := gzip.NewWriterLevel(cancellable{ctx, to}, gzip.BestSpeed)
	if err != nil {
		return err
	}
	w := writer{tar.NewWriter(zipped), time.Now()}
	first, err := json.Marshal(label{Format, w.made})
	if err != nil {
		return err
	}
	if err := w.add(labelName, int64(len(first)), bytes.NewReader(first)); err != nil {
		return err
	}
	// The store goes first: the journal is written ahead of it, and so covers all that it holds.
	err = s.Snapshot(func(size int64, data io.WriterTo) error { return w.add(store.FileName, size, data) })
	if err != nil {
		return err
	}
	// The frozen reports go before the journal, which must cover them too.
	if err := w.addFolder(dir, datadir.Journal); err != nil {
		return err
	}
	err = j.Snapshot(func(name string, size int64, data io.Reader) error {
		return w.add(datadir.Journal+"/"+name, size, bufio.NewReader(data))
	})
	if err != nil {
		return err
	}
	if err := w.tar.Close(); err != nil {
		return err
	}
	return zipped.Close()
}

// checkTarget keeps a slip of the hand from overwriting the data, or any file that is not an earlier backup.
func checkTarget(path, dir string) error {
	home, err := os.Stat(dir)
	if err != nil {
		return err
	}
	folder, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return fmt.Errorf("cannot write %s: its folder does not exist", path)
	}
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if info, err := os.Stat(folder); err == nil && os.SameFile(info, home) {
			return fmt.Errorf("%s is inside the data folder; keep a backup somewhere else", path)
		}
	}
	info, err := os.Stat(path)
	if err != nil || (info.Mode().IsRegular() && info.Size() == 0) {
		return nil
	}
	if info.Mode().IsRegular() {
		if old, err := openArchive(path); err == nil {
			return old.Close()
		}
	}
	return fmt.Errorf("%s exists and is not a Freshet backup; choose another file name", path)
}

type writer struct {
	tar  *tar.Writer
	made time.Time
}

func (w writer) add(name string, size int64, data io.WriterTo) error {
	if err := w.tar.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: w.made}); err != nil {
		return err
	}
	_, err := data.WriteTo(w.tar)
	return err
}

func (w writer) addFolder(dir, except string) error {
	folder := os.DirFS(dir)
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == except || slices.Contains(leftOut, name) || strings.HasPrefix(entry.Name(), atomicfile.TempPrefix) || strings.HasPrefix(name, AsidePrefix):
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		info, err := fs.Stat(folder, name) // the settings may be a link
		if err != nil || !info.Mode().IsRegular() {
			return nil
		}
		f, err := folder.Open(name)
		if err != nil {
			return err
		}
		defer f.Close()
		if info, err = f.Stat(); err != nil { // it may have been replaced just now
			return err
		}
		return w.add(name, info.Size(), bufio.NewReader(io.LimitReader(f, info.Size())))
	})
}

type cancellable struct {
	ctx context.Context
	io.Writer
}

func (c cancellable) Write(data []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Writer.Write(data)
}
