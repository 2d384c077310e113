package embed

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"freshet/index/embed/internal/bert"
)

// local is a model that runs in this process.
type local struct {
	*bert.Model
	spec Spec
}

// Describe returns the Spec of the model in a folder, to open it where it lies.
func Describe(dir, name string) (Spec, error) {
	settings, err := bert.ReadSettings(dir)
	if err != nil {
		return Spec{}, err
	}
	spec := Spec{Name: name, Dir: dir, QueryPrefix: settings.QueryPrefix, PassagePrefix: settings.PassagePrefix}
	if spec.QueryPrefix+spec.PassagePrefix == "" {
		spec.QueryPrefix, spec.PassagePrefix = usualPrefixes(name)
	}
	spec.Checksum, err = checksum(dir)
	return spec.withID(), err
}

// checksum covers every file that bears on the vectors.
func checksum(dir string) (string, error) {
	sum := sha256.New()
	for _, name := range bert.Files {
		file, err := os.Open(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) && !bert.Required(name) {
			continue
		}
		if err != nil {
			return "", err
		}
		size, err := io.Copy(sum, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return "", err
		}
		fmt.Fprintln(sum, name, size)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

// Check returns an error unless a local model's files are as they were when it was named.
func (s Spec) Check() error {
	const advice = "get it again with `freshet model get` or `freshet model use`"
	switch sum, err := checksum(s.Dir); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the model %s is missing from %s; %s", s.Name, s.Dir, advice)
	case err != nil:
		return fmt.Errorf("read the model %s: %w", s.Name, err)
	case sum != s.Checksum:
		return fmt.Errorf("the model %s in %s is damaged or was changed; %s", s.Name, s.Dir, advice)
	}
	return nil
}

func openLocal(spec Spec) (Embedder, error) {
	if err := spec.Check(); err != nil {
		return nil, err
	}
	model, err := bert.Load(spec.Dir)
	if err != nil {
		return nil, fmt.Errorf("the model %s: %w", spec.Name, err)
	}
	return local{model, spec}, nil
}

func (l local) Passages(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := l.Many(ctx, withPrefix(l.spec.PassagePrefix, texts))
	if err := l.finish(err, vectors...); err != nil {
		return nil, err
	}
	return vectors, nil
}

func (l local) Query(ctx context.Context, text string) ([]float32, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	vector, err := l.Exact(l.spec.QueryPrefix + text)
	if err := l.finish(err, vector); err != nil {
		return nil, err
	}
	return vector, nil
}

func (l local) finish(err error, vectors ...[]float32) error {
	if err == nil {
		err = normalize(vectors...)
	}
	if err != nil {
		return fmt.Errorf("the model %s: %w", l.spec.Name, err)
	}
	return nil
}
