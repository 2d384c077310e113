package workload

import (
	_ "embed"
	"strings"
)

//go:embed questions.tsv
var questions string

// Question is what someone might ask of the manuals.
type Question struct {
	Text string
	// Answers are files of the corpus, each with its manual's folder.
	Answers []string
}

// Questions returns the everyday questions.
func Questions() (all []Question) {
	for line := range strings.Lines(questions) {
		if text, answers, ok := strings.Cut(line, "\t"); ok {
			all = append(all, Question{text, strings.Fields(answers)})
		}
	}
	return all
}
