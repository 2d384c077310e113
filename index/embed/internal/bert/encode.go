package bert

import (
	"math"

	"freshet/index/embed/internal/kernel"
)

// workspace holds the activations of one batch, whose texts lie side by side, a column to a token.
type workspace struct {
	state, queries, keys, values kernel.Matrix
	inner, update                kernel.Matrix // for one strip
	scores                       kernel.Matrix // for Lanes tokens of one text
	bytes                        kernel.ByteInput
}

func (m *Model) workspace(cols int) *workspace {
	w, _ := m.workspaces.Get().(*workspace)
	if w == nil {
		w = &workspace{scores: kernel.Matrix{Data: make([]float32, m.MaxTokens*kernel.Lanes), Stride: kernel.Lanes}}
	}
	for _, wide := range []*kernel.Matrix{&w.state, &w.queries, &w.keys, &w.values} {
		wide.Resize(m.Dimensions, cols)
	}
	w.inner.Resize(m.Inner, min(cols, kernel.Strip))
	w.update.Resize(m.Dimensions, min(cols, kernel.Strip))
	return w
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// encode sets vectors[i] to the vector of texts[i].
func (m *Model) encode(vectors [][]float32, texts [][]int32, layers []layer) {
	tokens := 0
	for _, text := range texts {
		tokens += len(text)
	}
	cols := roundUp(tokens, kernel.Lanes)
	if layers[0].query.rounded != nil {
		cols = roundUp(tokens, kernel.Strip)
	}
	w := m.workspace(cols)
	defer m.workspaces.Put(w)

	// All but attention treats each token alone, and goes strip by strip to stay in the cache.
	eachStrip := func(do func(strip func(kernel.Matrix) kernel.Matrix)) {
		for col := 0; col < cols; col += kernel.Strip {
			do(func(all kernel.Matrix) kernel.Matrix { return all.View(0, col, all.Rows, min(kernel.Strip, cols-col)) })
		}
	}
	m.lookUp(w, texts, cols)
	for i := range layers {
		l := &layers[i]
		eachStrip(func(strip func(kernel.Matrix) kernel.Matrix) {
			l.query.apply(strip(w.queries), strip(w.state), w)
			l.key.apply(strip(w.keys), strip(w.state), w)
			l.value.apply(strip(w.values), strip(w.state), w)
		})
		m.attend(w, texts)
		eachStrip(func(strip func(kernel.Matrix) kernel.Matrix) { m.feedForward(l, strip(w.state), strip(w.queries), w) })
	}
	col := 0
	for i, text := range texts {
		vectors[i] = m.pool(w.state.View(0, col, m.Dimensions, len(text)))
		col += len(text)
	}
}

// lookUp sets the state to the embeddings of the tokens and their positions.
func (m *Model) lookUp(w *workspace, texts [][]int32, cols int) {
	size, col := m.Dimensions, 0
	state, segments := w.state.View(0, 0, size, cols), w.keys.View(0, 0, size, cols)
	for i := range size {
		clear(state.Row(i))
		row := segments.Row(i)
		for j := range row {
			row[j] = m.segments[i]
		}
	}
	for _, text := range texts {
		for place, token := range text {
			position := m.positions[(m.firstPosition+place)*size:][:size]
			for i, x := range m.words[int(token)*size:][:size] {
				state.Data[i*state.Stride+col] = x + position[i]
			}
			col++
		}
	}
	kernel.AddNorm(state, segments, m.norm.gain, m.norm.bias, m.Epsilon)
}

// attend replaces each token's query with what the token gathers from the others of its text.
func (m *Model) attend(w *workspace, texts [][]int32) {
	size := m.Dimensions / m.Heads
	scale := float32(1 / math.Sqrt(float64(size)))
	gathered := w.update.View(0, 0, size, kernel.Lanes)
	start := 0
	for _, text := range texts {
		scores, end := w.scores.View(0, 0, len(text), kernel.Lanes), start+len(text)
		for head := 0; head < m.Dimensions; head += size {
			keys, values := w.keys.View(head, start, size, len(text)), w.values.View(head, start, size, len(text))
			for col := start; col < end; col += kernel.Lanes {
				queries := w.queries.View(head, col, size, kernel.Lanes)
				kernel.Multiply(scores, keys.Transposed(), queries, nil)
				kernel.Softmax(scores, scale)
				if col+kernel.Lanes <= end {
					kernel.Multiply(queries, values.Factor(), scores, nil)
					continue
				}
				// The last lanes hold the next text's queries, which must stay.
				kernel.Multiply(gathered, values.Factor(), scores, nil)
				for i := range size {
					copy(queries.Row(i)[:end-col], gathered.Row(i))
				}
			}
		}
		start = end
	}
}

// feedForward is the rest of a layer after attention, for one strip.
func (m *Model) feedForward(l *layer, state, gathered kernel.Matrix, w *workspace) {
	inner, update := w.inner.View(0, 0, m.Inner, state.Cols), w.update.View(0, 0, m.Dimensions, state.Cols)
	l.mix.apply(update, gathered, w)
	kernel.AddNorm(state, update, l.afterAttention.gain, l.afterAttention.bias, m.Epsilon)
	l.expand.apply(inner, state, w)
	kernel.GELU(inner)
	l.shrink.apply(update, inner, w)
	kernel.AddNorm(state, update, l.afterFeedForward.gain, l.afterFeedForward.bias, m.Epsilon)
}

func (l *linear) apply(out, in kernel.Matrix, w *workspace) {
	if l.rounded != nil {
		l.rounded.Multiply(out, in, &w.bytes)
		return
	}
	if l.sample != nil {
		l.sample.Add(in)
	}
	kernel.Multiply(out, l.weights.Factor(), in, l.bias)
}

// pool makes one vector of the final states of a text's tokens.
func (m *Model) pool(states kernel.Matrix) []float32 {
	if m.firstToken {
		states.Cols = 1
	}
	vector := make([]float32, m.Dimensions)
	for i := range vector {
		for _, x := range states.Row(i) {
			vector[i] += x
		}
	}
	return vector
}
