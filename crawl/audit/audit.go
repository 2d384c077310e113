// Package audit checks the request journal against robots.txt and the pauses.
//
// It shares no state and no arithmetic with the pacer or the fetcher, so that a fault in them cannot hide itself.
// It works out the rules for each request from the earlier lines, which say what the sites answered.
package audit

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"freshet/crawl/internal/robots"
	"freshet/crawl/internal/writeback"
	"freshet/internal/journal"
	"freshet/internal/store"
)

// checkpoint is where an audit starts.
type checkpoint struct {
	Cursor     journal.Cursor     `json:"cursor"`
	Politeness journal.Politeness `json:"manners"`
	// Checked is the time of the last line checked, as journal.Request.Steady gives it.
	Checked time.Time `json:"checked,omitzero"`
	// InFlight are the requests that have been sent and have not ended.
	InFlight []journal.Request `json:"in_flight,omitempty"`
	// Lost requests were in flight at a crash or a damaged line, so they may never get a "done" line.
	Lost []journal.Request `json:"orphans,omitempty"`
	// Redirected are the origins whose robots.txt has redirected, so that it may be asked for at another URL.
	Redirected map[string]bool `json:"detours,omitempty"`
}

var (
	checkpoints = store.NewTable[checkpoint]("audit.checkpoint")
	savedFiles  = store.NewLenientTable[robotsFile]("audit.robots")
	savedPauses = store.NewLenientTable[pause]("audit.pauses")
)

// Audit is the result of checking every line since the checkpoint.
type Audit struct {
	Requests   int
	Violations []journal.Violation
	// RobotsOverruled and NoIndexOverruled count the requests to own servers for which the operator had overruled those.
	RobotsOverruled, NoIndexOverruled int
	// Unreported counts the requests whose workers did not say what came of them.
	Unreported int
	// Damage lists the lines that could not be read.
	Damage []error

	checkpoint
	// since is the time up to which an earlier audit has checked.
	since  time.Time
	files  *writeback.Cache[robotsFile]
	pauses *writeback.Cache[pause]
	rules  map[string]robots.Rules
}

// Run checks the lines since the checkpoint. It changes nothing.
func Run(s *store.Store, journalDir string) (*Audit, error) {
	a, outOfOrder, err := run(s, journalDir, false)
	if outOfOrder && err == nil {
		a, _, err = run(s, journalDir, true)
	}
	if err != nil {
		return nil, fmt.Errorf("audit the requests: %w", err)
	}
	return a, nil
}

// run reads the lines in the files' order, or sorted by time. The two differ if the wall clock was set back into an earlier day.
func run(s *store.Store, journalDir string, sorted bool) (a *Audit, outOfOrder bool, err error) {
	a = &Audit{
		files:  writeback.New(func(origin string) (robotsFile, error) { return savedFiles.Load(s, origin) }),
		pauses: writeback.New(func(key string) (pause, error) { return savedPauses.Load(s, key) }),
		rules:  map[string]robots.Rules{},
	}
	a.checkpoint, err = checkpoints.Load(s, "checkpoint")
	if err != nil {
		return nil, false, err
	}
	if a.Redirected == nil {
		a.Redirected = map[string]bool{}
	}
	var lines []journal.Request
	var last journal.Request
	cursor, rewound, err := journal.Rewind[journal.Request](journalDir, a.Cursor)
	if err != nil {
		return nil, false, err
	}
	a.since = a.Checked
	a.Cursor, err = journal.Since(journalDir, cursor, func(line journal.Request, damage error) {
		switch {
		case damage != nil:
			a.Damage = append(a.Damage, damage)
			a.loseTrack() // the line may have been the end of any request in flight
		case rewound && !line.Steady().After(a.since):
		case sorted:
			lines = append(lines, line)
		default:
			outOfOrder = outOfOrder || (line.Skew != last.Skew && line.Steady().Before(last.Steady()))
			last = line
			a.read(line)
		}
	})
	slices.SortStableFunc(lines, func(x, y journal.Request) int { return x.Steady().Compare(y.Steady()) })
	for _, line := range lines {
		a.read(line)
	}
	return a, outOfOrder, errors.Join(err, a.files.Err(), a.pauses.Err())
}

