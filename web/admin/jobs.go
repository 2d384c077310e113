package admin

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"freshet/internal/journal"
	"freshet/web/admin/describe"
)

const (
	// A browser is answered after a moment and then watches. A script is kept waiting, within the server's timeouts.
	browserPatience = time.Second
	scriptPatience  = 20 * time.Second
	maxRunning      = 16
	maxKept         = 50
	// A page shows so many of a job's lines, and of its notes, and folds the rest away.
	maxShown = 12
)

// A task is an action with its input read, ready to run.
type task struct {
	// Title says what is being done.
	Title string
	// Question, if there is one, is put to a person first, with the Warning.
	Question, Warning string
	// Ask, if set, works out those two from how things stand.
	Ask func(caller) (question, warning string)
	Run func(caller) (outcome, error)
}

// outcome is what a task has to show, also beside an error.
type outcome struct {
	describe.Outcome
	Facts []describe.Fact `json:"facts,omitempty"`
	// Result is the operation's own answer.
	Result any `json:"result,omitempty"`
	// Version names a build, whose gates are worth a look.
	Version string `json:"-"`
}

// jobReport is how a job stands.
type jobReport struct {
	ID       string              `json:"id"`
	Title    string              `json:"title"`
	State    journal.ActionState `json:"state"`
	Began    time.Time           `json:"began"`
	Progress string              `json:"progress,omitempty"`
	Error    string              `json:"error,omitempty"`
	outcome
}

// Running, FoldedLines and FoldedNotes are for the template too.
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

func (j *job) run(t task, c caller) {
	defer close(j.ended)
	defer j.stop()
	result, err := t.Run(c)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.latest.outcome, j.latest.Progress, j.latest.State = result, "", journal.ActionDone
	if err != nil && c.ctx.Err() != nil {
		j.latest.State = journal.ActionStopped
	} else if err != nil {
		j.latest.State, j.latest.Error = journal.ActionFailed, err.Error()
	}
}

// await gives the job a while to end.
func (j *job) await(x exchange) jobReport {
	patience := browserPatience
	if x.wantsJSON() {
		patience = scriptPatience
	}
	select {
	case <-j.ended:
	case <-x.r.Context().Done():
	case <-time.After(patience):
	}
	return j.report()
}

// jobs holds the running jobs and the latest others, oldest first, in memory only.
type jobs struct {
	ctx context.Context
	mu  sync.Mutex
	all []*job
}

func (js *jobs) start(key, back string, t task, connect func(context.Context, func(string)) caller) (*job, error) {
	js.mu.Lock()
	defer js.mu.Unlock()
	running := js.runningLocked()
	if i := slices.IndexFunc(running, func(j *job) bool { return j.key == key }); i >= 0 {
		return running[i], nil
	}
	switch {
	case js.ctx.Err() != nil:
		return nil, problemf(http.StatusServiceUnavailable, "The daemon is stopping. Try again when it is back.")
	case len(running) >= maxRunning:
		return nil, problemf(http.StatusServiceUnavailable, "%d actions are running already. Wait for one to end, or stop it.", len(running))
	case len(js.all) >= maxKept:
		oldest := slices.IndexFunc(js.all, func(j *job) bool { return !slices.Contains(running, j) })
		js.all = slices.Delete(js.all, oldest, oldest+1)
	}
	ctx, stop := context.WithCancel(js.ctx)
	j := &job{id: strings.ToLower(rand.Text()[:10]), key: key, back: back, stop: stop, ended: make(chan struct{})}
	j.latest = jobReport{ID: j.id, Title: t.Title, State: journal.ActionRunning, Began: time.Now().UTC()}
	js.all = append(js.all, j)
	go j.run(t, connect(ctx, j.progress))
	return j, nil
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

func (js *jobs) wait() {
	for _, j := range js.running() {
		<-j.ended
	}
}

func (c *console) showJob(x exchange) error {
	j, err := c.jobs.find(x.r.PathValue("id"))
	if err != nil {
		return err
	}
	return c.answerWith(x, j, j.await(x))
}

func (c *console) stopJob(x exchange) error {
	if j, err := c.jobs.find(x.r.PathValue("id")); err == nil {
		j.stop()
	}
	return c.showJob(x)
}

// answerWith gives a script the report, and leads a browser to the page that shows it.
func (c *console) answerWith(x exchange, j *job, report jobReport) error {
	if !x.wantsJSON() {
		return c.redirect(x, j.back+"?job="+j.id)
	}
	x.w.Header().Set("Location", c.path("/admin/jobs/"+j.id))
	switch report.State {
	case journal.ActionRunning:
		return x.sendJSON(http.StatusAccepted, report)
	case journal.ActionDone:
		return x.sendJSON(http.StatusOK, report)
	}
	return x.sendJSON(http.StatusUnprocessableEntity, report)
}
