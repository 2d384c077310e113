package analysis

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestTokensAfterASkipAreThoseOfTheWholeText(t *testing.T) {
	pieces := []string{" ", " ", " ", "a", "s", "Otter", "17", "C", "++", "#", "'", "’s", ".", "_", "\n", "é", "河", "\u00ad"}
	random, crossed := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		var built strings.Builder
		for range random.IntN(16) {
			built.WriteString(pieces[random.IntN(len(pieces))])
		}
		text, most := built.String(), random.IntN(5)
		offset, words := Skip(text, most)
		got := slices.Collect(Tokens(text[:offset]))
		for token := range Tokens(text[offset:]) {
			got = append(got, Token{token.Start + offset, token.End + offset, token.Position + words, token.Kind})
		}
		if want := slices.Collect(Tokens(text)); words > most || !slices.Equal(got, want) {
			t.Fatalf("%q: %d of %d words skipped, then %v; want %v", text, words, most, got, want)
		}
		crossed += words
	}
	if crossed < 1000 {
		t.Errorf("only %d words were skipped", crossed)
	}
}

func FuzzTokensAndStems(f *testing.F) {
	f.Add("C++17 O'Brien’s Häuser 北京大学 ﾀﾜｰ мёдом کتاب\u200cها \xff")
	f.Fuzz(func(t *testing.T, text string) {
		last := -1
		for token := range Tokens(text) {
			word := text[token.Start:token.End]
			if Fold(word) == "" || token.Position < last || token.Position > last+1 {
				t.Errorf("%+v, after position %d, has the form %q", token, last, Fold(word))
			}
			last = token.Position
			for _, stem := range Stems(Spelling(word), AllLanguages) {
				if stem.Text == "" || strings.Contains(stem.Text, "\x00") {
					t.Errorf("%q has the stem %q", word, stem.Text)
				}
			}
		}
	})
}
