package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/cmd/freshet/internal/terminal"
	"freshet/internal/weburl"
	"freshet/web/admin/api"
)

// app is what every command shares.
type app struct {
	dir string
	// ifMissing is set by the commands that work without a data folder.
	ifMissing daemon.IfMissing
	screen    *terminal.Screen
}

// withAPI calls use with a client of the data folder's API. Nothing is opened until the client's first call.
func (a *app) withAPI(use func(api.Client) error) error {
	session := &daemon.Session{Dir: a.dir, IfMissing: a.ifMissing}
	err := use(api.Client{Transport: session, Progress: a.screen.Progress})
	a.screen.Progress("")
	return errors.Join(err, session.Close())
}

// get reads one page of the API.
func get[T any](ctx context.Context, a *app, path string, query url.Values) (answer T, err error) {
	err = a.withAPI(func(c api.Client) error {
		answer, err = api.Get[T](ctx, c, path, query)
		return err
	})
	return answer, err
}

// getList reads all of a list.
func getList[T any](ctx context.Context, a *app, path string) ([]T, error) {
	list, err := get[api.List[T]](ctx, a, path, api.WholeList())
	return list.Items, err
}

// post does one action, whose result has the type R.
func post[R any](ctx context.Context, a *app, path string, fields url.Values) (job api.Job[R], err error) {
	err = a.withAPI(func(c api.Client) error {
		job, err = api.Post[R](ctx, c, path, fields)
		return err
	})
	return job, err
}

// do does one action, and prints its lines and notes.
func (a *app) do(ctx context.Context, path string, fields url.Values) error {
	job, err := post[json.RawMessage](ctx, a, path, fields)
	a.tell(job.Lines, job.Notes)
	return err
}

// flagFields returns the given flags as the API's fields of the same names, if they are set: --show-url is show_url.
func flagFields(cmd *cobra.Command, flags ...string) url.Values {
	fields := url.Values{}
	for _, name := range flags {
		if flag := cmd.Flag(name); flag.Changed {
			fields.Set(strings.ReplaceAll(name, "-", "_"), flag.Value.String())
		}
	}
	return fields
}

// urlFields is flagFields, with a typed address as the field "url".
func urlFields(cmd *cobra.Command, typed string, flags ...string) (url.Values, error) {
	address, err := weburl.CompletePage(typed)
	if err != nil {
		return nil, usageError{err}
	}
	fields := flagFields(cmd, flags...)
	fields.Set("url", weburl.WithRoute(address, typed))
	return fields, nil
}

// tell prints what an action did to standard output, and the notes on it to standard error.
func (a *app) tell(lines, notes []string) {
	for _, line := range lines {
		printf("%s\n", line)
	}
	for _, note := range notes {
		a.say("%s", terminal.Line(note))
	}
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

// present prints a result as JSON or as text, unless there is an error.
func present[T any](result T, err error, asJSON bool, asText func()) error {
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(result)
	}
	asText()
	return nil
}
