package admin

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"freshet/internal/journal"
	"freshet/web/admin/api"
)

const (
	// A browser is answered after a moment and then watches. A script is kept waiting, within the server's timeouts.
	browserWait = time.Second
	scriptWait  = 20 * time.Second
	maxRunning  = 16
	maxKept     = 50
	// A page shows so many of a job's lines, and of its notes, and folds the rest away.
	maxShown = 12
)

// work is what a job does.
type work func(ctx context.Context, progress func(string)) (outcome, error)

// jobReport is the state of a job.
type jobReport struct {
	api.Job[any]
	// Version is outcome.Version.
	Version string `json:"-"`
}

func newReport(title string) jobReport {
	return jobReport{Job: api.Job[any]{ID: strings.ToLower(rand.Text()[:10]), Title: title, State: journal.ActionRunning, Began: time.Now().UTC()}}
}

func (r *jobReport) finish(ctx context.Context, o outcome, err error) {
	r.State, r.Progress = endState(ctx, err), ""
	r.Lines, r.Notes, r.Facts, r.Result, r.Version = o.Lines, o.Notes, o.Facts, o.Result, o.Version
	r.Unconfirmed = o.Unconfirmed
	if r.State == journal.ActionFailed {
		r.Failure = api.FailureOf(err)
	}
}

// Running, FoldedLines and FoldedNotes are for the template.
func (r jobReport) Running() bool       { return r.State == journal.ActionRunning }
func (r jobReport) FoldedLines() folded { return fold(r.Lines) }
func (r jobReport) FoldedNotes() folded { return fold(r.Notes) }

// folded is a long text whose Rest opens on a click.
type folded struct{ First, Rest []string }

func fold(lines []string) folded {
	shown := min(len(lines), maxShown)
	return folded{lines[:shown], lines[shown:]}
}

// A job is a task in the background. It outlives the request that started it.
type job struct {
	// key is the same for the same request, so that a second click starts nothing.
	id, key string
	// back is the page that shows it.
	back  string
	stop  context.CancelFunc
	ended chan struct{}

	mu     sync.Mutex
	latest jobReport
}

func (j *job) report() jobReport {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.latest
}

func (j *job) progress(line string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.latest.Progress = line
}

func (j *job) run(ctx context.Context, do work) {
	defer close(j.ended)
	defer j.stop()
	result, err := do(ctx, j.progress)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.latest.finish(ctx, result, err)
}

// await gives the job a while to end.
func (j *job) await(x exchange) jobReport {
	wait := browserWait
	if x.wantsJSON() {
		wait = scriptWait
	}
	select {
	case <-j.ended:
	case <-x.r.Context().Done():
	case <-time.After(wait):
	}
	return j.report()
}

// awaitEnd waits for as long as the caller does, which may be past the server's own time limit.
func (j *job) awaitEnd(x exchange) {
	control := http.NewResponseController(x.w) // where it cannot set a deadline, there is none
	_ = control.SetWriteDeadline(time.Time{})
	select {
	case <-j.ended:
	case <-x.r.Context().Done():
	}
	_ = control.SetWriteDeadline(time.Now().Add(scriptWait))
}

// jobs holds the running jobs and the latest others, oldest first, in memory only.
type jobs struct {
	ctx context.Context

	mu  sync.Mutex
	all []*job
	// active counts the running jobs, streamed ones included.
	active sync.WaitGroup
}

func (js *jobs) start(key, back, title string, do work) (*job, error) {
	js.mu.Lock()
	defer js.mu.Unlock()
	running := js.runningLocked()
	if i := slices.IndexFunc(running, func(j *job) bool { return j.key == key }); i >= 0 {
		return running[i], nil
	}
	switch {
	case js.ctx.Err() != nil:
		return nil, errStopping
	case len(running) >= maxRunning:
		return nil, problemf(http.StatusServiceUnavailable, "%d actions are running already. Wait for one to end, or stop it.", len(running))
	case len(js.all) >= maxKept:
		oldest := slices.IndexFunc(js.all, func(j *job) bool { return !slices.Contains(running, j) })
		js.all = slices.Delete(js.all, oldest, oldest+1)
	}
	ctx, stop := context.WithCancel(js.ctx)
	report := newReport(title)
	j := &job{id: report.ID, key: key, back: back, stop: stop, ended: make(chan struct{}), latest: report}
	js.all = append(js.all, j)
	js.active.Go(func() { j.run(ctx, do) })
	return j, nil
}

var errStopping = problemf(http.StatusServiceUnavailable, "The daemon is stopping. Try again when it is back.")

// stream runs a job for as long as its request lasts, and sends its report on a new line at each step.
func (js *jobs) stream(x exchange, title string, do work) error {
	js.mu.Lock()
	if js.ctx.Err() != nil {
		js.mu.Unlock()
		return errStopping
	}
	js.active.Add(1)
	js.mu.Unlock()
	defer js.active.Done()
	ctx, stop := context.WithCancel(x.r.Context())
	defer stop()
	defer context.AfterFunc(js.ctx, stop)()

	x.w.Header().Set("Content-Type", api.ProgressType)
	control, report := http.NewResponseController(x.w), newReport(title)
	var mu sync.Mutex
	update := func(change func()) {
		mu.Lock()
		defer mu.Unlock()
		if !report.Running() {
			return
		}
		change()
		// If one of these fails, the caller has left, and that ends ctx.
		if !x.local {
			_ = control.SetWriteDeadline(time.Now().Add(scriptWait))
		}
		_ = json.NewEncoder(x.w).Encode(report)
		_ = control.Flush()
	}
	result, err := do(ctx, func(line string) { update(func() { report.Progress = line }) })
	update(func() { report.finish(ctx, result, err) })
	return nil
}

func (js *jobs) runningLocked() []*job {
	return slices.DeleteFunc(slices.Clone(js.all), func(j *job) bool { return !j.report().Running() })
}

func (js *jobs) running() []*job {
	js.mu.Lock()
	defer js.mu.Unlock()
	return js.runningLocked()
}

func (js *jobs) find(id string) (*job, error) {
	js.mu.Lock()
	defer js.mu.Unlock()
	if i := slices.IndexFunc(js.all, func(j *job) bool { return j.id == id }); i >= 0 {
		return js.all[i], nil
	}
	return nil, problemf(http.StatusNotFound, "No such action is remembered: it is an old one, or the daemon has restarted. The activity page says how it ended.")
}

// wait keeps the lock, so that no job starts meanwhile. A running job never takes it.
func (js *jobs) wait() {
	js.mu.Lock()
	defer js.mu.Unlock()
	js.active.Wait()
}

func (s *Server) showJob(x exchange) error {
	j, err := s.jobs.find(x.r.PathValue("id"))
	if err != nil {
		return err
	}
	return s.answerWith(x, j, j.await(x))
}

func (s *Server) stopJob(x exchange) error {
	if j, err := s.jobs.find(x.r.PathValue("id")); err == nil {
		j.stop()
	}
	return s.showJob(x)
}

// answerWith gives a script the report, and leads a browser to the page that shows it.
func (s *Server) answerWith(x exchange, j *job, report jobReport) error {
	if !x.wantsJSON() {
		return s.redirect(x, j.back+"?job="+j.id)
	}
	x.w.Header().Set("Location", s.path("/admin/jobs/"+j.id))
	switch report.State {
	case journal.ActionRunning:
		return x.sendJSON(http.StatusAccepted, report)
	case journal.ActionDone:
		return x.sendJSON(http.StatusOK, report)
	}
	return x.sendJSON(http.StatusUnprocessableEntity, report)
}
