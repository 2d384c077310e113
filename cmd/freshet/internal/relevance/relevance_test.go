package relevance

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"freshet/internal/testset"
)

func collection(t *testing.T, changed map[string]string) string {
	t.Helper()
	files := map[string]string{
		"corpus.jsonl": `{"_id": "a b", "title": "Otters", "text": "otter otter"}
			{"_id": 2, "text": "an otter and much else besides"}
			{"_id": "3", "text": "beaver"}`,
		"queries.jsonl": `{"_id": "q1", "text": "otter"}` + "\n" + `{"_id": "q2", "text": "zebra"}` + "\n" + `{"_id": "unjudged", "text": "otter"}`,
		"qrels.tsv":     "query-id\tcorpus-id\tscore\nq1\ta b\t0\nq1\t2\t2\nq1\t3\t1\nq2\t3\t1\n",
	}
	dir := t.TempDir()
	for name, text := range files {
		if other, ok := changed[name]; ok {
			text = other
		}
		saved := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") + "\r\n\r\n"
		if err := os.WriteFile(filepath.Join(dir, name), []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestScoresAreThoseWorkedOutByFormula(t *testing.T) {
	got, err := Evaluate(t.Context(), collection(t, nil), "", nil)
	// q1 finds its better document second and misses the other; q2 finds nothing.
	ndcg := (2 / math.Log2(3)) / (2 + 1/math.Log2(3)) / 2
	if err != nil || got.Documents != 3 || got.Queries != 2 || math.Abs(got.NDCG-ndcg) > 1e-9 || got.MRR != 0.25 || got.Recall != 0.25 {
		t.Errorf("scores %+v, error %v; want nDCG %v", got, err, ndcg)
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	for want, changed := range map[string]map[string]string{
		"corpus.jsonl, line 1: it has no _id": {"corpus.jsonl": `{"id": "1"}`},
		"has no documents":                    {"corpus.jsonl": ""},
		"queries.jsonl, line 1":               {"queries.jsonl": `[`},
		`line 2: the score "high"`:            {"qrels.tsv": "q1\t2\t1\nq1\t3\thigh"},
		"three columns":                       {"qrels.tsv": "q1,2,1"},
		`"q9" is judged`:                      {"qrels.tsv": "q9\t2\t1"},
		"no query has a relevant document":    {"qrels.tsv": "q1\t2\t0"},
	} {
		if _, err := Evaluate(t.Context(), collection(t, changed), "", nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestRankingIsAheadOfLucene(t *testing.T) {
	// nDCG@10 of Lucene 8's BM25, with its analyzer for the language.
	lucene := map[string]float64{"scifact": 0.683, "cranfield": 0.368, "cacm": 0.502, "xquad-en": 0.964, "xquad-de": 0.941, "xquad-ru": 0.954}
	var ours, theirs float64
	for name, peer := range lucene {
		got, err := Evaluate(t.Context(), testset.Path(t, "relevance", name), "", nil)
		if t.Logf("%s: %.4f", name, got.NDCG); err != nil || got.NDCG < peer-0.005 {
			t.Errorf("%s: nDCG@10 %.4f against %.3f, error %v", name, got.NDCG, peer, err)
		}
		if !strings.HasPrefix(name, "xquad") {
			ours, theirs = ours+got.NDCG, theirs+peer
		}
	}
	if ours < 1.035*theirs {
		t.Errorf("the mean is %.3f times Lucene's, want 1.035", ours/theirs)
	}
}
