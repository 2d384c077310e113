// Package kernel is the arithmetic of a transformer, in vector instructions where the processor has them.
//
// A matrix of activations has a row for each feature and a column for each token. Every lane of a vector register then
// works on a token of its own, so no step sums across lanes, and weights are read just as they lie in the model's file.
package kernel

import "slices"

// Lanes is the number of columns that are worked on together. Every Matrix has a multiple of it.
const Lanes = 16

// tileRows is how many rows of a product are made at once: with Lanes columns, as many as the registers hold.
const tileRows = 6

// Matrix is a view of floats, row by row.
type Matrix struct {
	Data               []float32
	Rows, Cols, Stride int
}

// Resize gives m a new shape, in the memory that it has if that is enough. It keeps whatever numbers are there.
// A view can then start at any column, since Lanes spare numbers follow the last row.
func (m *Matrix) Resize(rows, cols int) {
	stride := cols | Lanes // an odd number of cache lines, so that a column spreads over all sets of the cache
	size := rows*stride + Lanes
	*m = Matrix{slices.Grow(m.Data[:0], size)[:size], rows, cols, stride}
}

// View returns the part of m that starts at a row and a column. It panics if that ends outside m's memory,
// which is the check that the assembly relies on.
func (m Matrix) View(row, col, rows, cols int) Matrix {
	start := row*m.Stride + col
	return Matrix{m.Data[start : start+(rows-1)*m.Stride+cols], rows, cols, m.Stride}
}

// Row returns one row.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Cols] }

// Factor is the left side of a product. Its element (i, k) is Data[i*RowStep+k*ColStep].
type Factor struct {
	Data             []float32
	RowStep, ColStep int
}

// Factor returns m as the left side of a product.
func (m Matrix) Factor() Factor { return Factor{m.Data, m.Stride, 1} }

// Transposed returns m's transpose as the left side of a product.
func (m Matrix) Transposed() Factor { return Factor{m.Data, 1, m.Stride} }

// routines are the steps that a processor may have a faster form of.
type routines struct {
	// tile makes tileRows rows and Lanes columns of a product.
	tile    func(c *float32, cStride int, a *float32, aRow, aCol int, b *float32, bStride, depth int, bias *float32)
	softmax func(m Matrix, scale float32)
	gelu    func(row []float32)
	addNorm func(x, add Matrix, gain, bias []float32, epsilon float32)
	dot     func(scores []int32, query, rows []int8)
}

var (
	portable = routines{softmax: softmax, gelu: gelu, addNorm: addNorm, dot: dot}
	use      = fastest()
	noBias   [tileRows]float32
)

// Multiply sets c to a·b, and adds bias[i] to row i unless bias is nil.
func Multiply(c Matrix, a Factor, b Matrix, bias []float32) {
	if use.tile == nil || c.Rows < tileRows {
		multiply(c, a, b, bias)
		return
	}
	_ = a.Data[(c.Rows-1)*a.RowStep+(b.Rows-1)*a.ColStep]
	for i := 0; i < c.Rows; i += tileRows {
		i := min(i, c.Rows-tileRows) // the last tile overlaps the one before it
		first := &noBias[0]
		if bias != nil {
			first = &bias[i : i+tileRows][0]
		}
		for j := 0; j < c.Cols; j += Lanes {
			use.tile(&c.Data[i*c.Stride+j], c.Stride, &a.Data[i*a.RowStep], a.RowStep, a.ColStep, &b.Data[j], b.Stride, b.Rows, first)
		}
	}
}

// Softmax replaces each column of m with the softmax of scale times it.
func Softmax(m Matrix, scale float32) { use.softmax(m, scale) }

// GELU applies the Gaussian error linear unit to m.
func GELU(m Matrix) {
	for i := range m.Rows {
		use.gelu(m.Row(i))
	}
}

// AddNorm adds add to x, and applies layer normalisation to each column of the sum.
func AddNorm(x, add Matrix, gain, bias []float32, epsilon float32) {
	use.addNorm(x, add, gain[:x.Rows], bias[:x.Rows], epsilon)
}

// Dot sets scores[i] to the dot product of query and the i-th run of len(query) numbers in rows.
func Dot(scores []int32, query, rows []int8) { use.dot(scores, query, rows[:len(scores)*len(query)]) }

// inBlocks makes a dot of assembly that takes vectors of a multiple of 32 numbers.
func inBlocks(block func(scores *int32, count int, query *int8, size int, rows *int8)) func([]int32, []int8, []int8) {
	const most = 4096 // assembly cannot be preempted, so a long call would hold up the garbage collector, and with it every search
	return func(scores []int32, query, rows []int8) {
		if len(query) == 0 || len(query)%32 != 0 {
			dot(scores, query, rows)
			return
		}
		for i := 0; i < len(scores); i += most {
			block(&scores[i], min(most, len(scores)-i), &query[0], len(query), &rows[i*len(query)])
		}
	}
}
