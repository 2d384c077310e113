package workload

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// A kind says how many words a query has and how they are joined. Freshet and Xapian read this syntax alike.
type kind struct {
	words              int
	open, joint, close string
	neighbours         bool
}

var kinds = []kind{
	{words: 1},
	{words: 2, open: "+", joint: " +"},
	{words: 3, open: "+", joint: " +"},
	{words: 2, joint: " OR "},
	{words: 3, joint: " OR "},
	{words: 2, open: `"`, joint: " ", close: `"`, neighbours: true},
}

// Queries draws queries of the six kinds, the kinds in turn. No query occurs twice,
// in any order of its words. Each takes its words from random places in one English page, so it has a hit, and a word
// is as likely as it is common. Stop words are left out, because engines differ in what they mean.
func Queries(pages []Page, wanted int, isStopWord func(string) bool) (queries []string, err error) {
	english := slices.DeleteFunc(slices.Clone(pages), func(p Page) bool { return p.Lang != "en" })
	random, seen := rand.New(rand.NewPCG(1, 1)), map[string]bool{}
	usable := func(word string) bool {
		return len(word) >= 3 && isPlainWord(word) && !isStopWord(word)
	}
	const maxMisses = 1000 // in a row
	for misses := 0; len(queries) < wanted; misses++ {
		if len(english) == 0 || misses > maxMisses {
			return nil, fmt.Errorf("%d English pages are too few for %d distinct queries", len(english), wanted)
		}
		k := kinds[len(queries)%len(kinds)]
		words := k.draw(english[random.IntN(len(english))].Text, random, usable)
		if key := k.join(slices.Sorted(slices.Values(words))); len(words) == k.words && !seen[key] {
			seen[key], misses = true, 0
			queries = append(queries, k.join(words))
		}
	}
	return queries, nil
}

func isPlainWord(word string) bool {
	return len(word) <= 24 && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == ""
}

func (k kind) join(words []string) string { return k.open + strings.Join(words, k.joint) + k.close }

// draw returns too few words if the text does not readily give enough.
func (k kind) draw(text string, random *rand.Rand, usable func(string) bool) (words []string) {
	const tries = 20
	all := strings.Fields(strings.ReplaceAll(text, "\n", " ¶ ")) // a phrase stays within its block
	if len(all) == 0 {
		return nil
	}
	at := random.IntN(len(all))
	for range tries {
		word := strings.ToLower(all[at])
		if usable(word) && !slices.Contains(words, word) {
			words = append(words, word)
		} else if k.neighbours {
			words = nil
		}
		if len(words) == k.words {
			break
		}
		if at++; !k.neighbours {
			at = random.IntN(len(all))
		} else if at == len(all) {
			at, words = random.IntN(len(all)), nil
		}
	}
	return words
}

// LongQueries returns the costliest kind of query: as many of the commonest words as fit a length in bytes, each time in another order.
func LongQueries(pages []Page, wanted, length int) (queries []string) {
	counts := map[string]int{}
	for _, p := range pages {
		for start, end := range letterRuns(p.Text) {
			counts[strings.ToLower(p.Text[start:end])]++
		}
	}
	var words []string
	for _, word := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) }) {
		if length -= len(word) + 1; length < 0 {
			break
		}
		words = append(words, word)
	}
	random := rand.New(rand.NewPCG(2, 2))
	for range wanted {
		random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
		queries = append(queries, strings.Join(words, " "))
	}
	return queries
}

// PastedQueries returns runs of so many words from random places in English pages, without their punctuation.
func PastedQueries(pages []Page, wanted, length int) (queries []string) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, i := range random.Perm(len(pages)) {
		var words []string
		for start, end := range letterRuns(pages[i].Text) {
			words = append(words, strings.ToLower(pages[i].Text[start:end]))
		}
		if pages[i].Lang != "en" || len(words) < length {
			continue
		}
		if queries = append(queries, strings.Join(words[random.IntN(len(words)-length+1):][:length], " ")); len(queries) == wanted {
			break
		}
	}
	return queries
}
