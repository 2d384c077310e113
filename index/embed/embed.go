// Package embed turns text into vectors, so that texts of like meaning lie close together.
// It does so with a model that runs in this process, or by asking a server. It also keeps the models of a data folder.
package embed

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"freshet/index/embed/internal/kernel"
)

// Embedder is safe for concurrent use. Its vectors are of unit length.
type Embedder interface {
	// Passages embeds as much of each text as the model reads. It works on all cores, given a few dozen texts.
	Passages(ctx context.Context, texts []string) ([][]float32, error)
	// Query embeds one query as soon as it can. Its errors never quote the query.
	Query(ctx context.Context, text string) ([]float32, error)
	Close() error
}

// KnowsWords reports whether a model's vocabulary has every word of a text. A server does not tell.
func KnowsWords(model Embedder, text string) bool {
	l, ok := model.(local)
	return ok && !slices.ContainsFunc(strings.Fields(text), func(word string) bool { return !l.Knows(word) })
}

// Open readies a model. It reads all of a local one to check it, and does not yet contact a server.
func Open(spec Spec) (Embedder, error) {
	if spec.URL != "" {
		return openServer(spec)
	}
	return openLocal(spec)
}

// Dot sets scores[i] to the dot product of query and the i-th of the vectors that lie end to end in rows.
func Dot(scores []int32, query, rows []int8) { kernel.Dot(scores, query, rows) }

// normalize scales vectors to unit length.
func normalize(vectors ...[]float32) error {
	for _, vector := range vectors {
		var squares float64
		for _, x := range vector {
			squares += float64(x) * float64(x)
		}
		if squares == 0 || math.IsNaN(squares) || math.IsInf(squares, 0) {
			return errors.New("a vector is empty, all zeros or not made of numbers")
		}
		length := math.Sqrt(squares)
		for i, x := range vector {
			vector[i] = float32(float64(x) / length)
		}
	}
	return nil
}

func withPrefix(prefix string, texts []string) []string {
	prefixed := make([]string, len(texts))
	for i, text := range texts {
		prefixed[i] = prefix + text
	}
	return prefixed
}
