package relevance

import (
	"cmp"
	"context"
	"iter"
	"path/filepath"

	"freshet/index"
	"freshet/index/embed"
	"freshet/index/meaning"
	"freshet/internal/page"
)

// Model is the one to evaluate.
type Model struct {
	embed.Spec
	// Keep, if set, is a folder that keeps the vectors for the next evaluation.
	Keep string
	// Progress is told how many documents have their vectors. It may be nil.
	Progress func(documents int)
}

// use embeds a version's pages, and turns search by meaning on.
func (m *Model) use(ctx context.Context, version *index.Version, dir string, pages iter.Seq2[page.Page, error]) error {
	const batch = 64
	path := filepath.Join(cmp.Or(m.Keep, dir), m.ID)
	vectors, err := meaning.OpenWriter(path)
	if err != nil {
		return err
	}
	defer vectors.Close()
	embedder, err := embed.Open(m.Spec)
	if err != nil {
		return err
	}
	defer embedder.Close()
	var passages []meaning.Passage
	documents := 0
	for p, err := range pages {
		if documents++; err == nil && len(passages) >= batch {
			_, err = vectors.Embed(ctx, embedder, passages)
			if passages = passages[:0]; m.Progress != nil {
				m.Progress(documents - 1)
			}
		}
		if err != nil {
			return err
		}
		passages = append(passages, meaning.Cut(&p)...)
	}
	if _, err := vectors.Embed(ctx, embedder, passages); err != nil {
		return err
	}
	return version.UseModel(dir, &index.Model{Spec: m.Spec, Vectors: path})
}
