package index

import (
	"math"
	"testing"
)

func TestNeighboursAddAboutTheSameScoreOnBothEngines(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		v := e.version(t,
			doc("near", "A", "sea otter one two three four five six seven eight nine ten", inLang("en")),
			doc("far", "B", "sea red blue green pink grey black white brown gold silver otter", inLang("en")),
			doc("other", "C", "a heron stands still in the shallow water all the day long", inLang("en")))
		hits := answer(t, v, Request{Query: "sea otter"}).Hits
		// The two words weigh 1.3 each, and the pair 0.5.
		if want := 1 + 0.5/2.6; len(hits) != 2 || math.Abs(hits[0].Score/hits[1].Score-want) > 0.04 {
			t.Errorf("got %+v, want scores in the ratio %.2f", hits, want)
		}
	})
}
