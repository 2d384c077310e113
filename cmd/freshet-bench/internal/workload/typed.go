package workload

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

var dottedName = regexp.MustCompile(`\b[A-Za-z]{2,15}[._][A-Za-z]{3,20}\b`)

// Typed draws queries as people type them into a manual's search box, of five kinds in turn: a word, the first words
// of a title, a name such as str.split, two words of one page, and a word with two letters swapped.
// The sites take turns too, so that the largest does not stand for all.
func Typed(pages []Page, wanted int, isStopWord func(string) bool) (queries []string, err error) {
	var sites [][]Page
	places := map[string]int{}
	for _, p := range pages {
		if p.Lang != "en" {
			continue
		}
		site := strings.SplitN(p.URL, "/", 4)[2]
		if _, known := places[site]; !known {
			places[site], sites = len(sites), append(sites, nil)
		}
		sites[places[site]] = append(sites[places[site]], p)
	}
	random := rand.New(rand.NewPCG(3, 3))
	words := func(p Page, n, minLength int) string {
		return strings.Join(kind{words: n}.draw(p.Text, random, func(word string) bool {
			return len(word) >= minLength && isPlainWord(word) && !isStopWord(word)
		}), " ")
	}
	kinds := []func(Page) string{
		func(p Page) string { return words(p, 1, 3) },
		func(p Page) string {
			title := strings.Fields(strings.ToLower(p.Title))
			return strings.Join(title[:min(len(title), 3)], " ")
		},
		func(p Page) string {
			if names := dottedName.FindAllString(p.Text, -1); len(names) > 0 {
				return names[random.IntN(len(names))]
			}
			return ""
		},
		func(p Page) string { return words(p, 2, 3) },
		func(p Page) string {
			word := []byte(words(p, 1, 6))
			if len(word) > 0 {
				i := 1 + random.IntN(len(word)-2)
				word[i], word[i+1] = word[i+1], word[i]
			}
			return string(word)
		},
	}
	const maxMisses = 1000 // in a row
	for misses := 0; len(queries) < wanted; misses++ {
		if len(sites) == 0 || misses > maxMisses {
			return nil, fmt.Errorf("the English pages are too few for %d distinct queries", wanted)
		}
		site := sites[len(queries)/len(kinds)%len(sites)]
		if query := kinds[len(queries)%len(kinds)](site[random.IntN(len(site))]); query != "" && !slices.Contains(queries, query) {
			queries, misses = append(queries, query), 0
		}
	}
	return queries, nil
}
