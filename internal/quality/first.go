package quality

import (
	"strings"

	"freshet/internal/page"
)

// Fault is why a page is held back; "" is none.
type Fault string

// Empty marks a page without text.
const Empty Fault = "empty"

// Explain gives the fault in plain words.
func (Fault) Explain() string { return "the page has no text" }

// Check returns the page's fault.
func Check(c page.Content) Fault {
	if strings.TrimSpace(c.Text) == "" {
		return Empty
	}
	return ""
}

// Similarity is the share of word pairs that two texts have in common.
func Similarity(a, b string) float64 {
	sides := map[string]int{}
	for side, text := range []string{a, b} {
		words := strings.Fields(text)
		for i := range words {
			sides[strings.Join(words[i:min(i+2, len(words))], " ")] |= 1 << side
		}
	}
	both := 0
	for _, mask := range sides {
		both += mask / 3
	}
	return float64(both) / float64(max(1, len(sides)))
}
