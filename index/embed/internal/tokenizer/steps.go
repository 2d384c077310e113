package tokenizer

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// step is a normalizer or a pre-tokenizer. Its type decides which fields it has.
type step struct {
	Type                       string
	Normalizers, Pretokenizers []*step

	CleanText    bool  `json:"clean_text"`
	Chinese      bool  `json:"handle_chinese_chars"`
	StripAccents *bool `json:"strip_accents"`
	Lowercase    bool

	Charsmap []byte `json:"precompiled_charsmap"`

	Pattern struct{ String, Regex string }
	Content string

	StripLeft  bool `json:"strip_left"`
	StripRight bool `json:"strip_right"`

	Replacement    string
	AddPrefixSpace *bool  `json:"add_prefix_space"`
	PrependScheme  string `json:"prepend_scheme"`
}

func (s *step) normalizer() (func(string) string, error) {
	if s == nil {
		s = &step{Type: "Sequence"}
	}
	switch s.Type {
	case "BertNormalizer":
		return s.normalizeBERT, nil
	case "Precompiled":
		table, err := parseCharsmap(s.Charsmap)
		return table.normalize, err
	case "NFKC":
		return norm.NFKC.String, nil
	case "Lowercase":
		return strings.ToLower, nil
	case "Strip":
		return s.strip, nil
	case "Replace":
		pattern, err := regexp.Compile(cmp.Or(s.Pattern.Regex, regexp.QuoteMeta(s.Pattern.String)))
		return func(text string) string { return pattern.ReplaceAllLiteralString(text, s.Content) }, err
	case "Sequence":
		all := func(text string) string { return text }
		for _, part := range s.Normalizers {
			next, err := part.normalizer()
			if err != nil {
				return nil, err
			}
			before := all
			all = func(text string) string { return next(before(text)) }
		}
		return all, nil
	}
	return nil, fmt.Errorf("the normalizer %q is not supported", s.Type)
}

func (s *step) strip(text string) string {
	if s.StripLeft {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
	}
	if s.StripRight {
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	}
	return text
}

// ideographs are the characters that BERT takes as a word each.
var ideographs = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x3400, Hi: 0x4dbf, Stride: 1}, {Lo: 0x4e00, Hi: 0x9fff, Stride: 1}, {Lo: 0xf900, Hi: 0xfaff, Stride: 1}},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2a6df, Stride: 1}, {Lo: 0x2a700, Hi: 0x2b81f, Stride: 1},
		{Lo: 0x2b920, Hi: 0x2ceaf, Stride: 1}, {Lo: 0x2f800, Hi: 0x2fa1f, Stride: 1},
	},
}

func (s *step) normalizeBERT(text string) string {
	stripAccents := *cmp.Or(s.StripAccents, &s.Lowercase)
	if stripAccents {
		text = norm.NFD.String(text)
	}
	out := make([]byte, 0, len(text))
	for _, r := range text {
		switch {
		case r >= ' ' && r <= '~', r == '\t', r == '\n', r == '\r':
		case s.CleanText && (r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)), stripAccents && unicode.Is(unicode.Mn, r):
			continue
		case s.Chinese && unicode.Is(ideographs, r):
			out = append(utf8.AppendRune(append(out, ' '), r), ' ')
			continue
		}
		if s.Lowercase {
			r = unicode.ToLower(r)
		}
		out = utf8.AppendRune(out, r)
	}
	return string(out)
}

func (s *step) splitter() (splitter, error) {
	if s == nil {
		s = &step{Type: "Sequence"}
	}
	switch s.Type {
	case "BertPreTokenizer":
		return chain(strings.FieldsSeq, splitPunctuation), nil
	case "WhitespaceSplit":
		return strings.FieldsSeq, nil
	case "Metaspace":
		return s.splitAtSpaces, nil
	case "Sequence":
		all := func(text string) iter.Seq[string] { return func(yield func(string) bool) { yield(text) } }
		for _, part := range s.Pretokenizers {
			next, err := part.splitter()
			if err != nil {
				return nil, err
			}
			all = chain(all, next)
		}
		return all, nil
	}
	return nil, fmt.Errorf("the pre-tokenizer %q is not supported", s.Type)
}

func chain(coarse, fine splitter) splitter {
	return func(text string) iter.Seq[string] {
		return func(yield func(string) bool) {
			for part := range coarse(text) {
				for word := range fine(part) {
					if !yield(word) {
						return
					}
				}
			}
		}
	}
}

// splitPunctuation makes a word of each punctuation mark. To BERT the symbols of ASCII are marks too.
func splitPunctuation(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			end := strings.IndexFunc(text, func(r rune) bool { return unicode.IsPunct(r) || (r < utf8.RuneSelf && unicode.IsSymbol(r)) })
			if end < 0 {
				end = len(text)
			} else if end == 0 {
				_, end = utf8.DecodeRuneInString(text)
			}
			if !yield(text[:end]) {
				return
			}
			text = text[end:]
		}
	}
}

// splitAtSpaces begins each word with the mark that SentencePiece has for a space.
func (s *step) splitAtSpaces(text string) iter.Seq[string] {
	mark := cmp.Or(s.Replacement, "▁")
	markFirst := s.PrependScheme != "never" && (s.AddPrefixSpace == nil || *s.AddPrefixSpace)
	return func(yield func(string) bool) {
		for i, word := range strings.Split(strings.ReplaceAll(text, " ", mark), mark) {
			if i > 0 || (markFirst && word != "") {
				word = mark + word
			}
			if word != "" && !yield(word) {
				return
			}
		}
	}
}
