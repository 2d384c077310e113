package segment

import (
	"math"

	"freshet/index/internal/document"
	"freshet/index/score"
)

// Impact is a word's BM25F frequency in a page, rounded up to fit a byte in steps of about 4%. It is 0 for a page without the word.
type Impact = uint8

// The leading bits of a float are nearly its logarithm, so an impact is just those bits.
const (
	droppedBits = 19             // of the 23 in a mantissa
	impactZero  = (127 - 7) << 4 // the leading bits of 1/128
	maxImpact   = math.MaxUint8  // stands for anything from about 500 up
	unbounded   = float32(1 << 40)
)

func impactOf(frequency float32) Impact {
	leading := int32(math.Float32bits(frequency)+1<<droppedBits-1) >> droppedBits
	return Impact(min(max(leading-impactZero, 1), maxImpact))
}

// ceilings holds the greatest frequency of each impact.
var ceilings = func() (table [maxImpact + 1]float32) {
	for impact := 1; impact < maxImpact; impact++ {
		table[impact] = math.Float32frombits(uint32(impact+impactZero) << droppedBits)
	}
	table[maxImpact] = unbounded
	return table
}()

// Ceilings returns the greatest frequency that each impact can stand for now. The impacts were computed with the
// average lengths of their time. Fresh pages may have raised an average since, and a frequency by as much at most.
func (r *Reader) Ceilings() [maxImpact + 1]float32 {
	growth := float32(1)
	for f, then := range r.impactAverages {
		if score.FieldWeights[f].B > 0 && r.Totals.Has(document.Field(f)) {
			growth = max(growth, r.Averages[f]/then)
		}
	}
	table := ceilings
	for impact := range table {
		table[impact] *= growth
	}
	return table
}
