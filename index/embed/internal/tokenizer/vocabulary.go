package tokenizer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"
)

// vocabulary is the part of tokenizer.json that cuts a word into pieces.
type vocabulary struct {
	Type  string
	Vocab json.RawMessage

	Unknown      string `json:"unk_token"`
	Continuation string `json:"continuing_subword_prefix"`
	MaxWord      int    `json:"max_input_chars_per_word"`

	UnknownID    *int32 `json:"unk_id"`
	ByteFallback bool   `json:"byte_fallback"`
}

// read returns a function that appends a word's tokens, and one more than the highest token.
func (v vocabulary) read() (pieces func([]int32, string) []int32, size int, err error) {
	switch { // older files leave the type out
	case v.ByteFallback:
		return nil, 0, errors.New("a tokenizer that falls back on bytes is not supported")
	case v.Type == "WordPiece", v.Type == "" && v.MaxWord > 0:
		return v.readWordPiece()
	case v.Type == "Unigram", v.Type == "" && v.UnknownID != nil:
		return v.readUnigram()
	}
	return nil, 0, fmt.Errorf("a tokenizer of the kind %q is not supported, only WordPiece and Unigram", cmp.Or(v.Type, "BPE"))
}

var errNoUnknown = errors.New("it has no token for unknown text")

// wordPiece takes the longest known piece again and again.
type wordPiece struct {
	ids          map[string]int32
	continuation string
	unknown      int32
	maxWord      int
}

func (v vocabulary) readWordPiece() (pieces func([]int32, string) []int32, size int, err error) {
	w := &wordPiece{continuation: v.Continuation, maxWord: v.MaxWord}
	if err := json.Unmarshal(v.Vocab, &w.ids); err != nil {
		return nil, 0, err
	}
	var found bool
	if w.unknown, found = w.ids[v.Unknown]; !found {
		return nil, 0, errNoUnknown
	}
	for piece, id := range w.ids {
		if id < 0 {
			return nil, 0, fmt.Errorf("the token %q has a negative number", piece)
		}
		size = max(size, int(id)+1)
	}
	return w.pieces, size, nil
}

func (w *wordPiece) pieces(tokens []int32, word string) []int32 {
	before := len(tokens)
	if utf8.RuneCountInString(word) > w.maxWord {
		return append(tokens, w.unknown)
	}
	for prefix := ""; word != ""; prefix = w.continuation {
		piece := prefix + word
		id, found := w.ids[piece]
		for !found {
			if piece = piece[:len(piece)-1]; len(piece) == len(prefix) {
				return append(tokens[:before], w.unknown)
			}
			id, found = w.ids[piece]
		}
		tokens, word = append(tokens, id), word[len(piece)-len(prefix):]
	}
	return tokens
}

// unigram takes the pieces whose log probabilities have the highest sum.
type unigram struct {
	ids          map[string]int32
	scores       []float64
	longest      int
	unknown      int32
	unknownScore float64
}

func (v vocabulary) readUnigram() (pieces func([]int32, string) []int32, size int, err error) {
	var entries [][2]any
	if err := json.Unmarshal(v.Vocab, &entries); err != nil {
		return nil, 0, err
	}
	if v.UnknownID == nil || *v.UnknownID < 0 || int(*v.UnknownID) >= len(entries) {
		return nil, 0, errNoUnknown
	}
	u := &unigram{ids: make(map[string]int32, len(entries)), scores: make([]float64, len(entries)), unknown: *v.UnknownID}
	for id, entry := range entries {
		piece, isText := entry[0].(string)
		score, isNumber := entry[1].(float64)
		if !isText || !isNumber {
			return nil, 0, fmt.Errorf("token %d is not a piece of text with a score", id)
		}
		u.ids[piece], u.scores[id], u.longest = int32(id), score, max(u.longest, len(piece))
	}
	u.unknownScore = slices.Min(u.scores) - 10 // SentencePiece's penalty
	return u.pieces, len(entries), nil
}

func (u *unigram) pieces(tokens []int32, word string) []int32 {
	type path struct {
		score float64
		start int
		last  int32
	}
	best := slices.Repeat([]path{{score: math.Inf(-1)}}, len(word)+1) // for each start of the word
	best[0].score = 0
	extend := func(start, end int, id int32, score float64) {
		if score += best[start].score; score > best[end].score {
			best[end] = path{score, start, id}
		}
	}
	for start := range word {
		_, size := utf8.DecodeRuneInString(word[start:])
		extend(start, start+size, u.unknown, u.unknownScore)
		for end := start + size; end <= min(len(word), start+u.longest); end++ {
			if id, found := u.ids[word[start:end]]; found {
				extend(start, end, id, u.scores[id])
			}
		}
	}
	before := len(tokens)
	for end := len(word); end > 0; end = best[end].start {
		// A run of unknown characters is one token.
		if id := best[end].last; id != u.unknown || len(tokens) == before || tokens[len(tokens)-1] != id {
			tokens = append(tokens, id)
		}
	}
	slices.Reverse(tokens[before:])
	return tokens
}
