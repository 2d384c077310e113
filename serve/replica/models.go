package replica

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"freshet/index"
	"freshet/index/embed"
	"freshet/internal/atomicfile"
	"freshet/internal/cluster/blobs"
	"freshet/internal/datadir"
	"freshet/internal/notify"
	"freshet/internal/timeutil"
	"freshet/serve"
)

// models keeps the files of the daemon's models on a replica, and their vectors.
type models struct {
	opts    *Options
	fetcher *fetcher
	// wanted returns the daemon's.
	wanted func() []model
	wake   notify.Signal

	turn lock // guards the rest
	// stamps holds those of the folders that are verified, and vectors what is known of each such file.
	stamps  map[string]string
	vectors map[string]*heldVectors
}

// heldVectors is a file that began with some pieces when it was last as info says.
type heldVectors struct {
	info   fs.FileInfo
	pieces []blobs.File
}

func (m *models) here(spec *embed.Spec) *index.Model {
	return index.ModelIn(m.opts.Dir, m.opts.Config, spec)
}

// run follows the vectors as they grow. inUse returns the models of the versions that are served or wanted.
func (m *models) run(ctx context.Context, inUse func() (specs []*embed.Spec, known bool)) {
	var failing trouble
	var reported error
	for scrubbed := time.Now(); ctx.Err() == nil; {
		scrub := time.Since(scrubbed) > scrubEvery
		if scrub {
			scrubbed = time.Now()
		}
		err := m.tidy(ctx, inUse, scrub)
		specs, _ := inUse()
		for _, wanted := range m.wanted() {
			if slices.ContainsFunc(specs, func(spec *embed.Spec) bool { return spec.ID == wanted.Spec.ID }) {
				err = errors.Join(err, m.ensure(ctx, &wanted.Spec))
			}
		}
		// A piece may be replaced just before it is fetched, so one failure says nothing.
		if failing.note(err); ctx.Err() == nil && (err == nil || failing.times > 3) {
			logChange(reported, err, "search by meaning falls behind the daemon's", "search by meaning has caught up")
			reported = err
		}
		pause(ctx, timeutil.Doubled(watchEvery, failing.times/4, lastRetry), m.wake)
	}
}

// tidy deletes the models that no version uses. With scrub, the others are read again when they are next ensured.
func (m *models) tidy(ctx context.Context, inUse func() ([]*embed.Spec, bool), scrub bool) error {
	if err := m.turn.take(ctx); err != nil {
		return err
	}
	defer m.turn.release()
	if scrub {
		clear(m.stamps)
		clear(m.vectors)
	}
	specs, known := inUse()
	if !known {
		return nil
	}
	keep := map[string]bool{}
	for _, spec := range specs {
		for _, name := range []string{spec.ID, filepath.Base(m.here(spec).Dir)} {
			keep[name], keep[unfinished(name)] = true, true
		}
	}
	return errors.Join(keepOnly(filepath.Join(m.opts.Dir, datadir.Models), keep), keepOnly(filepath.Join(m.opts.Dir, datadir.Vectors), keep))
}

// ensure returns once a model and its vectors are here as the daemon last described them.
func (m *models) ensure(ctx context.Context, spec *embed.Spec) error {
	if spec == nil {
		return nil
	}
	if !plainName.MatchString(spec.ID) || spec.URL == "" && !plainName.MatchString(spec.Checksum) {
		return fmt.Errorf("the model %q has no valid name", spec.Name)
	}
	if err := m.turn.take(ctx); err != nil {
		return err
	}
	defer m.turn.release()
	wanted, here, err := m.wanted(), m.here(spec), blobs.ErrMissing
	if at := slices.IndexFunc(wanted, func(w model) bool { return w.Spec.ID == spec.ID }); at >= 0 {
		if err = m.ensureFolder(ctx, here.Dir, wanted[at].Files); err == nil {
			err = m.ensureVectors(ctx, here.Vectors, wanted[at].Vectors)
		}
	}
	if err != nil {
		return fmt.Errorf("the model %s: %w", spec.Name, err)
	}
	return nil
}

func (m *models) ensureFolder(ctx context.Context, dir string, files map[string]blobs.File) error {
	if dir == "" || len(files) == 0 {
		return nil
	}
	if stamp := serve.Stamp(dir); stamp != "" && stamp == m.stamps[dir] {
		return nil
	}
	if found, err := blobs.DescribeFolder(dir); err != nil || !maps.Equal(found, files) {
		local := map[blobs.File][]string{}
		for name, file := range found {
			local[file] = []string{filepath.Join(dir, name)}
		}
		if err := m.fetcher.folder(ctx, dir, files, local, func(string) error { return nil }); err != nil {
			return err
		}
	}
	m.stamps[dir] = serve.Stamp(dir)
	return nil
}

// ensureVectors adds to the file in place while the daemon's only grows. Search processes notice another one by its identity, so
// if the daemon has written its file anew, a draft is filled and then renamed.
func (m *models) ensureVectors(ctx context.Context, path string, pieces []blobs.File) error {
	if len(pieces) == 0 {
		return os.RemoveAll(path)
	}
	err := m.extend(ctx, path, pieces, false)
	if !errors.Is(err, errRewritten) {
		return err
	}
	draft := filepath.Join(filepath.Dir(path), unfinished(filepath.Base(path)))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := m.extend(ctx, draft, pieces, true); err != nil {
		return err
	}
	m.vectors[path] = m.vectors[draft]
	delete(m.vectors, draft)
	return atomicfile.Rename(draft, path)
}

var errRewritten = errors.New("the file of vectors has been written anew")

// extend makes a file hold some pieces. Unless it is a draft, it changes no byte that is there, and fails with errRewritten.
func (m *models) extend(ctx context.Context, path string, pieces []blobs.File, draft bool) error {
	held := m.vectors[path]
	if info, err := os.Stat(path); err != nil && !draft {
		return errRewritten
	} else if err != nil || held == nil || !isUnchanged(held.info, info) {
		held = &heldVectors{}
		m.vectors[path] = held
	} else if !draft && slices.Equal(held.pieces, pieces) {
		return nil
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	known := held.pieces
	held.pieces = nil
	defer func() { held.info, _ = file.Stat() }()
	var offset int64
	for i, piece := range pieces {
		if i >= len(known) || known[i] != piece {
			known = nil
			if err := m.writePiece(ctx, file, piece, offset, draft); err != nil {
				return err
			}
		}
		held.pieces, offset = pieces[:i+1], offset+piece.Bytes
	}
	if info, err := file.Stat(); err == nil && info.Size() > offset && !draft {
		held.pieces = nil
		return errRewritten
	}
	return errors.Join(file.Truncate(offset), file.Sync())
}

func (m *models) writePiece(ctx context.Context, file *os.File, piece blobs.File, offset int64, draft bool) error {
	if holdsAt(file, piece, offset) {
		return ctx.Err()
	}
	if err := m.fetcher.checkRoom(filepath.Dir(file.Name()), piece.Bytes); err != nil {
		return err
	}
	var fetched bytes.Buffer
	if err := m.fetcher.get(ctx, piece, &fetched); err != nil {
		return err
	}
	there, err := io.ReadAll(io.NewSectionReader(file, offset, piece.Bytes))
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(fetched.Bytes(), there) {
		if there = nil; !draft {
			return errRewritten
		}
	}
	_, err = file.WriteAt(fetched.Bytes()[len(there):], offset+int64(len(there)))
	return err
}
