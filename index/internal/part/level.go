package part

import "math"

// Level is a frequency rounded up to fit a byte, in steps of about 4%. Level 0 is for a page without the word.
type Level = uint8

// The leading bits of a float are nearly its logarithm, so levels are cut from them.
const (
	droppedBits = 19             // of the 23 in a mantissa
	levelZero   = (127 - 7) << 4 // the leading bits of 1/128
	topLevel    = math.MaxUint8  // stands for anything from about 500 up
	unbounded   = float32(1 << 40)
)

func levelOf(frequency float32) Level {
	leading := int32(math.Float32bits(frequency)+1<<droppedBits-1) >> droppedBits
	return Level(min(max(leading-levelZero, 1), topLevel))
}

// ceilings holds the greatest frequency of each level.
var ceilings = func() (table [topLevel + 1]float32) {
	for level := 1; level < topLevel; level++ {
		table[level] = math.Float32frombits(uint32(level+levelZero) << droppedBits)
	}
	table[topLevel] = unbounded
	return table
}()

// Ceilings returns the greatest frequency that each level can stand for. Levels were worked out under the
// averages of their day, and a frequency has since grown by no more than an average has.
func (r *Reader) Ceilings() [topLevel + 1]float32 {
	growth := float32(1)
	for f, then := range r.levelled {
		if weighting[f].b > 0 && r.Totals.pages[f] > 0 {
			growth = max(growth, r.averages[f]/then)
		}
	}
	table := ceilings
	for level := range table {
		table[level] *= growth
	}
	return table
}
