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
	literals []string
	*regexp.Regexp
}

// compile reads a pattern from each line, in which " ~ " allows a few more words.
func compile(list string) patterns {
	var all patterns
	for line := range strings.SplitSeq(strings.TrimSpace(list), "\n") {
		line = strings.ReplaceAll(line, " ~ ", ` (?:\S+ ){0,7}`)
		re := regexp.MustCompile(line)
		tree, _ := syntax.Parse(line, syntax.Perl) // it has just compiled
		all = append(all, pattern{literalsOf(tree), re})
	}
	return all
}

func (all patterns) match(text string) bool {
	var have trigrams
	have.addAll(text)
	holds := func(literal string) bool { return have.mayHold(literal) && strings.Contains(text, literal) }
	return slices.ContainsFunc(all, func(p pattern) bool {
		return slices.ContainsFunc(p.literals, holds) && p.MatchString(text)
	})
}

// trigrams is a Bloom filter of the runs of three bytes in a text. It spares searching the text for most of the literals.
type trigrams [128]uint64

func trigramBit(text string) (word int, bit uint64) {
	hash := (uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16) * 0x9e3779b1 >> 19
	return int(hash >> 6), 1 << (hash & 63)
}

func (t *trigrams) addAll(text string) {
	for ; len(text) >= 3; text = text[1:] {
		word, bit := trigramBit(text)
		t[word] |= bit
	}
}

func (t *trigrams) mayHold(literal string) bool {
	for ; len(literal) >= 3; literal = literal[1:] {
		if word, bit := trigramBit(literal); t[word]&bit == 0 {
			return false
		}
	}
	return true
}

// literalsOf returns a set of strings such that every match of re contains at least one. It prefers long strings.
func literalsOf(re *syntax.Regexp) []string {
	literals := []string{""}
	switch re.Op {
	case syntax.OpLiteral:
		literals = []string{string(re.Rune)}
	case syntax.OpAlternate:
		literals = nil
		for _, sub := range re.Sub {
			literals = append(literals, literalsOf(sub)...)
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if own := literalsOf(sub); shortest(own) > shortest(literals) {
				literals = own
			}
		}
	}
	return literals
}

func shortest(literals []string) int {
	return len(slices.MinFunc(literals, func(a, b string) int { return len(a) - len(b) }))
}
