// Package describe puts sources, versions, trackers and the like into words, once for the commands and the console.
// Its text may quote a stranger's, so whoever shows it makes it safe.
package describe

import "slices"

// Fact is a labelled line. A fact without a label continues the line before, or needs none.
type Fact struct {
	Label string `json:"label"`
	Text  string `json:"text"`
	// Fault says that it needs the operator.
	Fault bool `json:"fault,omitempty"`
}

// facts is a list that leaves out facts without text.
type facts []Fact

func (f *facts) add(label, text string)   { f.put(Fact{label, text, false}) }
func (f *facts) fault(label, text string) { f.put(Fact{label, text, true}) }

func (f *facts) put(fact Fact) {
	if fact.Text != "" {
		*f = append(*f, fact)
	}
}

// present returns the texts that are not empty.
func present(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
