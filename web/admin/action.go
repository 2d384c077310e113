package admin

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"freshet/internal/journal"
	"freshet/internal/weburl"
	"freshet/web/admin/api"
	"freshet/web/admin/describe"
)

// confirmed is the field that is added to a form when the operator answers its question with yes.
const confirmed = "confirmed"

// An action is done by a POST to its path. A GET there shows its form.
type action struct {
	Path string
	// Name is the action's name in the journal. An action without a name changes nothing, and is not journalled.
	Name string
	// Local actions are for commands only, and have no form.
	Local bool
	// Urgent actions may use the reserve of a full disk.
	Urgent bool
	// A Synchronous action keeps a script waiting until it ends. Each call starts a new job, since a running one may have missed a
	// change.
	Synchronous bool
	Fields      []field
	// Prepare reads the fields and does nothing yet.
	Prepare func(*form) task

	// The rest is for the console. Tab is the page that shows how the action goes.
	Tab, Title, About, Button string
	// Fill, if set, gives the form's first values in place of the query.
	Fill func(query url.Values) (url.Values, error)
	// Omits, if set, reports whether a form with these values has no use for a field.
	Omits func(url.Values, field) bool
}

// A task is an action with its input read.
type task struct {
	// Title says what is being done. It is the action's unless set.
	Title string
	// Subject names, for the journal, what the task acts on. It must hold no secret.
	Subject string
	// Unrecorded keeps this one call out of the journal.
	Unrecorded bool
	// Confirm, if set, gives a question to put to a person first. An empty question is not asked.
	Confirm func(context.Context) (question, warning string)
	// Check, if set, may refuse the task before it begins and is journalled.
	Check func() error
	Run   func(ctx context.Context, progress func(string)) (outcome, error)
	// Download, in place of Run, answers with a file.
	Download func(context.Context, io.Writer) error
}

// ask is a Confirm that always asks the same.
func ask(question, warning string) func(context.Context) (string, string) {
	return func(context.Context) (string, string) { return question, warning }
}

// outcome is what a task has to show, even if it also returns an error.
type outcome struct {
	// Lines say what was done, and Notes what to know or do next.
	Lines, Notes []string
	Facts        []describe.Fact
	// Result is the stage's own answer.
	Result any
	// Version names a build whose gates are worth a look.
	Version string
	// Unconfirmed are the replicas that may not have the change yet.
	Unconfirmed []api.Unconfirmed
}

// did is the outcome of a task that has succeeded.
func did(result any, format string, args ...any) outcome {
	return outcome{Result: result, Lines: []string{fmt.Sprintf(format, args...)}}
}

// noteIf adds a note if a condition holds.
func (o outcome) noteIf(condition bool, note string) outcome {
	if condition {
		o.Notes = append(o.Notes, note)
	}
	return o
}

// bare is an outcome with only a result, for a command that formats its own output.
func bare[T any](result T, err error) (outcome, error) { return outcome{Result: result}, err }

func (s *Server) act(x exchange, a action) error {
	f, t, err := a.read(x)
	if err != nil {
		if x.wantsJSON() {
			return problemf(http.StatusBadRequest, "%v", err)
		}
		return s.renderForm(x, http.StatusBadRequest, "form", formView{action: a, Values: f.values, Fault: err.Error()})
	}
	if t.Confirm != nil && !x.wantsJSON() && !f.values.Has(confirmed) {
		if question, warning := t.Confirm(x.r.Context()); question != "" {
			return s.renderForm(x, http.StatusOK, "confirm", formView{action: a, Values: f.values, Question: question, Warning: warning})
		}
	}
	if t.Download != nil {
		return s.download(x, a, t)
	}
	via := x.via()
	run := func(ctx context.Context, progress func(string)) (result outcome, err error) {
		err = s.perform(ctx, via, a, t, func() (err error) {
			result, err = t.Run(ctx, progress)
			return err
		})
		return result, err
	}
	if x.accepts(api.ProgressType) {
		return s.jobs.stream(x, t.Title, run)
	}
	key := fmt.Sprintf("%s?%s %x", a.Path, f.values.Encode(), sha256.Sum256(f.file))
	synchronous := a.Synchronous && x.wantsJSON()
	if synchronous {
		key = rand.Text()
	}
	j, err := s.jobs.start(key, a.Tab, t.Title, run)
	if err != nil {
		return err
	}
	if synchronous {
		j.awaitEnd(x)
	}
	report := j.await(x)
	if report.State == journal.ActionFailed && a.showsFormAgain(report) && !x.wantsJSON() {
		fault := strings.Join(append([]string{report.Message}, report.Notes...), "\n")
		return s.renderForm(x, http.StatusUnprocessableEntity, "form", formView{action: a, Values: f.values, Fault: fault})
	}
	return s.answerWith(x, j, report)
}

// read parses a request into a task. It returns the form even with an error, so that the form can be shown again.
func (a action) read(x exchange) (*form, task, error) {
	f, err := readForm(x, a.Fields)
	if err != nil {
		return f, task{}, err
	}
	t := a.Prepare(f)
	t.Title = cmp.Or(t.Title, a.Title)
	return f, t, errors.Join(f.faults...)
}

// showsFormAgain reports a failure that may be mended by changing what was typed.
func (a action) showsFormAgain(report jobReport) bool {
	return report.Version == "" && slices.ContainsFunc(a.Fields, func(f field) bool { return f.Required && f.Control != hidden })
}

// perform runs a task's work between its two lines in the journal.
func (s *Server) perform(ctx context.Context, via journal.Via, a action, t task, work func() error) error {
	if t.Check != nil {
		if err := t.Check(); err != nil {
			return err
		}
	}
	if a.Name == "" || t.Unrecorded {
		return work()
	}
	recorded := func() error {
		line := journal.Action{Began: time.Now().UTC(), Via: via, Name: a.Name, Subject: weburl.WithoutQueries(strings.TrimSpace(t.Subject))}
		s.record(line, journal.ActionRunning)
		err := work()
		s.record(line, endState(ctx, err))
		s.Recheck(ctx)
		return err
	}
	if a.Urgent {
		return s.Disk.Reserve.Spend(recorded)
	}
	return recorded()
}

func endState(ctx context.Context, err error) journal.ActionState {
	switch {
	case err == nil:
		return journal.ActionDone
	case ctx.Err() != nil:
		return journal.ActionStopped
	}
	return journal.ActionFailed
}

// download reports a failure in a trailer, since part of the file may have been sent by then.
func (s *Server) download(x exchange, a action, t task) error {
	ctx := x.r.Context()
	x.w.Header().Set("Content-Type", "application/octet-stream")
	x.w.Header().Set("Trailer", api.ErrorTrailer)
	x.w.WriteHeader(http.StatusOK)
	if err := s.perform(ctx, x.via(), a, t, func() error { return t.Download(ctx, x.w) }); err != nil {
		failure, _ := json.Marshal(api.FailureOf(err)) // two strings
		x.w.Header().Set(api.ErrorTrailer, string(failure))
	}
	return nil
}
