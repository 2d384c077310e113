package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"freshet/cmd/freshet/daemon"
	"freshet/cmd/freshet/internal/terminal"
	"freshet/web/admin/describe"
)

// app is what every command shares.
type app struct {
	dir    string
	screen *terminal.Screen
}

// client reaches the data folder, through the daemon if one is up. Close it.
func (a *app) client() *daemon.Client { return daemon.NewClient(a.dir, a.screen.Progress) }

// ask does one operation on the data folder.
func ask[In, Out any](ctx context.Context, a *app, op daemon.Operation[In, Out], in In) (Out, error) {
	c := a.client()
	out, err := op.Call(ctx, c, in)
	a.screen.Progress("")
	return out, errors.Join(err, c.Close())
}

// say writes a line of message to standard error.
func (a *app) say(format string, args ...any) { fmt.Fprintf(a.screen, format+"\n", args...) }

// printf writes results to standard output, without control codes.
func printf(format string, args ...any) { fmt.Print(terminal.Text(fmt.Sprintf(format, args...))) }

// printJSON writes a result to standard output as one line.
func printJSON[T any](value T) error {
	enc := json.NewEncoder(os.Stdout)
	enc.SetEscapeHTML(false)
	return enc.Encode(value)
}

// tell prints what an action did to standard output, and the notes on it to standard error.
func (a *app) tell(o describe.Outcome) {
	for _, line := range o.Lines {
		printf("%s\n", line)
	}
	for _, note := range o.Notes {
		a.say("%s", terminal.Line(note))
	}
}
