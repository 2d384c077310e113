package hashtable

import (
	"math/rand/v2"
	"testing"
)

func TestTableAgreesWithAMap(t *testing.T) {
	random, table, want := rand.New(rand.NewPCG(1, 1)), New[int](0), map[uint64]int{}
	for range 5000 {
		// Few different upper halves, so that most hashes collide.
		hash := random.Uint64N(50)<<32 | (1 + random.Uint64N(40))
		if got := table.Get(hash); (got != nil) != (want[hash] > 0) || got != nil && *got != want[hash] {
			t.Fatalf("%x has %v, want %d", hash, got, want[hash])
		}
		*table.Add(hash)++
		want[hash]++
	}
}
