package tokenizer

import (
	"slices"
	"strings"
	"testing"
)

const wordPieceFile = `{
	"added_tokens": [{"id": 2, "content": "[SEP]"}],
	"normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "lowercase": true},
	"pre_tokenizer": {"type": "BertPreTokenizer"},
	"post_processor": {"single": [{"SpecialToken": {"id": "[CLS]"}}, {"Sequence": {"id": "A"}}, {"SpecialToken": {"id": "[SEP]"}}],
		"special_tokens": {"[CLS]": {"ids": [1]}, "[SEP]": {"ids": [2]}}},
	"model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 10,
		"vocab": {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "ot": 3, "otter": 4, "##s": 5, "kun": 6, "$": 7, "水": 8}}}`

const unigramFile = `{
	"added_tokens": [{"id": 9, "content": "<mask>", "lstrip": true}],
	"normalizer": {"type": "Sequence", "normalizers": [{"type": "NFKC"}, {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "}]},
	"pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"},
	"post_processor": {"type": "RobertaProcessing", "cls": ["<s>", 1], "sep": ["</s>", 2]},
	"model": {"type": "Unigram", "unk_id": 0,
		"vocab": [["<unk>", 0], ["<s>", 0], ["</s>", 0], ["▁", -1], ["▁fil", -3], ["▁fi", -2], ["le", -2], ["e", -4], ["ж", -5]]}}`

func TestEncode(t *testing.T) {
	for file, cases := range map[string]map[string][]int32{
		wordPieceFile: {
			"":                     {},
			"Otters\tKŮŇ":          {4, 5, 6},
			"ot\u200bter\xff":      {4},
			"otterx ot":            {0, 3},
			"otterssssss":          {0},
			"ot$水水[SEP]ot":         {3, 7, 8, 8, 2, 3},
			"ot ot ot ot ot otter": {3, 3, 3, 3, 3, 4},
			"$ $ $ $ $ otters ot":  {7, 7, 7, 7, 7, 4},
		},
		unigramFile: {
			"ﬁle":                      {5, 6}, // the likeliest pieces, not the longest
			"fi   ж":                   {5, 3, 8},
			"fi水水ж":                    {5, 0, 8},
			"fi <mask>fi":              {5, 9, 5},
			strings.Repeat("ж", 1<<20): {3, 8, 8, 8, 8, 8},
		},
	} {
		tokenizer, err := Parse([]byte(file))
		if err != nil {
			t.Fatal(err)
		}
		for text, want := range cases {
			if got := tokenizer.Encode(text, 8); !slices.Equal(got, slices.Concat([]int32{1}, want, []int32{2})) {
				t.Errorf("%.40q is %v, want %v between 1 and 2", text, got, want)
			}
		}
	}
}

func FuzzEncode(f *testing.F) {
	f.Add(wordPieceFile, "Otters [SEP] 水")
	f.Add(unigramFile, "ﬁle <mask> ж")
	f.Add(strings.Replace(unigramFile, `"NFKC"`, `"Precompiled", "precompiled_charsmap": "CAAAAAAEAABhAQAAeP8A"`, 1), "a`b")
	f.Fuzz(func(t *testing.T, file, text string) {
		tokenizer, err := Parse([]byte(file))
		if err != nil {
			return
		}
		if tokens := tokenizer.Encode(text, 16); len(tokens) > 16 || slices.Min(tokens) < 0 || int(slices.Max(tokens)) >= tokenizer.Size {
			t.Errorf("the tokens are %v, of %d", tokens, tokenizer.Size)
		}
	})
}
