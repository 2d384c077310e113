package table

import "testing"

func TestLines(t *testing.T) {
	against := func(target Target, ours, theirs []float64) Line {
		return Line{What: "x", Ours: ours, Against: "Peer", Theirs: theirs, Target: target}
	}
	for want, line := range map[string]Line{
		"| x | 3,000 | Peer: 2,000 | 1.5 (1 to 4, 3 rounds) | ratio ≥ 1.5 | met |": against(RatioAtLeast(1.5), []float64{3000, 2000, 4000}, []float64{2000, 2000, 1000}),
		"| x | 1.01 | Peer: 3 | 0.337 | ratio ≤ 0.333 | **missed** |":              against(RatioAtMost(1./3), []float64{1.01}, []float64{3}),
		"| x | 400 | Peer: 700 | 0.571 | ≥ 400 | met |":                            against(AtLeast(400), []float64{400}, []float64{700}),
		"| x | 400 | Peer: 1,000 | 0.4 | ratio ≥ 0.5 | **missed** |":               against(RatioAtLeast(.5), []float64{400}, []float64{1000}),
		"| x | 0 (0 to 1, 3 rounds) |  |  | 0 | **missed** |":                      {What: "x", Ours: []float64{0, 1, 0}, Target: None()},
		"| x | 250 (200 to 300, 2 rounds) |  |  | < 300 | **missed** |":            {What: "x", Ours: []float64{200, 300}, Target: Under(300)},
		"| x | 0.0123 |  |  |  |  |":                                               {What: "x", Ours: []float64{0.012345}},
	} {
		if got := line.String(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestPercentileIsAValueThatWasMeasured(t *testing.T) {
	var values []float64
	for i := range 200 {
		values = append(values, float64(200-i))
	}
	for p, want := range map[float64]float64{0: 1, 50: 100, 95: 190, 99: 198, 100: 200} {
		if got := Percentile(values, p); got != want {
			t.Errorf("percentile %v is %v, want %v", p, got, want)
		}
	}
}

func TestSlope(t *testing.T) {
	if got := Slope([]float64{10, 12, 14, 16}); got != 2 {
		t.Errorf("a steady rise of 2 has the slope %v", got)
	}
	if got := Slope([]float64{5, 9, 5, 9, 5}); got != 0 {
		t.Errorf("a sawtooth has the slope %v", got)
	}
}
