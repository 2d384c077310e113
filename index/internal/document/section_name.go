package document

import (
	"strings"
	"unicode"

	"freshet/index/analysis"
)

// sectionName is what a title calls its section: "split" of "str.split(sep=None)", or "Lists" of "5.1. Lists".
type sectionName struct {
	// before is the title up to the name, and qualifier the end of that which is joined to the name: "str.".
	before, qualifier, name string
}

// nameOf finds the name in a title. A term's anchor tells its name from a type or a keyword beside it.
func nameOf(title, anchor string, term bool) sectionName {
	start := len(title) - len(strings.TrimPrefix(trimNumber(title), "The "))
	head := title[start:]
	head = cutAny(head[:len(analysis.TitleParts(head)[0])], "(")
	if term {
		from, to := longestAlias(head)
		head, _, _ = strings.Cut(head[from:to], ": ")
		start, head = start+from, cutAny(head, "[<={")
	}
	if strings.Contains(head, " ") && anchor != "" {
		from, to := anchoredPart(head, strings.ToLower(anchor), term)
		start, head = start+from, head[from:to]
	}
	qualifier := 0
	if !strings.Contains(head, " ") {
		qualifier = strings.LastIndexAny(strings.TrimRight(head, ".:"), ".:") + 1
	}
	return sectionName{title[:start+qualifier], head[:qualifier], head[qualifier:]}
}

// trimNumber drops a section number such as "5.1." from the start of a title.
func trimNumber(title string) string {
	if first, rest, ok := strings.Cut(title, " "); ok && strings.Contains(first, ".") && strings.Trim(first, "0123456789.") == "" {
		return rest
	}
	return title
}

// cutAny returns a title up to the first of some marks after a word, where parameters, a value or a remark begin.
func cutAny(title, marks string) string {
	if first := strings.IndexFunc(title, isWordRune); first >= 0 {
		if i := strings.IndexAny(title[first:], marks); i >= 0 {
			title = title[:first+i]
		}
	}
	return strings.TrimRight(title, " ")
}

// longestAlias returns the span of "--count" in "-c, --count".
func longestAlias(title string) (from, to int) {
	at := 0
	for alias := range strings.SplitSeq(title, ", ") {
		if len(alias) > to-from {
			from, to = at, at+len(alias)
		}
		at += len(alias) + len(", ")
	}
	return from, to
}

// anchoredPart returns the span of a title's words that an anchor repeats, or else all of it.
// A heading's anchor is often just a part of its words, so there it has to be that one word and no more.
func anchoredPart(title, anchor string, term bool) (from, to int) {
	at := 0
	for field := range strings.SplitSeq(title, " ") {
		word := strings.ToLower(strings.TrimFunc(field, func(r rune) bool { return !isWordRune(r) }))
		if term && strings.HasSuffix(anchor, "."+word) {
			return at, at + len(field)
		}
		if word == anchor || term && word != "" && hasWord(anchor, word[strings.LastIndexFunc(word, isASCIISeparator)+1:]) {
			if to == 0 {
				from = at
			}
			to = at + len(field)
		}
		at += len(field) + 1
	}
	if to == 0 {
		return 0, len(title)
	}
	return from, to
}

func hasWord(text, word string) bool {
	for w := range strings.FieldsFuncSeq(text, isASCIISeparator) {
		if w == word {
			return true
		}
	}
	return false
}

func isWordRune(r rune) bool       { return unicode.IsLetter(r) || unicode.IsDigit(r) }
func isASCIISeparator(r rune) bool { return r <= unicode.MaxASCII && !isWordRune(r) }

// fullName returns the name with all its qualifiers, if the title leaves some out: "pathlib.Path.glob" for the
// title "Path.glob", from its anchor, or "String.split" for the member "split" of the page "String".
func (n sectionName) fullName(anchor string, ofPage sectionName) string {
	anchor, _, _ = strings.Cut(anchor, "(")
	written := n.qualifier + strings.TrimLeft(n.name, "*&@")
	switch {
	case n.name == "" || strings.Contains(n.name, " "):
	case strings.HasSuffix(anchor, "."+written):
		return anchor
	case anchor == written && n.qualifier == "" && ofPage.name != "" && ofPage.name != n.name && !strings.Contains(ofPage.name, " "):
		return ofPage.qualifier + ofPage.name + "." + n.name
	}
	return ""
}
