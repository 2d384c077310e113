package analysis

import "strings"

var titleSeparators = strings.NewReplacer(
	" - ", "\n", " – ", "\n", " — ", "\n", " | ", "\n", " · ", "\n", " • ", "\n", " » ", "\n", " :: ", "\n", "｜", "\n")

// TitleParts splits a title where sites join a page's name to their own. It returns at least one part.
func TitleParts(title string) []string {
	return strings.Split(titleSeparators.Replace(title), "\n")
}

// Key returns a text's forms as one string, which is the same for texts that read the same.
func Key(text string) string {
	key := make([]byte, 0, 128)
	for token := range Tokens(text) {
		if token.Kind == Bigram {
			continue
		}
		if token.Position > 0 {
			key = append(key, ' ')
		}
		key = appendForm(key, text[token.Start:token.End])
	}
	return string(key)
}

// appendForm appends what Fold returns, and allocates nothing for a word in ASCII.
func appendForm(b []byte, word string) []byte {
	if !IsASCII(word) {
		return append(b, Fold(word)...)
	}
	for _, c := range []byte(Clip(word, maxFormBytes)) {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		b = append(b, c)
	}
	return b
}
