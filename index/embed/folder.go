package embed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"freshet/index/embed/internal/bert"
	"freshet/internal/atomicfile"
	"freshet/internal/config"
	"freshet/internal/datadir"
)

// Each model in the data folder has a folder named for its checksum, which is never edited and holds its Spec too.
// A former model stays until it is removed, since an older version of the index may name it.
const (
	specFile = "freshet.json"
	// incomingDir holds the model that is being downloaded or copied.
	incomingDir = "incoming"
)

// Installed lists the models in a data folder, by name.
func Installed(dataDir string) ([]Spec, error) {
	dir := filepath.Join(dataDir, datadir.Models)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var specs []Spec
	for _, entry := range entries {
		if spec, err := readSpec(filepath.Join(dir, entry.Name(), specFile)); err == nil && entry.Name() != incomingDir {
			specs = append(specs, spec.At(dataDir, config.Config{}))
		}
	}
	slices.SortStableFunc(specs, func(a, b Spec) int { return strings.Compare(a.Name, b.Name) })
	return specs, nil
}

// Choose makes an installed model the data folder's own.
func Choose(dataDir string, spec Spec) error {
	if err := spec.Check(); err != nil {
		return err
	}
	spec.Dir = ""
	return atomicfile.WriteJSON(filepath.Join(dataDir, datadir.ChosenModel), spec)
}

// ChooseNone leaves the data folder without a chosen model.
func ChooseNone(dataDir string) error {
	if err := os.Remove(filepath.Join(dataDir, datadir.ChosenModel)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return atomicfile.Sync(dataDir)
}

// IsCalled reports whether name is an installed model's name or its folder's.
func (s Spec) IsCalled(name string) bool {
	return name == s.Name || filepath.Base(name) == filepath.Base(s.Dir)
}

// Delete deletes an installed model that is not the chosen one. Processes that have it open go on using it.
func Delete(dataDir string, cfg config.Config, name string) (Spec, error) {
	chosen, _, err := Chosen(dataDir, cfg)
	if err != nil {
		return Spec{}, err
	}
	named, err := Installed(dataDir)
	named = slices.DeleteFunc(named, func(s Spec) bool { return !s.IsCalled(name) })
	others := slices.DeleteFunc(slices.Clone(named), func(s Spec) bool { return s.Dir == chosen.Dir })
	switch {
	case err != nil:
		return Spec{}, err
	case len(named) == 0:
		return Spec{}, fmt.Errorf("there is no model %q here; `freshet model list` shows them", name)
	case len(others) == 0:
		return Spec{}, fmt.Errorf("%s is in use; choose another model, or run `freshet model off` first", chosen.Name)
	case len(others) > 1:
		return Spec{}, fmt.Errorf("%d models are called %s; name the folder that `freshet model list` shows", len(others), name)
	}
	models, err := lockModels(dataDir)
	if err != nil {
		return Spec{}, err
	}
	defer models.Close()
	return others[0], os.RemoveAll(others[0].Dir)
}

// Room returns an error if so many bytes more may not be written. A nil Room has no limit.
type Room func(bytes int64) error

func (r Room) check(bytes int64) error {
	if r == nil {
		return nil
	}
	return r(bytes)
}

// Copy installs the model in a folder of the operator's. Later changes to that folder then cannot harm an index.
func Copy(ctx context.Context, dataDir, from string, room Room) (Spec, error) {
	from, err := filepath.Abs(from)
	if err != nil {
		return Spec{}, err
	}
	var present []string
	var size int64
	for _, name := range bert.Files {
		if info, err := os.Stat(filepath.Join(from, name)); err == nil {
			present, size = append(present, name), size+info.Size()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return Spec{}, err
		}
	}
	if err := wantFiles(present); err != nil {
		return Spec{}, fmt.Errorf("%s: %w", from, err)
	}
	return install(ctx, dataDir, folderName(from), func(incoming string) error {
		if err := errors.Join(os.RemoveAll(incoming), room.check(size)); err != nil {
			return err
		}
		for _, name := range present {
			if err := copyFile(filepath.Join(incoming, name), filepath.Join(from, name)); err != nil {
				return errors.Join(err, os.RemoveAll(incoming))
			}
		}
		return nil
	})
}

// folderName names a model by its folder, which in Hugging Face's cache is models--OWNER--NAME/snapshots/COMMIT.
func folderName(dir string) string {
	if name, cached := strings.CutPrefix(filepath.Base(filepath.Dir(filepath.Dir(dir))), "models--"); cached {
		return strings.ReplaceAll(name, "--", "/")
	}
	return filepath.Base(dir)
}

func wantFiles(present []string) error {
	missing := slices.DeleteFunc(slices.Clone(bert.Files), func(name string) bool { return !bert.Required(name) || slices.Contains(present, name) })
	if len(missing) > 0 {
		return fmt.Errorf("it lacks %s; Freshet reads a model as sentence-transformers saves it", strings.Join(missing, ", "))
	}
	return nil
}

func copyFile(to, from string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(to, func(w io.Writer) error {
		_, err := io.Copy(w, file)
		return err
	})
}

// install has fill put a model's files in a folder, tries the model, and moves it into place. What a failed fill leaves is kept for the next.
func install(ctx context.Context, dataDir, name string, fill func(incoming string) error) (Spec, error) {
	models, err := lockModels(dataDir)
	if err != nil {
		return Spec{}, err
	}
	defer models.Close()
	incoming := filepath.Join(models.Name(), incomingDir)
	if err := fill(incoming); err != nil {
		return Spec{}, err
	}
	defer os.RemoveAll(incoming)
	spec, err := Describe(incoming, name)
	if err != nil {
		return Spec{}, fmt.Errorf("%s: %w", name, err)
	}
	if err := try(ctx, spec); err != nil {
		return Spec{}, err
	}
	spec.Dir = ""
	if err := atomicfile.WriteJSON(filepath.Join(incoming, specFile), spec); err != nil {
		return Spec{}, err
	}
	if spec = spec.At(dataDir, config.Config{}); spec.Check() == nil { // the same files, perhaps by another name, and perhaps in use
		return spec, atomicfile.Rename(filepath.Join(incoming, specFile), filepath.Join(spec.Dir, specFile))
	}
	if err := os.RemoveAll(spec.Dir); err != nil {
		return Spec{}, err
	}
	return spec, atomicfile.Rename(incoming, spec.Dir)
}

// lockModels opens the folder of the models, and holds it until that is closed.
func lockModels(dataDir string) (*os.File, error) {
	dir := filepath.Join(dataDir, datadir.Models)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, datadir.Explain(dataDir, err)
	}
	models, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(models.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		err = errors.New("another command is installing a model in this data folder; wait for it to end")
	}
	if err != nil {
		return nil, errors.Join(err, models.Close())
	}
	return models, nil
}

// try opens a model and embeds a text with it.
func try(ctx context.Context, spec Spec) error {
	model, err := Open(spec)
	if err != nil {
		return err
	}
	_, err = model.Query(ctx, "a short text")
	return errors.Join(err, model.Close())
}
