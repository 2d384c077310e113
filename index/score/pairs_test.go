package score

import "testing"

func TestCountPairs(t *testing.T) {
	for _, c := range []struct {
		a, b          []int32
		distance      int32
		ordered, near int
	}{
		{[]int32{10}, []int32{11}, 1, 1, 1},
		{[]int32{10}, []int32{11}, 2, 0, 1},
		{[]int32{10}, []int32{3, 17}, 1, 0, 1},
		{[]int32{10}, []int32{2, 18}, 1, 0, 0},
		{[]int32{1, 3, 40}, []int32{2, 4}, 1, 2, 2},
	} {
		if ordered, near := CountPairs(c.a, c.b, c.distance); ordered != c.ordered || near != c.near {
			t.Errorf("%+v: %d ordered and %d near", c, ordered, near)
		}
	}
}
