package index

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"freshet/index/analysis"
	"freshet/index/internal/engine"
	"freshet/index/internal/retype"
	"freshet/index/query"
	"freshet/internal/page"
)

const (
	// Words of these lengths, in characters, may be one edit or two from what was meant.
	minForOneEdit, minForTwoEdits, maxCorrectable = 3, 7, 30
	// A word of this length is hardly ever a word in another keyboard layout by chance.
	minSureLayout = 4
)

// guess is what may have been meant by a span of the query.
type guess struct {
	text string
	span page.Span
	// search is the query that tells whether pages have it.
	search string
	// layout is the keyboard mistake that it undoes, if any.
	layout retype.Switch
}

// exactGuess is for a spelling of our own making, which must not pass for a word just because it has one's stem.
func exactGuess(text string, span page.Span) guess {
	return guess{text: text, span: span, search: `"` + text + `"`}
}

// exactGuesses makes a guess of each spelling in each alphabet.
func exactGuesses(alphabets [][]string, span page.Span) (guesses []guess) {
	for _, spelling := range slices.Concat(alphabets...) {
		guesses = append(guesses, exactGuess(spelling, span))
	}
	return guesses
}

// correctWord returns the likeliest reading of an unknown word, in the pages that meet some clauses. Its text is "" if there is none.
func (index reader) correctWord(ctx context.Context, r Request, word query.Word, among query.All) (guess, error) {
	length := utf8.RuneCountInString(word.Form)
	if length > maxCorrectable || !strings.ContainsFunc(word.Form, unicode.IsLetter) {
		return guess{}, nil
	}
	guesses := index.inOtherLayouts(r, word)
	if len(guesses) > 0 && utf8.RuneCountInString(guesses[0].text) >= minSureLayout {
		// A guess that explains every key beats one that leaves a bracket over, however common that is.
		for _, widest := range []bool{true, false} {
			some := slices.DeleteFunc(slices.Clone(guesses), func(g guess) bool { return (g.span == guesses[0].span) != widest })
			if best, err := index.commonest(ctx, some, among); best.text != "" || err != nil {
				return best, err
			}
		}
		guesses = nil
	}
	near := func(form string, edits, minLength int) (guess, error) {
		if length < minLength {
			return guess{}, nil
		}
		text, err := index.Nearest(ctx, form, edits, among)
		return exactGuess(text, word.Span), err
	}
	best, err := near(word.Form, 1, minForOneEdit)
	if err != nil {
		return guess{}, err
	}
	var alphabets [][]string
	if length >= minForOneEdit {
		alphabets = retype.Transliterations(word.Form, index.Languages())
	}
	guesses = append(guesses, exactGuesses(alphabets, word.Span)...)
	if len(guesses) > 0 {
		best, err = index.commonest(ctx, append([]guess{best}, guesses...), among)
	}
	if best.text == "" && err == nil && r.Prefix && word.Span.End == len(r.Query) {
		for i := range guesses {
			guesses[i].search = guesses[i].text + "*"
		}
		best, err = index.commonest(ctx, guesses, among)
	}
	if best.text == "" && err == nil {
		best, err = near(word.Form, 2, minForTwoEdits)
	}
	for _, spellings := range alphabets { // spelling by ear is seldom exact
		if best.text == "" && err == nil {
			best, err = near(analysis.Fold(spellings[0]), 1, minForTwoEdits)
		}
	}
	return best, err
}

// retypeLastWord returns a query with its last word in another layout or alphabet, or "". That word was taken as
// unfinished because it begins a rare one, as дебиан begins дебианизация, though it may be whole.
func (index reader) retypeLastWord(ctx context.Context, r Request, among query.All) (string, error) {
	clauses, err := query.Parse(r.Query)
	words := query.Words(clauses)
	if err != nil || len(words) == 0 || utf8.RuneCountInString(words[len(words)-1].Form) <= minSureLayout {
		return "", err
	}
	word := words[len(words)-1]
	r.Prefix = false
	guesses := append(index.inOtherLayouts(r, word), exactGuesses(retype.Transliterations(word.Form, index.Languages()), word.Span)...)
	g, err := index.commonest(ctx, guesses, among)
	if g.text == "" {
		return "", err
	}
	return r.Query[:g.span.Start] + g.text + r.Query[g.span.End:], nil
}

// wholeWord matches a word, or a name such as os.path.
var wholeWord = regexp.MustCompile(`^[\pL\pM\d]{2,}(\.[\pL\d]{2,})*$`)

// inOtherLayouts returns what a word's keys give in other keyboard layouts. Those have letters where ours has punctuation,
// so the word is tried with the punctuation around it too.
func (index reader) inOtherLayouts(r Request, word query.Word) (guesses []guess) {
	isKey := func(r rune) bool { return unicode.IsLetter(r) || retype.IsKey(r) }
	keys := page.Span{
		Start: len(strings.TrimRightFunc(r.Query[:word.Span.Start], isKey)),
		End:   len(r.Query) - len(strings.TrimLeftFunc(r.Query[word.Span.End:], isKey)),
	}
	for _, span := range slices.Compact([]page.Span{keys, word.Span}) {
		typed := r.Query[span.Start:span.End]
		if length := utf8.RuneCountInString(typed); length < minForOneEdit || length > maxCorrectable {
			continue
		}
		for _, layout := range retype.Switches(index.Languages()) {
			meant := analysis.Spelling(layout.Undo(typed))
			if wholeWord.MatchString(meant) && !slices.ContainsFunc(guesses, func(g guess) bool { return g.text == meant }) {
				g := guess{meant, span, meant, layout}
				if r.Prefix && span.End == len(r.Query) {
					g.search += " OR " + meant + "*"
				}
				guesses = append(guesses, g)
			}
		}
	}
	return guesses
}

// commonest returns the guess that the most pages hold, of those that meet some clauses, or else the zero guess.
func (index reader) commonest(ctx context.Context, guesses []guess, among query.All) (guess, error) {
	guesses = slices.DeleteFunc(guesses, func(g guess) bool { return g.text == "" })
	if len(guesses) == 0 {
		return guess{}, nil
	}
	queries := make([]engine.Query, len(guesses))
	for i, g := range guesses {
		clauses, err := query.Parse(g.search)
		if err != nil {
			return guess{}, err
		}
		queries[i] = engine.Query{Clauses: append(slices.Clip(among), query.Clause{Node: clauses, Occur: query.Must}), IgnoreAnchors: index.ignoreAnchors}
	}
	counts, err := index.CountAll(ctx, queries)
	if err != nil || slices.Max(counts) == 0 {
		return guess{}, err
	}
	return guesses[slices.Index(counts, slices.Max(counts))], nil
}

// switchStopWords undoes a keyboard mistake in the query's short words, which are too often words in both layouts to be unknown.
func switchStopWords(text string, layout retype.Switch) string {
	words := strings.Split(text, " ")
	for i, typed := range words {
		if meant := layout.Undo(typed); typed != "OR" && typed != "AND" && analysis.StopWordIn(analysis.Fold(meant)) != 0 {
			words[i] = meant
		}
	}
	return strings.Join(words, " ")
}
