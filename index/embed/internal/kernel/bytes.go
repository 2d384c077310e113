package kernel

import "math"

// With AVX-512 VNNI a product of bytes is four times as fast as one of floats. To lose little by that,
// each run of groupSize features gets a scale of its own, in every row of the weights and every column of the input.
const (
	groupSize = 128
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
	groups  []weightGroup
	balance []float32 // multiplies each feature of the input, and has divided its weights
}

// ByteInput is room for the input of a product of bytes. Its zero value is ready for use.
type ByteInput struct{ groups []inputGroup }

// CanRound reports whether this processor multiplies bytes quickly, and weights of this shape can be rounded for it.
func CanRound(rows, cols int) bool { return hasVNNI && rows >= tileRows && cols%groupSize == 0 }

// Round rounds weights to bytes. power is the mean square of each feature over a sample of the input.
//
// A few features of a transformer are far larger than the rest, and would leave those only a few steps of a byte.
// So each feature is scaled until it is as hard to round as its weights are, as in SmoothQuant.
func Round(weights Matrix, power []float32) *ByteWeights {
	w := &ByteWeights{balance: make([]float32, weights.Cols)}
	var floor float32 // for the features that the sample happens not to excite
	for _, p := range power {
		floor += p / float32(100*len(power))
	}
	for i := range weights.Rows {
		for k, x := range weights.Row(i) {
			w.balance[k] += x * x
		}
	}
	for k, squares := range w.balance {
		w.balance[k] = float32(math.Pow(float64((squares+1e-12)/(power[k]+floor+1e-12)), 0.25))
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

// Multiply sets c to w·b, and adds bias[i] to row i. Both b and c have Strip columns.
func (w *ByteWeights) Multiply(c, b Matrix, bias []float32, room *ByteInput) {
	c, b = c.View(0, 0, len(bias), Strip), b.View(0, 0, len(w.balance), Strip)
	depth := b.Rows / groupSize
	if len(room.groups) < depth {
		room.groups = make([]inputGroup, depth)
	}
	for g := range depth {
		in := &room.groups[g]
		for j := 0; j < Strip; j += Lanes {
			roundVNNI(&in.values[0][j][0], &in.scale[j], &in.least[j], &b.Data[g*groupSize*b.Stride+j], b.Stride, &w.balance[g*groupSize])
		}
	}
	for tile := range len(w.groups) / depth {
		i := min(tile*tileRows, c.Rows-tileRows)
		tileVNNI(&c.Data[i*c.Stride], c.Stride, &w.groups[tile*depth], &room.groups[0], depth, &bias[i])
	}
}
