package score

import (
	"math"
	"strings"
	"testing"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/query"
)

var english, german = analysis.LanguageOf("en"), analysis.LanguageOf("de")

// weigh takes a query for 100 English and German pages, of which ten times a word's length hold it.
func weigh(t *testing.T, text string) *Query {
	clauses, err := query.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return NewQuery(clauses, 100, english.Set()|german.Set(), func(w query.Word) Stats { return Stats{DocFreq: 10 * len(w.Form)} })
}

// evenPage has every word and pair at one frequency, the phrase, and the name once.
type evenPage float32

func (p evenPage) Frequency(int) (all, exact float32)                { return float32(p), float32(p) }
func (p evenPage) PairFrequency(_, _ Placed) (ordered, near float32) { return float32(p), float32(p) }
func (evenPage) HasPhrase([]Placed) bool                             { return true }
func (evenPage) NameCount() int                                      { return 1 }

func TestScoreIsTheDocumentedFormula(t *testing.T) {
	idf := func(docFreq float64) float64 { return math.Log(1 + (100-docFreq+0.5)/(docFreq+0.5)) }
	const half = 0.5                                       // a frequency of 1.2, saturated
	words := idf(50) + 0.1*idf(20) + idf(30) + idf(70)     // "of" is a stop word
	pairs := 0.1*idf(50) + 0.1*idf(30) + idf(50) + idf(70) // otter of, of dam, otter dam, dam beavers
	want := words*1.3*half + pairs*(0.2+0.3)*half + 0.6*words + 0.9*words/(1+1.2)

	q, record := weigh(t, "otter of dam beavers"), &document.Record{AnalyzedAs: english, PageRank: 0.5}
	if got := q.Score(evenPage(1.2), english); math.Abs(float64(got)-want) > 1e-5 {
		t.Errorf("score %v, want %v", got, want)
	}
	var sum float64
	for _, factor := range q.Explain(evenPage(1.2), record) {
		sum += factor.Value
	}
	if math.Abs(sum-1.05*want) > 1e-5 || Boost(record) != 1.05 {
		t.Errorf("the factors add up to %v and the boost is %v, want %v", sum, Boost(record), 1.05*want)
	}
}

func TestPartsOfAQuery(t *testing.T) {
	for text, want := range map[string]string{
		"site:example.org":     "filters",
		"otter otter -fish":    "word name",
		"otter dam":            "word word name proximity",
		"otter OR dam":         "word word",
		"otter dam*":           "word word",
		"(sea otter) OR dam":   "word word word proximity",
		"sea otter river bank": "word word word word name proximity proximity proximity quotation",
	} {
		var labels []string
		for part := range weigh(t, text).Parts {
			labels = append(labels, part.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("%q has the parts %q, want %q", text, got, want)
		}
	}
}

func TestStopWordCountsLessOnlyInItsLanguageAndBesideOtherWords(t *testing.T) {
	both := english.Set() | german.Set()
	for _, c := range []struct {
		text      string
		languages analysis.Languages
		min, max  float32
	}{
		{"the otter", english.Set(), StopWordShare, StopWordShare},
		{"the otter", german.Set(), 1, 1},
		{"the otter", both, StopWordShare, 1},
		{"the who", english.Set(), 1, 1},
	} {
		q := weigh(t, c.text)
		the := &q.signals[0][0]
		if least, most := q.MinWeight(the, c.languages), q.MaxWeight(the, c.languages); least != c.min*the.Weight || most != c.max*the.Weight {
			t.Errorf("%+v: from %v to %v of %v", c, least, most, the.Weight)
		}
	}
}
