package relevance

import (
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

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
		if !utf8.ValidString(text) {
			saved = text
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestScoresAreThoseWorkedOutByFormula(t *testing.T) {
	got, err := Evaluate(t.Context(), collection(t, nil), "", nil, nil)
	// q1 finds its better document second and misses the other; q2 finds nothing.
	ndcg := (2 / math.Log2(3)) / (2 + 1/math.Log2(3)) / 2
	if err != nil || got.Documents != 3 || got.Queries != 2 || math.Abs(got.NDCG-ndcg) > 1e-9 || got.MRR != 0.25 || got.Recall != 0.25 {
		t.Errorf("scores %+v, error %v; want nDCG %v", got, err, ndcg)
	}
}

func TestOtherLayoutsScoreTheSame(t *testing.T) {
	want, _ := Evaluate(t.Context(), collection(t, nil), "", nil, nil)
	for name, changed := range map[string]map[string]string{
		"query":             {"queries.jsonl": `{"id": "q1", "query": "otter"}` + "\n" + `{"query_id": "q2", "query": "zebra"}`},
		"contents":          {"corpus.jsonl": `{"id": "a b", "contents": "Otters otter otter"}` + "\n" + `{"id": 2, "contents": "an otter and much else besides"}` + "\n" + `{"doc_id": 3, "title": "beaver"}`},
		"reordered columns": {"qrels.tsv": "score\tcorpus-id\tquery-id\n2\t2\tq1\n1\t3\tq1\n1\t3\tq2"},
		"carriage returns":  {"qrels.tsv": "query-id\tcorpus-id\tscore\rq1\t2\t2\rq1\t3\t1\rq2\t3\t1"},
		"TREC":              {"qrels.tsv": "q1 0 2 2\nq1  0 3 1\nq2\tQ0\t3\t1"},
		"commas":            {"qrels.tsv": "qid,docid,rel\nq1,\"a b\",0\nq1,2,2\n,,\nq1,3,1\nq2,3,1"},
	} {
		if got, err := Evaluate(t.Context(), collection(t, changed), "", nil, nil); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: scores %+v, error %v; want %+v", name, got, err, want)
		}
	}
}

func TestAFewAbsentDocumentsAreNamedAndMissed(t *testing.T) {
	got, err := Evaluate(t.Context(), collection(t, map[string]string{"qrels.tsv": "q1\t2\t1\nq1\tgone\t1"}), "", nil, nil)
	if err != nil || got.Recall != 0.5 || !reflect.DeepEqual(got.Absent, []string{"gone"}) {
		t.Errorf("scores %+v, error %v", got, err)
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	for want, changed := range map[string]map[string]string{
		"corpus.jsonl, line 1: it has no _id":               {"corpus.jsonl": `{"name": "1"}`},
		`if "body" is that`:                                 {"corpus.jsonl": `{"_id": 2, "title": "T", "body": "otter"}`},
		"line 1: it has no text":                            {"queries.jsonl": `{"_id": "q1"}`},
		"its text is empty":                                 {"queries.jsonl": `{"_id": "q1", "text": " "}`},
		`has the id "q1" too`:                               {"queries.jsonl": `{"_id": "q1", "text": "a"}` + "\n" + `{"_id": "q1", "text": "b"}`},
		"not UTF-8":                                         {"queries.jsonl": "\xff"},
		`lacks 2 of the 2 relevant documents, such as "d2"`: {"qrels.tsv": "q1\td2\t1\nq1\td3\t1"},
		"the query before the document":                     {"qrels.tsv": "2\tq1\t1"},
		"already has another score":                         {"qrels.tsv": "q1\t2\t1\nq1\t2\t0"},
		"line 1: it must be a header":                       {"qrels.tsv": "q1\t2\thigh\nq1\t3\t1"},
		"has no documents":                                  {"corpus.jsonl": ""},
		"queries.jsonl, line 1":                             {"queries.jsonl": `[`},
		`line 2: the score "high"`:                          {"qrels.tsv": "q1\t2\t1\nq1\t3\thigh"},
		"line 2: it has 2 columns":                          {"qrels.tsv": "q1 2 1\nq1 3"},
		`"q9" is judged`:                                    {"qrels.tsv": "q9\t2\t1"},
		"no query has a relevant document":                  {"qrels.tsv": "q1\t2\t0"},
	} {
		if _, err := Evaluate(t.Context(), collection(t, changed), "", nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestRankingIsAheadOfLucene(t *testing.T) {
	// nDCG@10 of Lucene 8's BM25, with its analyzer for the language.
	lucene := map[string]float64{"scifact": 0.683, "cranfield": 0.368, "cacm": 0.502, "xquad-en": 0.964, "xquad-de": 0.941, "xquad-ru": 0.954}
	var ours, theirs float64
	for name, peer := range lucene {
		got, err := Evaluate(t.Context(), testset.Path(t, "relevance", name), "", nil, nil)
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

func FuzzCollection(f *testing.F) {
	f.Add(`{"_id": "q1", "text": "otter"}`, "query-id\tcorpus-id\tscore\rq1\t2\t2\nq1\t\"a b\"\t1")
	f.Add(`{"id": 1, "title": "T", "body": ""}`, "1 0 2 2\n1;2;3")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, queries, judgments string) {
		for name, text := range map[string]string{"queries.jsonl": queries, "qrels.tsv": judgments} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		questions, _ := readQuestions(dir)
		for _, q := range questions {
			s := Scores{Queries: 1}
			if s.add(slices.Collect(maps.Keys(q.relevant)), q.relevant); !(s.NDCG > 0 && s.NDCG < 1.000001) {
				t.Errorf("%+v scores %+v", q, s)
			}
		}
	})
}
