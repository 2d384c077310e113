package index

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"freshet/index/internal/match"
	"freshet/index/query"
	"freshet/internal/page"
)

// Each of these forms is written in ways that give it different parts or stems.
var writings = strings.Fields(`getUser getuser GetUser getusEr geTuser user users get userName username
	créée creee créer cree créé né ne nés häuser hauser haus Hausboot HausBoot boot
	canción cancion canciones comió comio comer comía élevée elevee élever très tres`)

func TestAPageMatchesByWhatItWritesItself(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 22))
		var pages []page.Page
		for i := range 10 + 25*int(seed) {
			word := func() string { return writings[random.IntN(len(writings))] }
			language := []string{"en", "fr", "de", "es"}[random.IntN(4)]
			pages = append(pages, doc(fmt.Sprint(i), word(), fmt.Sprint(word(), " n", i, " ", word()), inLang(language)))
		}
		dir := t.TempDir()
		must(buildInBatches(t, dir, pages, 8000))
		whole, batched, split := localVersion(t, pages...), openLocal(t, dir), localVersion(t, pages[:len(pages)/3]...)
		for i, p := range pages[len(pages)/3:] {
			apply(t, split, publish(uint64(2+i), p))
		}
		for _, word := range writings {
			for _, text := range []string{word, "intitle:" + word} {
				q, _ := query.Parse(text)
				matches := match.NewPredicate(query.Loosen(q))
				var want []string
				for _, p := range pages {
					if matches(match.NewSingleDoc(p)) {
						want = append(want, strings.TrimPrefix(p.URL, testSite))
					}
				}
				slices.Sort(want)
				for name, v := range map[string]*Version{"one segment": whole, "small batches": batched, "several": split} {
					got := hitNames(answer(t, v, Request{Query: text, Limit: 100}))
					got = slices.DeleteFunc(got, func(name string) bool { return name[0] == '~' })
					if slices.Sort(got); len(want) > 0 && !slices.Equal(got, want) {
						t.Errorf("seed %d, %s: %q finds %v, want %v", seed, name, text, got, want)
					}
				}
			}
			prefix := string([]rune(word)[:2])
			a, b := must(localView(whole).Completions(t.Context(), prefix, nil)), must(localView(split).Completions(t.Context(), prefix, nil))
			if !slices.Equal(a, b) {
				t.Errorf("seed %d: %q is completed as %v in one segment, and as %v in several", seed, prefix, a, b)
			}
		}
	}
}
