package quality

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// patterns is a list of regular expressions. One large alternation would cost a millisecond a page,
// so each is tried only on a text that holds one of its fixed strings.
type patterns []pattern

type pattern struct {
	needles []string
	*regexp.Regexp
}

// compile reads a pattern from each line, in which " ~ " allows a few more words.
func compile(list string) patterns {
	var all patterns
	for line := range strings.SplitSeq(strings.TrimSpace(list), "\n") {
		line = strings.ReplaceAll(line, " ~ ", ` (?:\S+ ){0,7}`)
		re := regexp.MustCompile(line)
		tree, _ := syntax.Parse(line, syntax.Perl) // it has just compiled
		all = append(all, pattern{needlesOf(tree), re})
	}
	return all
}

func (all patterns) match(text string) bool {
	holds := func(needle string) bool { return strings.Contains(text, needle) }
	return slices.ContainsFunc(all, func(p pattern) bool {
		return slices.ContainsFunc(p.needles, holds) && p.MatchString(text)
	})
}

// needlesOf returns strings of which every match holds one, and which are as long as can be.
func needlesOf(re *syntax.Regexp) []string {
	needles := []string{""}
	switch re.Op {
	case syntax.OpLiteral:
		needles = []string{string(re.Rune)}
	case syntax.OpAlternate:
		needles = nil
		for _, sub := range re.Sub {
			needles = append(needles, needlesOf(sub)...)
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if own := needlesOf(sub); shortest(own) > shortest(needles) {
				needles = own
			}
		}
	}
	return needles
}

func shortest(needles []string) int {
	return len(slices.MinFunc(needles, func(a, b string) int { return len(a) - len(b) }))
}
