// Package tokenizer turns text into a model's tokens as the model's tokenizer.json says.
// It reads the two kinds that BERT encoders have: WordPiece, and SentencePiece's Unigram.
package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxTokenBytes bounds the work on a text that has few tokens for its length, such as one long word.
const maxTokenBytes = 128

// Tokenizer is safe for concurrent use.
type Tokenizer struct {
	added       []addedToken
	normalize   func(string) string
	split       splitter
	pieces      func(tokens []int32, word string) []int32
	first, last int32
	// Size is one more than the highest token.
	Size int
}

// addedToken is one that is matched in the text as it stands, such as [SEP].
type addedToken struct {
	ID             int32
	Content        string
	Lstrip, Rstrip bool
}

// splitter cuts text into words, which no token spans.
type splitter func(text string) iter.Seq[string]

// Parse reads a tokenizer.json.
func Parse(data []byte) (*Tokenizer, error) {
	var file struct {
		Added         []addedToken `json:"added_tokens"`
		Normalizer    *step
		PreTokenizer  *step   `json:"pre_tokenizer"`
		PostProcessor framing `json:"post_processor"`
		Model         vocabulary
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	t := new(Tokenizer)
	var errs [4]error
	t.pieces, t.Size, errs[0] = file.Model.read()
	t.normalize, errs[1] = file.Normalizer.normalizer()
	t.split, errs[2] = file.PreTokenizer.splitter()
	t.first, t.last, errs[3] = file.PostProcessor.ends()
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	for _, token := range append(file.Added, addedToken{ID: t.first}, addedToken{ID: t.last}) {
		if token.ID < 0 {
			return nil, fmt.Errorf("the token %q has a negative number", token.Content)
		}
		if t.Size = max(t.Size, int(token.ID)+1); token.Content != "" {
			t.added = append(t.added, token)
		}
	}
	return t, nil
}

// Encode returns the first tokens of text between the two that frame it, at most limit in all.
func (t *Tokenizer) Encode(text string, limit int) []int32 {
	text = strings.ToValidUTF8(text[:min(len(text), limit*maxTokenBytes)], "")
	tokens := []int32{t.first}
	for text != "" && len(tokens) < limit {
		plain, added, rest := t.cut(text)
		for word := range t.split(t.normalize(plain)) {
			if tokens = t.pieces(tokens, word); len(tokens) >= limit {
				break
			}
		}
		if text = rest; added != nil {
			tokens = append(tokens, added.ID)
		}
	}
	return append(tokens[:min(len(tokens), limit-1)], t.last)
}

// Knows reports whether a word is in the vocabulary, whole or in two pieces of some length.
func (t *Tokenizer) Knows(word string) bool {
	const limit, leastPiece = 8, 3
	tokens := t.Encode(word, limit)
	tokens = tokens[1 : len(tokens)-1]
	unknown := t.pieces(nil, "\U000E0080") // no vocabulary has an unassigned character
	return !slices.Contains(tokens, unknown[len(unknown)-1]) && (len(tokens) == 1 || len(tokens) == 2 && utf8.RuneCountInString(word) >= 2*leastPiece)
}

// cut cuts text around its first added token, if it has one.
func (t *Tokenizer) cut(text string) (before string, found *addedToken, after string) {
	before = text
	for i, token := range t.added {
		if at := strings.Index(text, token.Content); at >= 0 && at < len(before) {
			before, found, after = text[:at], &t.added[i], text[at+len(token.Content):]
		}
	}
	if found != nil && found.Lstrip {
		before = strings.TrimRightFunc(before, unicode.IsSpace)
	}
	if found != nil && found.Rstrip {
		after = strings.TrimLeftFunc(after, unicode.IsSpace)
	}
	return before, found, after
}

// framing names the tokens before and after a text, in a template or as pairs of name and number.
type framing struct {
	Single   []struct{ SpecialToken struct{ ID string } }
	Special  map[string]struct{ IDs []int32 } `json:"special_tokens"`
	Cls, Sep []json.RawMessage
}

func (f framing) ends() (first, last int32, err error) {
	if len(f.Cls) == 2 && len(f.Sep) == 2 {
		err = errors.Join(json.Unmarshal(f.Cls[1], &first), json.Unmarshal(f.Sep[1], &last))
		return first, last, err
	}
	if len(f.Single) == 3 {
		before, after := f.Special[f.Single[0].SpecialToken.ID].IDs, f.Special[f.Single[2].SpecialToken.ID].IDs
		if len(before) == 1 && len(after) == 1 {
			return before[0], after[0], nil
		}
	}
	return 0, 0, errors.New("it does not put one token before a text and one after it, as BERT does")
}
