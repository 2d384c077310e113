package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync/atomic"
	"syscall"

	"freshet/internal/atomicfile"
	"freshet/internal/cluster"
	"freshet/internal/cluster/blobs"
	"freshet/internal/textfmt"
)

// spareBytes of the disk are left for the change log.
const spareBytes = 32 << 20

// plainName matches what may name a version's folder or a model's.
var plainName = regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z.-]*$`)

// fetcher brings files from the bucket to the disk.
type fetcher struct {
	conn *cluster.Conn
	key  *atomic.Pointer[key]
	free func(dir string) (int64, error)
	// damaged is the file that last came damaged, until it has come whole.
	damaged atomic.Pointer[blobs.File]
}

func (f *fetcher) get(ctx context.Context, file blobs.File, w io.Writer) error {
	k := f.key.Load()
	if k == nil {
		return errNoKey
	}
	err := k.bucket(f.conn).Get(ctx, file, w)
	if last := f.damaged.Load(); errors.Is(err, blobs.ErrDamaged) {
		f.damaged.Store(&file)
	} else if last != nil && *last == file && ctx.Err() == nil {
		f.damaged.Store(nil)
	}
	return err
}

func (f *fetcher) checkRoom(dir string, bytes int64) error {
	if free, err := f.free(dir); err == nil && bytes > 0 && free < bytes+spareBytes {
		return fmt.Errorf("%w: it needs %s, and %s are free", syscall.ENOSPC, textfmt.Bytes(bytes+spareBytes), textfmt.Bytes(free))
	}
	return nil
}

func unfinished(name string) string { return atomicfile.TempPrefix + name }

// folder replaces dir by one that holds some files, and whatever finish adds. It links those that it finds intact at the paths in
// local, and fetches the others. A later call goes on with the files that a failed one has got.
func (f *fetcher) folder(ctx context.Context, dir string, files map[string]blobs.File, local map[blobs.File][]string, finish func(dir string) error) error {
	draft := filepath.Join(filepath.Dir(dir), unfinished(filepath.Base(dir)))
	if err := os.MkdirAll(draft, 0o700); err != nil {
		return err
	}
	var lacking []string
	var bytes int64
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("it names the file %q, which lies outside its folder", name)
		}
		path := filepath.Join(draft, name)
		if err := errors.Join(ctx.Err(), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
			return err
		}
		if _, err := os.Lstat(path); err != nil && !link(path, files[name], local[files[name]]) {
			lacking, bytes = append(lacking, name), bytes+files[name].Bytes
		}
	}
	if err := f.checkRoom(draft, bytes); err != nil {
		return err
	}
	for _, name := range lacking {
		var cause error // without the path, which tells nobody anything
		err := atomicfile.Write(filepath.Join(draft, name), func(w io.Writer) error {
			cause = f.get(ctx, files[name], flushing{w})
			return cause
		})
		if cause != nil {
			return cause
		} else if err != nil {
			return err
		}
	}
	if err := errors.Join(finish(draft), syncFolders(draft)); err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return atomicfile.Rename(draft, dir)
}

// flushing syncs a file after each part. A large backlog of writes would hold up the change log's own syncs.
type flushing struct{ io.Writer }

func (f flushing) Write(part []byte) (int, error) {
	n, err := f.Writer.Write(part)
	if file, ok := f.Writer.(*os.File); ok && err == nil && n >= 1<<20 {
		err = file.Sync()
	}
	return n, err
}

// link gives the first intact one among some copies of a file another name. Without hard links, the file is fetched instead.
func link(path string, file blobs.File, copies []string) bool {
	return slices.ContainsFunc(copies, func(from string) bool {
		found, err := blobs.DescribeFile(from)
		return err == nil && found == file && os.Link(from, path) == nil
	})
}

func syncFolders(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return atomicfile.Sync(path)
	})
}
