package embedding

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"freshet/index/embed"
	"freshet/internal/cluster"
	"freshet/internal/cluster/blobs"
	"freshet/internal/cluster/queue"
)

// batchesEach is how many batches are out for each worker: one that it works on, and the next.
const batchesEach = 2

// Workers are the daemon's way to have passages embedded elsewhere. It is used under the Keeper's turn.
type Workers struct {
	Conn *cluster.Conn
	Jobs *queue.Queue
	// Confidential reports whether only a trusted worker may see a page.
	Confidential func(ctx context.Context, url, source string) bool

	// files has those of the models that are in the bucket, by the models' checksums. It is nil until the bucket has been tidied.
	files map[string]map[string]blobs.File
}

func (w *Workers) bucket() blobs.Bucket { return blobs.Bucket{Conn: w.Conn, Name: blobs.Models} }

// keepOnly deletes from the bucket the files of all other models.
func (w *Workers) keepOnly(ctx context.Context, models []*embed.Spec) {
	if w == nil {
		return
	}
	files := map[string]map[string]blobs.File{}
	var all []blobs.File
	for _, model := range models {
		if model != nil && w.files[model.Checksum] != nil {
			files[model.Checksum] = w.files[model.Checksum]
			all = slices.AppendSeq(all, maps.Values(files[model.Checksum]))
		}
	}
	if w.files == nil || len(files) < len(w.files) {
		if _, err := w.bucket().Keep(ctx, all); err == nil { // or else at the next step
			w.files = files
		}
	}
}

// publish puts the files of a model into the bucket, unless they are there.
func (w *Workers) publish(ctx context.Context, model embed.Spec) (files map[string]blobs.File, err error) {
	if files = w.files[model.Checksum]; files == nil {
		if err := model.Check(); err != nil {
			return nil, err
		}
		if files, err = blobs.DescribeFolder(model.Dir); err != nil {
			return nil, err
		}
		if w.files != nil {
			w.files[model.Checksum] = files
		}
	}
	for name, f := range files {
		content, err := os.Open(filepath.Join(model.Dir, name))
		if err != nil {
			return nil, err
		}
		if err := errors.Join(w.bucket().Put(ctx, f, content), content.Close()); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// delegation sends the batches of one pass to workers. A nil one sends none.
type delegation struct {
	*Workers
	ctx     context.Context
	cancel  func()
	batches sync.WaitGroup
	model   embed.Spec
	files   func() (map[string]blobs.File, error)
}

// delegate returns nil if there is no cluster, or the model is a server's.
func (k *Keeper) delegate(ctx context.Context, model embed.Spec) *delegation {
	if k.opts.Workers == nil || model.URL != "" {
		return nil
	}
	d := &delegation{Workers: k.opts.Workers, model: model.Portable()}
	d.ctx, d.cancel = context.WithCancel(ctx)
	d.files = sync.OnceValues(func() (map[string]blobs.File, error) {
		files, err := d.publish(d.ctx, model)
		if err != nil && d.ctx.Err() == nil {
			slog.Warn("the workers cannot be given the model, so the daemon embeds", "error", err)
		}
		return files, err
	})
	return d
}

func (d *delegation) stop() {
	if d != nil {
		d.cancel()
		d.batches.Wait()
	}
}

// width is how many batches to have under way.
func (d *delegation) width() int {
	if d == nil {
		return 1
	}
	return max(1, batchesEach*d.Jobs.Workers(queue.Class{Ability: cluster.Embed}))
}

// begin fills in as many of a batch's vectors as workers will compute.
func (d *delegation) begin(b *batch) {
	if d == nil {
		return
	}
	b.vectors = map[string][]float32{}
	b.sending.Add(1)
	d.batches.Go(func() {
		defer b.sending.Done()
		texts, trusted := map[bool][]string{}, false
		for i, passage := range b.passages {
			if from := b.origins[i]; i == 0 || from != b.origins[i-1] {
				trusted = d.Confidential(d.ctx, from.url, from.source)
			}
			texts[trusted] = append(texts[trusted], passage.Text)
		}
		for trusted, texts := range texts {
			for i, vector := range d.embed(queue.Class{Ability: cluster.Embed, Trusted: trusted}, texts) {
				b.vectors[texts[i]] = vector
			}
		}
	})
}

// embed returns nil if the texts are left to the daemon. Its embedding process can come to no harm that a worker's has.
func (d *delegation) embed(class queue.Class, texts []string) [][]float32 {
	if d.Jobs.StandsIn(class) {
		return nil
	}
	files, err := d.files()
	if err != nil {
		return nil
	}
	var lease queue.Lease
	defer lease.Release()
	result, err := d.Jobs.Do(d.ctx, class, job{d.model, files, texts}.encode(), &lease)
	if err != nil {
		return nil
	}
	vectors, err := decodeVectors(result, len(texts))
	if err != nil {
		slog.Warn("the daemon embeds a batch again", "cause", err)
	}
	return vectors
}

// withVectors is a model for which some vectors are computed already.
type withVectors struct {
	embed.Embedder
	known map[string][]float32
}

func (m withVectors) Passages(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	var computed [][]float32
	if others := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return m.known[text] != nil }); len(others) > 0 {
		if computed, err = m.Embedder.Passages(ctx, others); err != nil {
			return nil, err
		}
	}
	for _, text := range texts {
		vector := m.known[text]
		if vector == nil {
			vector, computed = computed[0], computed[1:]
		}
		vectors = append(vectors, vector)
	}
	return vectors, nil
}
