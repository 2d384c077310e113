package backup

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"freshet/internal/atomicfile"
	"freshet/internal/datadir"
	"freshet/internal/formatversion"
	"freshet/internal/journal"
	"freshet/internal/store"
)

// archive is an open backup whose label has been read.
type archive struct {
	io.Closer
	label    label
	unzipped io.Reader
	tar      *tar.Reader
}

func openArchive(path string) (*archive, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	a := &archive{Closer: f}
	if a.unzipped, err = gzip.NewReader(f); err == nil {
		a.tar = tar.NewReader(a.unzipped)
		first, err := a.tar.Next()
		if err == nil && first.Name == labelName && json.NewDecoder(a.tar).Decode(&a.label) == nil {
			return a, nil
		}
	}
	_ = f.Close()
	return nil, fmt.Errorf("%s is not a Freshet backup; give a file that `freshet backup` wrote", path)
}

// Restored tells what Restore did.
type Restored struct {
	// Made is the time of the backup.
	Made time.Time
	// Aside is the folder that holds what was in the data folder, or is empty if nothing was.
	Aside string
	store.Carried
	// Unknown says why some removals since the backup may not have been carried over, or is empty.
	Unknown string
}

// ApplyRemovals opens an unpacked backup as a data folder, and makes the given removals in it. Of sofar, Made and Unknown are set.
type ApplyRemovals func(dir string, removals []journal.Removal, sofar Restored) (store.Carried, error)

// Restore unpacks the backup at path into the data folder dir. It sets aside what is there, and carries over the removals
// made since the backup. If unpacking or carrying over fails, dir is left as it was.
func Restore(path, dir string, apply ApplyRemovals) (Restored, error) {
	if err := checkRestoreTarget(dir); err != nil {
		return Restored{}, err
	}
	a, err := openArchive(path)
	if err != nil {
		return Restored{}, err
	}
	defer a.Close()
	if a.label.Format > Format {
		return Restored{}, formatversion.TooNew(path, a.label.Format, Format)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Restored{}, err
	}
	unlock, err := store.Lock(filepath.Join(dir, store.FileName))
	if err != nil {
		return Restored{}, err
	}
	defer unlock()
	if err := atomicfile.Sweep(dir); err != nil {
		return Restored{}, err
	}
	// The data folder may be a mount point, so its entries are moved rather than the folder itself.
	temp, err := os.MkdirTemp(dir, atomicfile.TempPrefix)
	if err != nil {
		return Restored{}, err
	}
	defer os.RemoveAll(temp)
	done := Restored{Made: a.label.Made}
	if err = a.unpack(temp); err == nil {
		err = done.carryOver(dir, temp, apply)
	}
	if err != nil {
		return Restored{}, fmt.Errorf("nothing was restored from %s: %w", path, err)
	}
	if done.Aside, err = setAside(dir); err == nil {
		err = moveEntries(temp, dir, func(string) bool { return true })
	}
	if err != nil {
		return Restored{}, fmt.Errorf("%w; nothing is lost, so run the same command again", err)
	}
	return done, nil
}

// checkRestoreTarget accepts a data folder, an empty or missing one, and what an interrupted restore has left.
func checkRestoreTarget(dir string) error {
	if err := datadir.CheckOwner(dir); err != nil {
		return err
	}
	entries, _ := os.ReadDir(dir) // restoring will meet the same error
	hasFiles := slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return e.Name() != datadir.LostAndFound && !strings.HasPrefix(e.Name(), atomicfile.TempPrefix)
	})
	if hasFiles && datadir.Check(dir) != nil && len(withAsideFolders(dir)) == 1 {
		return fmt.Errorf("%s is not empty, and is no Freshet data folder; name the right one, or an empty one, with --data", dir)
	}
	return nil
}

func (a *archive) unpack(dir string) error {
	for {
		header, err := a.tar.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return damaged(err)
		}
		if header.Typeflag != tar.TypeReg || !filepath.IsLocal(header.Name) {
			return damaged(fmt.Errorf("it holds %q, which no backup does", header.Name))
		}
		path := filepath.Join(dir, header.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		err = atomicfile.Write(path, func(w io.Writer) error {
			_, err := io.Copy(w, a.tar)
			return err
		})
		if _, ours := errors.AsType[*os.PathError](err); ours {
			return err
		} else if err != nil {
			return damaged(errors.Unwrap(err))
		}
	}
	// gzip checks its checksum only at the very end.
	if _, err := io.Copy(io.Discard, a.unzipped); err != nil {
		return damaged(err)
	}
	if _, err := os.Stat(filepath.Join(dir, store.FileName)); err != nil {
		return damaged(errors.New("it holds no store"))
	}
	return nil
}

func damaged(cause error) error {
	return fmt.Errorf("the backup is damaged or cut short (%w); use another copy", cause)
}
