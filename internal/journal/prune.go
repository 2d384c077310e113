package journal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/klauspost/compress/gzip"

	"freshet/internal/atomicfile"
)

// neverPruned are the small streams that are read from their first day: for the record of removals,
// the history of versions and the list of watchers.
var neverPruned = []Stream{Removal{}.Stream(), "releases", Watcher{}.Stream()}

// CompressAndPrune compresses the files of days that ended by the time compress, and deletes those that ended by the time prune,
// except in the neverPruned streams. The catalog remembers a pruned day. Calls must not overlap.
func (j *Journal) CompressAndPrune(ctx context.Context, compress, prune time.Time) error {
	var ids []fileID
	err := j.locked(func() error {
		ids = j.catalog.files()
		return nil
	})
	changed := false
	for _, at := range ids {
		if err = errors.Join(err, ctx.Err()); err != nil {
			break
		}
		_, end := at.span()
		plain, zipped := exists(at.path(j.dir)), exists(at.path(j.dir)+compressed)
		if !end.After(prune) && !slices.Contains(neverPruned, at.Stream) && (plain || zipped) {
			changed, err = true, j.prune(at)
		} else if !end.After(compress) && plain {
			changed, err = true, j.compress(at)
		}
	}
	if err == nil && changed {
		err = j.locked(func() error { return errors.Join(atomicfile.Sweep(j.dir), j.catalog.compact()) })
	}
	if err != nil {
		return fmt.Errorf("tidy the journal: %w", err)
	}
	return nil
}

// withFileClosed runs do under the lock, with that file closed.
func (j *Journal) withFileClosed(at fileID, do func() error) error {
	return j.locked(func() error {
		if f := j.files[at.Stream]; f != nil && f.written.fileID == at {
			if err := j.closeStream(at.Stream); err != nil {
				return err
			}
		}
		return do()
	})
}

func (j *Journal) prune(at fileID) error {
	return j.withFileClosed(at, func() error {
		if err := j.catalog.record(checkpoint{fileID: at, Pruned: true}); err != nil {
			return err
		}
		j.forgetSummaries(at)
		return errors.Join(remove(at.path(j.dir)), remove(at.path(j.dir)+compressed))
	})
}

// compress does its slow part without the lock. While both forms of a file exist, the plain one counts.
func (j *Journal) compress(at fileID) error {
	path := at.path(j.dir)
	plain, err := os.Open(path)
	if err != nil {
		return ignoreMissing(err)
	}
	defer plain.Close()
	if err := atomicfile.Sweep(filepath.Dir(path)); err != nil {
		return err
	}
	var size int64
	err = atomicfile.Write(path+compressed, func(w io.Writer) (err error) {
		zipped := gzip.NewWriter(w)
		size, err = io.Copy(zipped, plain)
		return errors.Join(err, zipped.Close())
	})
	if err != nil {
		return err
	}
	return j.withFileClosed(at, func() error {
		info, err := os.Stat(path)
		if err != nil {
			return ignoreMissing(err)
		}
		if info.Size() != size {
			return remove(path + compressed) // a late line came meanwhile
		}
		return remove(path)
	})
}

// expand makes a compressed file plain again, for a line that comes late.
func expand(path string) error {
	f, err := openLines(path)
	if err != nil {
		return ignoreMissing(err)
	}
	defer f.Close()
	if f.zipped == nil {
		return nil
	}
	err = atomicfile.Write(path, func(w io.Writer) error {
		_, err := io.Copy(w, f)
		return err
	})
	if err != nil {
		return err
	}
	return remove(path + compressed)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func remove(path string) error { return ignoreMissing(os.Remove(path)) }

func ignoreMissing(err error) error {
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

// Pruned reports whether CompressAndPrune has deleted any file from between two times.
func (j *Journal) Pruned(from, to time.Time) (pruned bool, err error) {
	err = j.locked(func() error {
		for at, m := range j.catalog.checkpoints {
			pruned = pruned || (m.Pruned && at.overlaps(from, to))
		}
		return nil
	})
	return pruned, err
}
