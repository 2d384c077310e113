package opensearch

import (
	"cmp"
	"context"
	"strings"
	"unicode"

	"freshet/index/internal/engine"
	"freshet/index/query"
)

const (
	// sampled is how many pages of each shard are read for a completion or a correction.
	sampled = 200
	// maxWords is how many candidate words either of them gets.
	maxWords = 100
)

// Completions implements engine.View. It counts the titles and texts in a sample of the pages.
func (v *View) Completions(ctx context.Context, prefix string, among query.All) ([]engine.Count, error) {
	prefix = token(prefix)
	words, err := v.words(ctx, among, prefix)
	return words[:min(len(words), engine.MaxCompletions)], err
}

// Nearest implements engine.View.
func (v *View) Nearest(ctx context.Context, form string, edits int, among query.All) (string, error) {
	answer, err := v.search(ctx, object{"size": 0, "query": nothing.json(), "suggest": object{"near": object{"text": token(form), "term": object{
		"field": formsField, "max_edits": edits, "prefix_length": 0, "min_word_length": 1,
		"suggest_mode": "always", "sort": "frequency", "size": maxWords / 4,
		"max_term_freq": 1 << 30, // or else a word that hidden pages have would get no correction
	}}}})
	// The suggester also knows the words of removed pages and of unquotable text, so these are only candidates.
	var prefixes []string
	for _, word := range answer.Suggest["near"] {
		for _, option := range word.Options {
			prefixes = append(prefixes, option.Text+"|")
		}
	}
	if len(prefixes) == 0 {
		return "", err
	}
	words, err := v.words(ctx, among, prefixes...)
	if len(words) == 0 {
		return "", err
	}
	return words[0].Value, nil
}

// literal returns the pattern that matches just a text.
func literal(text string) string {
	var pattern strings.Builder
	for _, r := range text {
		if r <= unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			pattern.WriteByte('\\')
		}
		pattern.WriteRune(r)
	}
	return pattern.String()
}

// words returns the entries of vocabularyField that have one of some prefixes, commonest first, from a sample of the visible pages that have one and meet some clauses.
func (v *View) words(ctx context.Context, among query.All, prefixes ...string) ([]engine.Count, error) {
	starts, literals := make([]clause, len(prefixes)), make([]string, len(prefixes))
	for i, prefix := range prefixes {
		starts[i], literals[i] = startsWith(vocabularyField, prefix), literal(prefix)
	}
	pages, pattern := allOf(v.visible(), anyOf(starts...), v.meeting(among)), "("+strings.Join(literals, "|")+").*"
	answer, err := v.search(ctx, object{"size": 0, "track_total_hits": false, "query": randomOrder(pages).json(), "aggs": object{"sample": object{
		"sampler": object{"shard_size": sampled},
		// Without the hint, the cluster would build global ordinals for all its words after each change.
		"aggs": object{"inner": object{"terms": object{"field": vocabularyField, "include": pattern, "size": maxWords, "execution_hint": "map"}}},
	}}})
	inner := answer.Aggregations["sample"].Inner
	if inner == nil {
		return nil, err
	}
	counts, spellings := map[string]int{}, map[string]string{}
	for _, bucket := range inner.Buckets {
		form, rest, _ := strings.Cut(bucket.Key, "|")
		// A form is shown with accents only if it always has them.
		if spelling := strings.TrimSuffix(rest, "|"); spelling == "" || spellings[form] == "" {
			spellings[form] = cmp.Or(spelling, form)
		}
		counts[form] += bucket.Count
	}
	words := make(map[string]int, len(counts))
	for form, n := range counts {
		words[spellings[form]] += n
	}
	return engine.CommonestFirst(words), nil
}
