package bert

import (
	"math"
	"slices"
	"strings"

	"freshet/index/embed/internal/kernel"
)

// Rounding learns the sizes of a model's features from samples, and is then tried on trials. Both need only be varied.
var (
	samples = []string{
		"After a week of rain the river rose above the old bridge, and the council closed two schools. Nobody was hurt, but repairs will cost about $4.5 million.",
		"open(path, mode='r') returns a file object. If the file does not exist, an OSError is raised; see section 16.2 for buffering and text encodings.",
		"How do I reset my password?",
		"We measured protein levels in 120 patients, and found no significant effect of the treatment on blood pressure (p = 0.31).",
		"Die Bibliothek bleibt am Montag geschlossen. Заявление можно подать по почте. Vlak do Brna odjíždí v osm hodin.",
		"Installation",
		"She wrote her first novel in 1987, while teaching music in Lisbon.",
	}
	trials = []string{
		"Contact",
		"SELECT name FROM users WHERE id = 42;",
		"The court ruled on Tuesday that the tax was unlawful, which the government says it will appeal.",
		"Сервер не отвечает. Bitte später erneut versuchen.",
	}
)

// minCosine is what rounding must keep on every trial. It leaves a margin above the 0.999 that is promised for any text.
const minCosine = 0.9995

func (l *layer) linears() []*linear {
	return []*linear{&l.query, &l.key, &l.value, &l.mix, &l.expand, &l.shrink}
}

// round returns the layers with their weights in bytes. If this processor would gain nothing by that,
// or this model's vectors would suffer, it returns them as they are.
func (m *Model) round() []layer {
	if !kernel.CanRound(m.Inner, m.Dimensions) || !kernel.CanRound(m.Dimensions, m.Inner) {
		return m.layers
	}
	layers := slices.Clone(m.layers)
	var all []*linear
	for i := range layers {
		all = append(all, layers[i].linears()...)
	}
	for _, l := range all {
		l.sample = new(kernel.Sample)
	}
	m.vectors(append([]string{strings.Join(samples, " ")}, samples...), layers)
	for _, l := range all {
		l.rounded, l.sample = kernel.Round(l.weights, l.bias, l.sample), nil
	}
	exact := m.vectors(trials, m.layers)
	for i, rounded := range m.vectors(trials, layers) {
		if !(cosine(rounded, exact[i]) >= minCosine) {
			return m.layers
		}
	}
	return layers
}

func (m *Model) vectors(texts []string, layers []layer) [][]float32 {
	vectors, tokens := make([][]float32, len(texts)), make([][]int32, len(texts))
	for i, text := range texts {
		tokens[i] = m.Tokens(text)
	}
	m.encode(vectors, tokens, layers)
	return vectors
}

func cosine(a, b []float32) float64 {
	var ab, aa, bb float32
	for i := range a {
		ab, aa, bb = ab+a[i]*b[i], aa+a[i]*a[i], bb+b[i]*b[i]
	}
	return float64(ab) / math.Sqrt(float64(aa)*float64(bb))
}
