package remote

import (
	"cmp"
	"context"
	"strings"
	"unicode"

	"freshet/index/query"
)

const (
	// sampled is how many pages of each shard lend their words to a completion or a correction.
	sampled = 200
	// maxWords is how many words either chooses from.
	maxWords = 100
)

// Completions returns the words with a prefix, as they are spelled, in a sample of the pages that meet
// some clauses. With each is the number of those pages' titles and texts that have it.
func (v *View) Completions(ctx context.Context, prefix string, beside query.All) (map[string]int, error) {
	prefix = token(prefix)
	return v.words(ctx, allOf(startsWith(formsField, prefix), v.matchingAll(beside)), literal(prefix)+".*")
}

// Near is like Completions, for the words that are at most one or two edits from a form.
func (v *View) Near(ctx context.Context, form string, edits int, beside query.All) (map[string]int, error) {
	answer, err := v.one(ctx, object{"size": 0, "query": nothing.json(), "suggest": object{"near": object{"text": token(form), "term": object{
		"field": formsField, "max_edits": edits, "prefix_length": 0, "min_word_length": 1,
		"suggest_mode": "always", "sort": "frequency", "size": maxWords / 4,
	}}}})
	// The suggester also knows the words of removed pages, so these are only candidates.
	var forms, patterns []string
	for _, word := range answer.Suggest["near"] {
		for _, option := range word.Options {
			forms, patterns = append(forms, option.Text), append(patterns, literal(option.Text+"|"))
		}
	}
	if len(forms) == 0 {
		return nil, err
	}
	return v.words(ctx, allOf(oneOf(formsField, forms...), v.matchingAll(beside)), "("+strings.Join(patterns, "|")+").*")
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

// words counts the entries of vocabularyField that fit a pattern, in showing pages.
func (v *View) words(ctx context.Context, pages clause, pattern string) (map[string]int, error) {
	answer, err := v.one(ctx, object{"size": 0, "track_total_hits": false, "query": shuffled(allOf(v.showing(), pages)).json(), "aggs": object{"sample": object{
		"sampler": object{"shard_size": sampled},
		// Without the hint, the cluster would number all its words after each change.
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
	return words, nil
}

// CountAll returns for each query how many showing pages have all that it asks for, up to enough.
func (v *View) CountAll(ctx context.Context, queries []query.All, enough int) ([]int, error) {
	searches := make([]object, len(queries))
	for i, q := range queries {
		searches[i] = object{"query": allOf(v.showing(), v.matchingAll(q)).json(), "size": 0, "track_total_hits": true, "terminate_after": enough}
	}
	answers, err := v.client.SearchAll(ctx, v.name, searches)
	counts := make([]int, len(answers))
	for i, a := range answers {
		counts[i] = min(enough, a.Hits.Total.Value)
	}
	return counts, err
}
