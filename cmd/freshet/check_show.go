package main

import (
	"freshet/cmd/freshet/internal/describe"
	"freshet/cmd/freshet/internal/terminal"
)

// show prints a reading for people.
func (c checked) show() {
	printf("%s\n", terminal.Line(c.target))
	for _, fact := range describe.Reading(c.Reading, c.url) {
		printf("  %-12s %s\n", fact.Label, terminal.Line(fact.Text))
	}
	if c.Page != nil && c.Page.Text != "" {
		printf("\n%s\n", c.Page.Text)
	}
}
