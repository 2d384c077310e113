package backup

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"

	"freshet/internal/atomicfile"
	"freshet/internal/formatversion"
	"freshet/internal/store"
)

// archive is an open backup whose label has been read.
type archive struct {
	io.Closer
	label    Label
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
	Label
	// Aside is the folder that holds what was in the data folder, or is empty if nothing was.
	Aside string
}

// Restore unpacks the backup at path into the data folder dir, and sets aside what is there. Before anything is moved,
// amend may change the unpacked folder. After an error in either, dir is as it was.
func Restore(path, dir string, amend func(unpacked string, label Label) error) (Restored, error) {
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
	if err = a.unpack(temp); err == nil {
		err = amend(temp, a.label)
	}
	if err != nil {
		return Restored{}, fmt.Errorf("nothing was restored from %s: %w", path, err)
	}
	aside, err := setAside(dir)
	if err == nil {
		err = moveEntries(temp, dir, func(string) bool { return true })
	}
	if err != nil {
		return Restored{}, fmt.Errorf("%w; nothing is lost, so run the same command again", err)
	}
	return Restored{a.label, aside}, nil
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
