package embed_test

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"freshet/index/embed"
	"freshet/index/embed/embedtest"
)

var meanings = []string{"delete remove", "file document", "otter"}

func open(t testing.TB, spec embed.Spec) embed.Embedder {
	t.Helper()
	model, err := embed.Open(spec)
	must(t, err)
	t.Cleanup(func() { must(t, model.Close()) })
	return model
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("the error is %v, want one with %q", err, words)
	}
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func TestTextsOfLikeMeaningLieClose(t *testing.T) {
	model := open(t, embedtest.Spec(t, meanings...))
	query, err := model.Query(t.Context(), "Delete a file")
	must(t, err)
	vectors, err := model.Passages(t.Context(), []string{"How to remove the document that you no longer want.", "An otter swims.", "Other words", ""})
	must(t, err)
	for i, want := range []float64{1, 0, 0, 0} {
		if got := dot(query, vectors[i]); math.Abs(got-want) > 0.25 || math.Abs(dot(vectors[i], vectors[i])-1) > 1e-5 {
			t.Errorf("passage %d has a cosine of %.2f and a squared length of %v, want about %v and 1", i, got, dot(vectors[i], vectors[i]), want)
		}
	}
}

func TestAVectorDoesNotDependOnItsBatch(t *testing.T) {
	model := open(t, embedtest.Spec(t, meanings...))
	var texts []string
	for i := range 60 {
		texts = append(texts, strings.Repeat("otter ", i%7)+strings.Repeat("remove a file ", i))
	}
	together, err := model.Passages(t.Context(), texts)
	must(t, err)
	for i, text := range texts {
		alone, err := model.Passages(t.Context(), []string{text})
		must(t, err)
		exact, err := model.Query(t.Context(), text)
		must(t, err)
		if !slices.Equal(alone[0], together[i]) || dot(exact, together[i]) < 0.999 {
			t.Errorf("text %d has a cosine of %v with itself alone, and %v as a query", i, dot(alone[0], together[i]), dot(exact, together[i]))
		}
	}
}

func TestAModelThatCannotWorkGivesErrors(t *testing.T) {
	spec := embedtest.Spec(t, meanings...)
	model := open(t, spec)
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := model.Passages(stopped, []string{"otter"}); !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancellation: %v", err)
	}

	must(t, os.Truncate(filepath.Join(spec.Dir, "model.safetensors"), 10))
	_, err := model.Query(t.Context(), "otter")
	wantError(t, err, "can no longer be read")
	for range 2 {
		_, err = model.Passages(t.Context(), []string{"otter"})
		wantError(t, err, "can no longer be read")
	}
	_, err = embed.Open(spec)
	wantError(t, err, "is damaged or was changed")

	must(t, model.Close())
	_, err = model.Query(t.Context(), "otter")
	wantError(t, err, "closed")
}
