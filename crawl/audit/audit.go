// Package audit checks the request journal against robots.txt and the pauses.
//
// It shares no state and no arithmetic with the pacer or the fetcher. What was in force at each request
// it works out from the lines before it, which say what the sites answered.
package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"freshet/crawl/internal/ledger"
	"freshet/crawl/internal/robots"
	"freshet/internal/journal"
	"freshet/internal/store"
)

// checkpoint is where an audit starts.
type checkpoint struct {
	Cursor     journal.Cursor     `json:"cursor"`
	Politeness journal.Politeness `json:"manners"`
	// Checked is the steady time of the last line.
	Checked time.Time `json:"checked,omitzero"`
	// InFlight are the requests that have been sent and have not ended.
	InFlight []journal.Request `json:"in_flight,omitempty"`
	// Orphans were in flight at a crash or a lost line, and may never be heard of again.
	Orphans []journal.Request `json:"orphans,omitempty"`
	// Detours are the origins whose robots.txt has redirected, so that it may be asked for at another URL.
	Detours map[string]bool `json:"detours,omitempty"`
}

var checkpoints = store.NewTable[checkpoint]("audit.checkpoint")

// Audit is the result of checking every line since the checkpoint.
type Audit struct {
	Requests   int
	Violations []journal.Violation
	// Damage lists the lines that could not be read.
	Damage []error

	checkpoint
	files  *ledger.Ledger[robotsFile]
	pauses *ledger.Ledger[pause]
	rules  map[string]robots.Rules
}

// Run checks the lines since the checkpoint. It changes nothing.
func Run(s *store.Store, journalDir string) (*Audit, error) {
	a, shuffled, err := run(s, journalDir, false)
	if shuffled && err == nil {
		a, _, err = run(s, journalDir, true)
	}
	if err != nil {
		return nil, fmt.Errorf("audit the requests: %w", err)
	}
	return a, nil
}

// run reads the lines as they lie, or sorted. They lie shuffled if the wall clock was set back into another day's file.
func run(s *store.Store, journalDir string, sorted bool) (a *Audit, shuffled bool, err error) {
	a = &Audit{
		files: ledger.New[robotsFile](s, "audit.robots"), pauses: ledger.New[pause](s, "audit.pauses"),
		rules: map[string]robots.Rules{},
	}
	err = s.View(func(tx *store.Tx) (err error) {
		a.checkpoint, _, err = checkpoints.Get(tx, "checkpoint")
		return err
	})
	if err != nil {
		return nil, false, err
	}
	if a.Detours == nil {
		a.Detours = map[string]bool{}
	}
	var lines []journal.Request
	var last journal.Request
	cursor, rewound, err := journal.Rewind[journal.Request](journalDir, a.Cursor)
	if err != nil {
		return nil, false, err
	}
	checked := a.Checked
	a.Cursor, err = journal.Since(journalDir, cursor, func(line journal.Request, damage error) {
		switch {
		case damage != nil:
			a.Damage = append(a.Damage, damage)
			a.orphan() // it may have ended any of them
		case rewound && !line.Steady().After(checked):
		case sorted:
			lines = append(lines, line)
		default:
			shuffled = shuffled || (line.Skew != last.Skew && line.Steady().Before(last.Steady()))
			last = line
			a.read(line)
		}
	})
	slices.SortStableFunc(lines, func(x, y journal.Request) int { return x.Steady().Compare(y.Steady()) })
	for _, line := range lines {
		a.read(line)
	}
	return a, shuffled, cmp.Or(err, a.files.Err(), a.pauses.Err())
}

func (a *Audit) read(line journal.Request) {
	a.Checked = line.Steady()
	switch {
	case line.Kind == journal.Opened && line.Politeness != nil:
		a.Politeness = *line.Politeness
		a.orphan()
		clear(a.rules)
	case line.URL == "":
	case line.Kind == journal.Done:
		if !strike(&a.InFlight, line.URL) && !strike(&a.Orphans, line.URL) { // an answer proves a request, even one without a line
			sent := line
			sent.At = line.At.Add(-line.Took)
			a.request(sent)
		}
		a.response(line)
	default:
		a.request(line)
		a.InFlight = append(a.InFlight, line)
	}
}

func (a *Audit) orphan() {
	if len(a.InFlight) > 0 {
		a.Orphans, a.InFlight = a.InFlight, nil
	}
}

// strike takes the request for url off a list, and reports whether it was there.
func strike(list *[]journal.Request, url string) bool {
	i := slices.IndexFunc(*list, func(sent journal.Request) bool { return sent.URL == url })
	if i >= 0 {
		*list = slices.Delete(*list, i, i+1)
	}
	return i >= 0
}

func (a *Audit) request(sent journal.Request) {
	a.Requests++
	kind, detail := journal.RobotsViolation, a.breaksRobots(sent)
	if detail == "" {
		kind, detail = a.breaksPause(sent)
	}
	if detail != "" {
		a.Violations = append(a.Violations, journal.Violation{At: sent.At, Kind: kind, URL: sent.URL, Detail: detail})
	}
	a.rest(sent, pause{From: sent.Steady()})
}

// Save moves the checkpoint past the lines that this audit has checked.
func (a *Audit) Save(tx *store.Tx) error {
	return cmp.Or(a.files.Save(tx), a.pauses.Save(tx), checkpoints.Put(tx, "checkpoint", a.checkpoint))
}

func round(d time.Duration) time.Duration { return d.Round(time.Microsecond) }
