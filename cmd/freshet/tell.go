package main

import (
	"freshet/cmd/freshet/internal/describe"
	"freshet/cmd/freshet/internal/terminal"
)

// tell prints what an action did to standard output, and the notes on it to standard error.
func (a *app) tell(o describe.Outcome) {
	for _, line := range o.Lines {
		printf("%s\n", line)
	}
	for _, note := range o.Notes {
		a.say("%s", terminal.Line(note))
	}
}
