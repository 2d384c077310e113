package index

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"freshet/index/query"
)

// maxUnderscored is how many completions are looked for with underscores. Each costs a search.
const maxUnderscored = 8

var leadingUnderscores = regexp.MustCompile(`(?:^|\s)(_+)$`)

// completeUnderscored completes a word such as __ini to the commonest one that a page writes with those underscores.
// The index has no underscores, so only a page's text can tell. guess is empty if there is no such word.
func (index reader) completeUnderscored(ctx context.Context, u query.Unfinished, text string) (best query.Word, guess string, err error) {
	found := leadingUnderscores.FindStringSubmatch(text[:u.Span.Start])
	if found == nil {
		return best, "", nil
	}
	words, err := index.completions(ctx, u, u.Rest)
	if err != nil {
		return best, "", err
	}
	if i := slices.IndexFunc(words, func(w query.Word) bool { return w.Form == u.Form }); i > 0 {
		words = slices.Concat(words[i:i+1], words[:i], words[i+1:])
	}
	marks := found[1]
	for _, w := range words[:min(len(words), maxUnderscored)] {
		completed := completeText(text, u, w)
		name, closing := marks+completed[u.Span.Start:], ""
		shown, err := index.bestPagesShow(ctx, `"`+name+marks+`"`, func(lines string) bool {
			if !strings.Contains(lines, name) {
				return false
			}
			if hasAsTyped(lines, name+marks) {
				closing = marks
			}
			return closing != "" || hasAsTyped(lines, name)
		})
		if shown || err != nil {
			return w, completed + closing, err
		}
	}
	return best, "", nil
}
