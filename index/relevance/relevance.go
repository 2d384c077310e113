// Package relevance scores the ranking on a judged collection in BEIR's layout,
// through the same build and search that visitors get.
package relevance

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"freshet/index"
	"freshet/index/query"
)

// depth is how many hits are judged.
const depth = 10

// atOnce is how many queries are under way, since on a cluster each is mostly waiting.
const atOnce = 4

// Scores holds the means over the queries that have a relevant document.
type Scores struct {
	Documents int `json:"documents"`
	Queries   int `json:"queries"`
	// Model is absent if the search went by words alone.
	Model string `json:"model,omitempty"`
	// Refused counts the queries past a limit of the query language. They score 0.
	Refused int `json:"refused"`
	// Absent lists the relevant documents that the corpus lacks. They count as missed.
	Absent []string `json:"absent"`
	NDCG   float64  `json:"ndcg_at_10"`
	MRR    float64  `json:"mrr_at_10"`
	Recall float64  `json:"recall_at_10"`
}

// Evaluate indexes the collection and searches it: in a temporary folder, or in a temporary index of
// the cluster if that is not nil. With an empty lang, each document's language is detected. With a model, meaning is blended in.
func Evaluate(ctx context.Context, dir, lang string, cluster *index.Cluster, model *Model) (_ Scores, err error) {
	questions, err := readQuestions(dir)
	if err != nil {
		return Scores{}, err
	}
	scratch, err := os.MkdirTemp("", "freshet-eval-")
	if err != nil {
		return Scores{}, err
	}
	defer os.RemoveAll(scratch)
	s, ids := Scores{Queries: len(questions)}, map[string]id{}
	var version *index.Version
	var extras []index.Extra
	if model != nil {
		extras = append(extras, index.WithPassages)
	}
	if cluster != nil {
		name := cluster.IndexName("eval")
		defer func() {
			if undropped := cluster.Drop(context.WithoutCancel(ctx), name); err == nil {
				err = undropped
			}
		}()
		if s.Documents, err = cluster.Build(ctx, name, scratch, corpus(dir, lang, ids), extras...); err == nil {
			version, err = cluster.Open(ctx, name, scratch)
		}
	} else if s.Documents, err = index.Build(ctx, scratch, corpus(dir, lang, ids), extras...); err == nil {
		version, err = index.Open(scratch)
	}
	if err != nil {
		return Scores{}, err
	}
	defer version.Close()
	if s.Documents == 0 {
		return Scores{}, fmt.Errorf("the corpus.jsonl in %s has no documents", dir)
	}
	if s.Absent, err = absentDocuments(questions, ids); err != nil {
		return Scores{}, err
	}
	if model != nil {
		if err := model.use(ctx, version, scratch, corpus(dir, lang, map[string]id{})); err != nil {
			return Scores{}, err
		}
		s.Model = model.Name
	}
	results := make([]index.Result, len(questions))
	var refused atomic.Int64
	searches, searching := errgroup.WithContext(ctx)
	searches.SetLimit(atOnce)
	for i, q := range questions {
		searches.Go(func() (err error) {
			results[i], err = version.Search(searching, index.Request{Query: q.text, Limit: depth, NoSnippets: true, NoTotal: true})
			if query.IsLimit(err) {
				refused.Add(1)
				return nil
			}
			return err
		})
	}
	if err := errors.Join(searches.Wait(), version.CheckModel(ctx)); err != nil { // scores by words must not pass for the model's
		return Scores{}, err
	}
	for i, q := range questions {
		var ranked []id
		for _, hit := range results[i].Hits {
			ranked = append(ranked, ids[hit.URL])
		}
		s.add(ranked, q.relevant)
	}
	s.Refused = int(refused.Load())
	return s, nil
}

// add takes one query's share of the means. Gains are linear, as in trec_eval.
func (s *Scores) add(ranked []id, relevant judgments) {
	var gains []float64
	share, found := 1/float64(s.Queries), 0
	for i, document := range ranked {
		if gains = append(gains, relevant[document]); gains[i] > 0 {
			if found++; found == 1 {
				s.MRR += share / float64(i+1)
			}
		}
	}
	ideal := slices.Sorted(maps.Values(relevant))
	slices.Reverse(ideal)
	s.NDCG += share * discounted(gains) / discounted(ideal)
	s.Recall += share * float64(found) / float64(len(relevant))
}

func discounted(gains []float64) (sum float64) {
	for i, gain := range gains[:min(len(gains), depth)] {
		sum += gain / math.Log2(float64(i+2))
	}
	return sum
}
