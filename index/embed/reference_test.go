package embed_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"path"
	"testing"

	"freshet/index/embed/embedtest"
)

// testdata/reference.py recorded the vectors.
func TestARealModelGivesTheVectorsOfONNXRuntime(t *testing.T) {
	spec := embedtest.Real(t)
	recorded, err := os.ReadFile("testdata/" + path.Base(spec.Name) + ".json")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("no vectors of %s are recorded", spec.Name)
	}
	list, err := os.ReadFile("testdata/texts.json")
	var texts []string
	var references [][]byte
	must(t, errors.Join(err, json.Unmarshal(list, &texts), json.Unmarshal(recorded, &references)))

	model := open(t, spec)
	passages, err := model.Passages(t.Context(), texts)
	must(t, err)
	for i, text := range texts {
		var want []float32
		for _, x := range references[i] {
			want = append(want, float32(int8(x)))
		}
		query, err := model.Query(t.Context(), text)
		must(t, err)
		length := math.Sqrt(dot(want, want))
		if q, p := dot(query, want)/length, dot(passages[i], want)/length; q < 0.9999 || p < 0.999 {
			t.Errorf("%.50q has a cosine of %.5f as a query, and %.5f as a passage", text, q, p)
		}
	}
}
