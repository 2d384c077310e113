package embedding

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"freshet/index/embed"
	"freshet/internal/atomicfile"
	"freshet/internal/cluster"
	"freshet/internal/cluster/blobs"
	"freshet/internal/cluster/queue"
	"freshet/internal/config"
	"freshet/serve/internal/embedder"
)

// idleTime is how long a worker keeps the model in memory after a job.
const idleTime = 30 * time.Second

// Worker does embedding jobs in `freshet worker`, one at a time.
type Worker struct {
	// Passages counts those that it has embedded.
	Passages atomic.Int64

	dir  string
	conn *cluster.Conn
	// turn holds a token while the process is in use.
	turn    chan struct{}
	process *embedder.Process
	idle    *time.Timer
}

// NewWorker returns one that keeps its models in a data folder.
func NewWorker(dir string, conn *cluster.Conn) *Worker {
	w := &Worker{dir: dir, conn: conn, turn: make(chan struct{}, 1), process: new(embedder.Process)}
	w.idle = time.AfterFunc(idleTime, w.Close)
	return w
}

// Handler is for the queue.
func (w *Worker) Handler() queue.Handler {
	return queue.Handler{Ability: cluster.Embed, Slots: batchesEach, Do: w.do}
}

// Close ends the embedding process. The next job starts another.
func (w *Worker) Close() {
	w.turn <- struct{}{}
	_ = w.process.Close()
	<-w.turn
}

func (w *Worker) do(ctx context.Context, t *queue.Task) error {
	j, err := decodeJob(t.Data)
	if err != nil {
		return err
	}
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-t.Leaving:
		return queue.ErrDeclined
	case <-ctx.Done():
		return ctx.Err()
	}
	w.idle.Stop()
	defer w.idle.Reset(idleTime)
	vectors, err := w.embed(ctx, j)
	if err != nil {
		_ = w.process.Close()
		w.process = new(embedder.Process) // so that the next job checks the files
		return err
	}
	result, err := encodeVectors(vectors)
	if err != nil {
		return err
	}
	w.Passages.Add(int64(len(vectors)))
	return t.Reply(ctx, result)
}

func (w *Worker) embed(ctx context.Context, j job) ([][]float32, error) {
	if model := j.Model.At(w.dir, config.Config{}); model != w.process.Spec {
		_ = w.process.Close()
		if model.Check() != nil {
			if err := w.fetch(ctx, model, j.Files); err != nil {
				return nil, fmt.Errorf("get the model %s: %w", model.Name, err)
			}
		}
		w.process = &embedder.Process{Spec: model}
	}
	return w.process.Passages(ctx, j.Texts)
}

// fetch copies a model from the bucket. It deletes all others but the last one used, which the live version may still name.
func (w *Worker) fetch(ctx context.Context, model embed.Spec, files map[string]blobs.File) error {
	others, _ := os.ReadDir(filepath.Dir(model.Dir)) // there is no folder at first
	for _, other := range others {
		if dir := filepath.Join(filepath.Dir(model.Dir), other.Name()); dir != w.process.Spec.Dir || dir == model.Dir {
			if err := os.RemoveAll(dir); err != nil {
				return err
			}
		}
	}
	bucket := blobs.Bucket{Conn: w.conn, Name: blobs.Models}
	for name, f := range files {
		if !filepath.IsLocal(name) {
			return errors.New("a file lies outside its folder")
		}
		path := filepath.Join(model.Dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := atomicfile.Write(path, func(file io.Writer) error { return bucket.Get(ctx, f, file) }); err != nil {
			return err
		}
	}
	return model.Check()
}
