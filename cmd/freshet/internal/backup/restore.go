package backup

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"freshet/internal/atomicfile"
	"freshet/internal/newer"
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

// Restore unpacks the backup at path into dir, which must be empty. A bad backup leaves it empty.
func Restore(path, dir string) (Label, error) {
	a, err := openArchive(path)
	if err != nil {
		return Label{}, err
	}
	defer a.Close()
	if a.label.Format > Format {
		return Label{}, newer.Format(path, a.label.Format, Format)
	}
	if err := claim(dir); err != nil {
		return Label{}, err
	}
	// The data folder may be a mount point, so its entries are moved in rather than the folder itself.
	temp, err := os.MkdirTemp(dir, atomicfile.TempPrefix)
	if err != nil {
		return Label{}, err
	}
	defer os.RemoveAll(temp)
	if err := a.unpack(temp); err != nil {
		return Label{}, fmt.Errorf("nothing was restored from %s: %w", path, err)
	}
	entries, err := os.ReadDir(temp)
	for _, entry := range entries {
		err = errors.Join(err, atomicfile.Rename(filepath.Join(temp, entry.Name()), filepath.Join(dir, entry.Name())))
	}
	return a.label, err
}

func claim(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Name() != "lost+found" && !strings.HasPrefix(entry.Name(), atomicfile.TempPrefix) {
			return fmt.Errorf("%s is not empty; restore into an empty folder with --data, so that nothing is overwritten", dir)
		}
	}
	return atomicfile.Sweep(dir)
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
