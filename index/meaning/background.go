package meaning

import (
	"context"
	"fmt"
	"slices"

	"freshet/index/embed"
)

// Models differ in the cosine that they give unrelated texts: near 0 for some, and 0.75 for others. So a similarity
// is measured from that background, which these queries and passages show. No query is about any passage.
var (
	strayQueries = []string{"cheap winter tyres", "how do bees choose a queen", "configure wireless printer", "history of chess openings", "sore knee after running"}

	strayPassages = []string{
		"Bread\nKnead flour, water and salt for ten minutes, then let it rise overnight somewhere cool.",
		"Tides\nSeas rise twice each day because moon and sun pull on them.",
		"Annual meeting\nMembers elected a new treasurer and approved last year's accounts.",
		"Sonatas\nHer later works for cello were published in Vienna, long after their first performance.",
		"Visas\nTravellers need a passport that is valid for six months, and two photographs.",
	}
)

// measure returns the header for a model's vectors.
func measure(ctx context.Context, model embed.Embedder) (header, error) {
	passages, err := model.Passages(ctx, strayPassages)
	if err != nil {
		return header{}, err
	}
	dimensions := len(passages[0])
	if dimensions == 0 || dimensions > maxDimensions {
		return header{}, fmt.Errorf("the model's vectors have %d dimensions; from 1 to %d can be used", dimensions, maxDimensions)
	}
	var cosines []float32
	for _, text := range strayQueries {
		query, err := model.Query(ctx, text)
		if err != nil {
			return header{}, err
		}
		for _, passage := range passages {
			cosines = append(cosines, dot(query, passage))
		}
	}
	slices.Sort(cosines)
	const alike = 0.9
	if median := cosines[len(cosines)/2]; median < alike {
		return header{dimensions, median}, nil
	}
	return header{dimensions, 0}, nil // it knows no English, so these texts tell nothing about it
}
