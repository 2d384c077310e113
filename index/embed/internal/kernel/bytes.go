package kernel

import (
	"math"
	"slices"
)

// With AVX-512 VNNI a product of bytes is four times as fast as one of floats. To lose little by that,
// each run of groupSize features gets a scale of its own, in every row of the weights and every column of the input.
const (
	groupSize = 64
	// Strip is the number of columns in a product of bytes.
	Strip = 64
)

// weightGroup is one group of tileRows rows. An instruction multiplies four features at once, so those lie together.
type weightGroup struct {
	values      [groupSize / 4][tileRows][4]int8
	scale, sums [tileRows]float32
}

// inputGroup is one group of Strip columns. An input is value*scale + least.
type inputGroup struct {
	values       [groupSize / 4][Strip][4]uint8
	scale, least [Strip]float32
}

// ByteWeights is a matrix of weights, rounded to bytes.
type ByteWeights struct {
	groups []weightGroup
	// A feature of the input is rounded as (x - mean) * balance. The weights and the bias undo that.
	mean, balance []float32
	bias          []float32
}

// Sample gathers what the input of a product is like.
type Sample struct {
	count         float32
	sums, squares []float32
}

// Add adds the columns of m to the sample.
func (s *Sample) Add(m Matrix) {
	if s.count == 0 {
		s.sums, s.squares = make([]float32, m.Rows), make([]float32, m.Rows)
	}
	s.count += float32(m.Cols)
	for k := range m.Rows {
		for _, x := range m.Row(k) {
			s.sums[k] += x
			s.squares[k] += x * x
		}
	}
}

// ByteInput is room for the input of a product of bytes. Its zero value is ready for use.
type ByteInput struct{ groups []inputGroup }

// CanRound reports whether this processor multiplies bytes quickly, and weights of this shape can be rounded for it.
func CanRound(rows, cols int) bool { return hasVNNI && rows >= tileRows && cols%groupSize == 0 }

// Round rounds weights to bytes, for inputs that are like the sample.
//
// A few features of a transformer are far larger than the rest, and would leave those only a few steps of a byte.
// So a part of each feature's size is moved into its weights, as in SmoothQuant. Its mean is multiplied
// beforehand and exactly, since an error in that would be the same for all tokens, and would not cancel out in their sum.
func Round(weights Matrix, bias []float32, input *Sample) *ByteWeights {
	w := &ByteWeights{mean: make([]float32, weights.Cols), balance: make([]float32, weights.Cols), bias: slices.Clone(bias)}
	variance := make([]float32, weights.Cols)
	floor := float32(1e-12) // for the features that the sample happens not to excite
	for k := range variance {
		w.mean[k] = input.sums[k] / input.count
		variance[k] = max(0, input.squares[k]/input.count-w.mean[k]*w.mean[k])
		floor += variance[k] / float32(len(variance)) / 3
	}
	for i := range weights.Rows {
		var shift float32
		for k, x := range weights.Row(i) {
			w.balance[k] += x * x
			shift += x * w.mean[k]
		}
		w.bias[i] += shift
	}
	for k, squares := range w.balance {
		w.balance[k] = float32(math.Pow(float64((squares+1e-12)/(variance[k]+floor)), 1.0/6))
	}
	w.groups = make([]weightGroup, 0, (weights.Rows+tileRows-1)/tileRows*(weights.Cols/groupSize))
	for i := 0; i < weights.Rows; i += tileRows {
		for k := 0; k < weights.Cols; k += groupSize {
			w.groups = append(w.groups, roundGroup(weights.View(min(i, weights.Rows-tileRows), k, tileRows, groupSize), w.balance[k:]))
		}
	}
	return w
}

func roundGroup(weights Matrix, balance []float32) (g weightGroup) {
	for i := range tileRows {
		var row [groupSize]float32
		most := float32(1e-20)
		for k, x := range weights.Row(i) {
			row[k] = x / balance[k]
			most = max(most, row[k], -row[k])
		}
		g.scale[i] = most / 127
		for k, x := range row {
			value := int8(int32(x/g.scale[i]+128.5) - 128)
			g.values[k/4][i][k%4] = value
			g.sums[i] += float32(value)
		}
	}
	return g
}

// Multiply sets c to w·b plus the bias. Both b and c have Strip columns.
func (w *ByteWeights) Multiply(c, b Matrix, room *ByteInput) {
	c, b = c.View(0, 0, len(w.bias), Strip), b.View(0, 0, len(w.balance), Strip)
	depth := b.Rows / groupSize
	if len(room.groups) < depth {
		room.groups = make([]inputGroup, depth)
	}
	for g := range depth {
		in := &room.groups[g]
		for j := 0; j < Strip; j += Lanes {
			roundVNNI(&in.values[0][j][0], &in.scale[j], &in.least[j], &b.Data[g*groupSize*b.Stride+j], b.Stride, &w.mean[g*groupSize], &w.balance[g*groupSize])
		}
	}
	for tile := range len(w.groups) / depth {
		i := min(tile*tileRows, c.Rows-tileRows)
		tileVNNI(&c.Data[i*c.Stride], c.Stride, &w.groups[tile*depth], &room.groups[0], depth, &w.bias[i])
	}
}