func (a *Audit) read(line journal.Request) {
	a.Checked = line.Steady()
	switch {
	case line.Kind == journal.Opened && line.Politeness != nil:
		a.Politeness = *line.Politeness
		a.reopen(line.Out)
		clear(a.rules)
	case line.URL == "":
	case line.Kind == journal.Late:
		a.lateResponse(line)
	case line.Kind == journal.Done:
		if !a.end(line) && !line.Lost { // its "sent" line is missing
			sent := line
			sent.At = line.At.Add(-line.Took)
			a.request(sent)
		}
		if line.Unsent && line.Began().After(a.since) {
			a.count(line, -1)
		} else if line.Lost {
			a.Unreported++
		}
		a.response(line)
	default:
		a.request(line)
		a.InFlight = append(a.InFlight, line)
	}
}

func (a *Audit) loseTrack() {
	if len(a.InFlight) > 0 {
		a.Lost, a.InFlight = a.InFlight, nil
	}
}

// reopen loses track of all requests but those that are still with workers.
func (a *Audit) reopen(out []time.Time) {
	var kept []journal.Request
	for _, list := range []*[]journal.Request{&a.Lost, &a.InFlight} {
		*list = slices.DeleteFunc(*list, func(sent journal.Request) bool {
			stays := slices.ContainsFunc(out, sent.Steady().Equal)
			if stays {
				kept = append(kept, sent)
			}
			return stays
		})
	}
	a.loseTrack()
	a.InFlight = kept
}

// end takes the request that a "done" line is for off the lists, and reports whether it was there.
func (a *Audit) end(done journal.Request) bool {
	sameURL := func(sent journal.Request) bool { return sent.URL == done.URL && sent.Worker == done.Worker }
	same := func(sent journal.Request) bool { return sameURL(sent) && sent.Steady().Equal(done.Began()) }
	return remove(&a.InFlight, same) || remove(&a.Lost, same) || remove(&a.InFlight, sameURL) || remove(&a.Lost, sameURL)
}

func remove(list *[]journal.Request, is func(journal.Request) bool) bool {
	i := slices.IndexFunc(*list, is)
	if i >= 0 {
		*list = slices.Delete(*list, i, i+1)
	}
	return i >= 0
}

// count adds a request, or takes back one that a worker did not make after all.
func (a *Audit) count(line journal.Request, n int) {
	a.Requests += n
	if line.Own && line.Overrule.Robots {
		a.RobotsOverruled += n
	}
	if line.Own && line.Overrule.NoIndex {
		a.NoIndexOverruled += n
	}
}

func (a *Audit) request(sent journal.Request) {
	a.count(sent, 1)
	kind, detail := journal.RobotsViolation, a.breaksRobots(sent)
	if detail.IsZero() {
		kind, detail = a.breaksPause(sent)
	}
	if !detail.IsZero() {
		a.Violations = append(a.Violations, journal.Violation{At: sent.At, Kind: kind, URL: sent.URL, Detail: detail.String(), Reason: detail})
	}
	a.startPauses(sent, pause{From: sent.Steady()})
}

// Save moves the checkpoint past the lines that this audit has checked.
func (a *Audit) Save(tx *store.Tx) error {
	if err := saveChanged(tx, savedFiles, a.files); err != nil {
		return err
	}
	if err := saveChanged(tx, savedPauses, a.pauses); err != nil {
		return err
	}
	return checkpoints.Put(tx, "checkpoint", a.checkpoint)
}

func saveChanged[T any](tx *store.Tx, table store.LenientTable[T], cache *writeback.Cache[T]) error {
	changed, err := cache.Changed()
	if err != nil {
		return err
	}
	return table.PutAll(tx, changed)
}

func round(d time.Duration) string { return d.Round(time.Microsecond).String() }
