package meaning

import (
	"context"
	"math"
	"math/rand/v2"

	"freshet/index/embed"
)

// Nonsense holds, for each of a few kinds of random word, the direction in which a model puts such words.
//
// A model gives any text a vector, and among many passages some is always fairly near to it.
// But a random word lies nearer still to other random words, and a real word does not.
type Nonsense [][]float32

// Each kind takes its letters from these sets in turn. The second makes words that can be said aloud, as the control words are.
var nonsenseKinds = [][]string{
	{"bcdfghjklmnpqrstvwxz"}, {"bdhklmnrstvw", "aeiou"}, {"abcdefghijklmnopqrstuvwxyz0123456789"}, {"абвгдежзийклмнопрстуфхцчшщыэюя"},
}

// LearnNonsense asks a model about some random words, the same each time.
func LearnNonsense(ctx context.Context, model embed.Embedder) (Nonsense, error) {
	const each, shortest = 16, 7
	random := rand.New(rand.NewPCG(1, 1))
	var words []string
	for _, sets := range nonsenseKinds {
		for range each {
			var word []rune
			for i := range shortest + random.IntN(shortest) {
				letters := []rune(sets[i%len(sets)])
				word = append(word, letters[random.IntN(len(letters))])
			}
			words = append(words, string(word))
		}
	}
	vectors, err := model.Passages(ctx, words)
	if err != nil {
		return nil, err
	}
	sums := make(Nonsense, len(nonsenseKinds))
	for i, vector := range vectors {
		if i%each == 0 {
			sums[i/each] = make([]float32, len(vector))
		}
		for k, x := range vector {
			sums[i/each][k] += x
		}
	}
	return sums, nil
}

// Similarity returns that of a query to the nearest kind of nonsense, on the scale of Match.Similarity.
func (x *Index) Similarity(query []float32, nonsense Nonsense) float32 {
	var most float32
	for _, sum := range nonsense {
		most = max(most, dot(query, sum)/float32(math.Sqrt(float64(dot(sum, sum)))))
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.vectors.similarity(most)
}

func dot(a, b []float32) (sum float32) {
	for i := range min(len(a), len(b)) {
		sum += a[i] * b[i]
	}
	return sum
}
