package crawl

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"freshet/crawl/audit"
	"freshet/crawl/fetch"
	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/store"
)

// ErrHalted means that an audit has found a violation, and nothing is fetched until the operator resumes.
var ErrHalted = errors.New("crawling is halted")

// halts holds the violation that has halted the crawler, under haltKey.
var halts = store.NewTable[journal.Violation]("crawl.halt")

const haltKey = "halt"

// Auditor audits the requests in the journal, and halts the crawler at a violation.
type Auditor struct {
	store   *store.Store
	journal *journal.Journal
	fetcher *lazyFetcher
	now     func() time.Time

	// mu lets one audit run at a time.
	mu sync.Mutex
}

// Report is the result of an audit.
type Report struct {
	Requests   int                 `json:"requests"`
	Violations []journal.Violation `json:"violations,omitempty"`
	// RobotsOverruled and NoIndexOverruled count those of the Requests for which the operator had overruled those rules.
	RobotsOverruled  int `json:"robots_overruled,omitempty"`
	NoIndexOverruled int `json:"noindex_overruled,omitempty"`
	// Unreported counts those whose workers did not say in time whether they were made, or what the answer was.
	Unreported int `json:"unreported,omitempty"`
	// Damage names the lines of the journal that could not be read.
	Damage []string `json:"damage,omitempty"`
}

// Audit checks the latest run and every request since, from the journal.
// A violation halts the crawler. The error is ErrHalted for as long as it is halted.
func (a *Auditor) Audit() (Report, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	found, err := a.audit()
	if found == nil {
		return Report{}, err
	}
	report := Report{
		Requests: found.Requests, Violations: found.Violations, Unreported: found.Unreported,
		RobotsOverruled: found.RobotsOverruled, NoIndexOverruled: found.NoIndexOverruled,
	}
	if n := len(found.Damage); n > 0 {
		report.Damage = []string{fmt.Sprintf("the audit had to skip %d of the request journal's lines: %v", n, found.Damage[0])}
	}
	return report, err
}

func (a *Auditor) audit() (*audit.Audit, error) {
	found, err := audit.Run(a.store, a.journal.Dir())
	if err != nil {
		return nil, err
	}
	if len(found.Violations) > 0 {
		a.fetcher.halt()
		err := a.store.Update(func(tx *store.Tx) error {
			if halts.Has(tx, haltKey) {
				return nil
			}
			tx.Record(journal.Run{At: a.now(), Kind: journal.Halted, Requests: found.Requests, Violations: found.Violations})
			return halts.Put(tx, haltKey, found.Violations[0])
		})
		if err != nil {
			return found, err
		}
	}
	return found, a.haltError()
}

// beginRun audits what came before a run, which a crash may have left unchecked, and marks where the run begins.
func (a *Auditor) beginRun(fetcher *fetch.Fetcher) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	found, err := a.audit()
	if err != nil {
		return err
	}
	return a.checkpoint(found, fetcher, func(*store.Tx) error { return nil })
}

// checkpoint saves what the audit and the fetcher have learnt from the journal, so that neither reads those lines again.
func (a *Auditor) checkpoint(found *audit.Audit, fetcher *fetch.Fetcher, also func(*store.Tx) error) error {
	// The checkpoint must never be ahead of the journal, even after a power cut.
	if err := a.journal.Sync(); err != nil {
		return err
	}
	return fetcher.Save(found.Cursor, func(snapshot fetch.Snapshot) error {
		return a.store.Update(func(tx *store.Tx) error {
			if err := found.Save(tx); err != nil {
				return err
			}
			if err := saveSnapshot(tx, snapshot); err != nil {
				return err
			}
			return also(tx)
		})
	})
}

// Resume lifts a halt, with a note for the record. It reports whether there was one.
func (a *Auditor) Resume(note string) (bool, error) {
	if note = strings.TrimSpace(note); note == "" {
		return false, errors.New("a note is required: say what the cause was and what you did about it")
	}
	fetcher, err := a.fetcher.get()
	if err != nil {
		return false, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	found, err := a.audit()
	if !errors.Is(err, ErrHalted) {
		return false, err
	}
	// The journal may hold requests that the fetcher knows nothing of, and their pauses count too.
	if _, err := fetcher.Replay(); err != nil {
		return false, err
	}
	fetcher.ForgetRules() // the audit and the fetcher may have disagreed about them
	err = a.checkpoint(found, fetcher, func(tx *store.Tx) error {
		tx.Record(journal.Run{At: a.now(), Kind: journal.Resumed, Note: note})
		return halts.Delete(tx, haltKey)
	})
	fetcher.Halt(err != nil)
	return err == nil, err
}

// Halted reports whether an audit has stopped all fetching.
func (a *Auditor) Halted() (bool, error) {
	halt, err := loadHalt(a.store)
	return !halt.IsZero(), err
}

func (a *Auditor) haltError() error {
	halt, err := loadHalt(a.store)
	if halt.IsZero() {
		return err
	}
	return fmt.Errorf("%w: %s. Find the cause, then run `freshet resume --note TEXT`", ErrHalted, halt)
}

// loadHalt describes the request that has halted the crawler, if one has.
func loadHalt(s *store.Store) (text i18n.Message, err error) {
	err = s.View(func(tx *store.Tx) error {
		violation, halted, err := halts.Get(tx, haltKey)
		if halted {
			text = violation.Message()
		}
		return err
	})
	return text, err
}
