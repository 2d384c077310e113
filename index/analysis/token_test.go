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
