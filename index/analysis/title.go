package analysis

import "strings"

var titleSeparators = strings.NewReplacer(
	" - ", "\n", " – ", "\n", " — ", "\n", " | ", "\n", " · ", "\n", " • ", "\n", " » ", "\n", " :: ", "\n", "｜", "\n")

// TitleParts splits a title where sites join a page's name to their own. It returns at least one part.
func TitleParts(title string) []string {
	return strings.Split(titleSeparators.Replace(title), "\n")
}

// Key returns a text's forms as one string, which is the same for texts that read the same.
func Key(text string) string { return strings.Join(Forms(text), " ") }
