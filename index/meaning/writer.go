package meaning

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"freshet/index/embed"
	"freshet/internal/atomicfile"
)

// Writer adds to a model's file of vectors. A file may have only one, which is for one goroutine.
type Writer struct{ vectors vectors }

// OpenWriter reads the keys of the file at path, which need not exist.
func OpenWriter(path string) (*Writer, error) {
	w := &Writer{vectors{path: path}}
	if err := w.Reload(); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Reload notices a file that has been deleted or replaced.
func (w *Writer) Reload() error {
	_, err := w.vectors.catchUp()
	if errors.Is(err, errUnreadable) {
		return errors.Join(w.vectors.close(), os.Remove(w.vectors.path))
	}
	return err
}

// Close unmaps the file.
func (w *Writer) Close() error { return w.vectors.close() }

// Has reports whether a passage has its vector.
func (w *Writer) Has(key Key) bool {
	_, ok := w.vectors.rows[key]
	return ok
}

// Rows returns the number of vectors in the file, wanted or not.
func (w *Writer) Rows() int { return len(w.vectors.scales) }

// Embed computes the vectors that some passages lack, and returns how many once they are on the disk.
func (w *Writer) Embed(ctx context.Context, model embed.Embedder, passages []Passage) (int, error) {
	var keys []Key
	var texts []string
	met := map[Key]bool{}
	for _, p := range passages {
		if key := p.Key(); !w.Has(key) && !met[key] {
			keys, texts, met[key] = append(keys, key), append(texts, p.Text), true
		}
	}
	if len(keys) == 0 {
		return 0, nil
	}
	if w.vectors.info == nil {
		if err := w.create(ctx, model); err != nil {
			return 0, err
		}
	}
	embedded, err := model.Passages(ctx, texts)
	var rows []byte
	for i := 0; i < len(keys) && err == nil; i++ {
		rows, err = w.vectors.appendRow(rows, keys[i], embedded[i])
	}
	if err != nil {
		return 0, err
	}
	if err := w.append(rows); err != nil {
		return 0, fmt.Errorf("save the vectors: %w", err)
	}
	return len(keys), w.Reload()
}

func (w *Writer) create(ctx context.Context, model embed.Embedder) error {
	h, err := measure(ctx, model)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(w.vectors.path), 0o700); err != nil {
		return err
	}
	if err := atomicfile.WriteBytes(w.vectors.path, h.bytes()); err != nil {
		return err
	}
	return w.Reload()
}

// append writes over half a row that a crash has left. No reader has counted that one.
func (w *Writer) append(rows []byte) error {
	f, err := os.OpenFile(w.vectors.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if _, err = f.WriteAt(rows, int64(headerBytes+w.Rows()*w.vectors.rowBytes())); err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close(), w.Reload())
}

// Keep replaces the file by one that has only the wanted vectors.
func (w *Writer) Keep(wanted map[Key]bool) error {
	if w.vectors.info == nil {
		return nil
	}
	rows := maps.Clone(w.vectors.rows)
	maps.DeleteFunc(rows, func(key Key, _ int32) bool { return !wanted[key] })
	if len(rows) == w.Rows() {
		return nil
	}
	return w.replace(rows)
}

// Renew replaces the file by one that has its intact vectors. Readers then read it afresh, which they do not while it only grows.
func (w *Writer) Renew() error {
	if w.vectors.info == nil {
		return nil
	}
	return w.replace(w.vectors.rows)
}

func (w *Writer) replace(rows map[Key]int32) error {
	err := atomicfile.Write(w.vectors.path, func(file io.Writer) error {
		out := bufio.NewWriterSize(file, 1<<20) // it keeps its first error for Flush
		_, _ = out.Write(w.vectors.bytes())
		for _, n := range slices.Sorted(maps.Values(rows)) {
			_, _ = out.Write(w.vectors.row(n))
		}
		return out.Flush()
	})
	return errors.Join(err, w.Reload())
}
