package crawl

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"freshet/crawl/audit"
	"freshet/internal/journal"
	"freshet/internal/store"
)

// ErrHalted means that an audit has found a violation, and nothing is fetched until the operator resumes.
var ErrHalted = errors.New("crawling is halted")

var halts = store.NewTable[journal.Violation]("crawl.halt")

// Report is the result of an audit.
type Report struct {
	Requests   int                 `json:"requests"`
	Violations []journal.Violation `json:"violations,omitempty"`
	// Damage names the lines of the journal that could not be read.
	Damage []string `json:"damage,omitempty"`
}

// Audit checks the latest run and every request since, from the journal.
// A violation halts the crawler. The error is ErrHalted for as long as it is halted.
func (c *Crawler) Audit() (Report, error) {
	c.auditMu.Lock()
	defer c.auditMu.Unlock()
	a, err := c.audit()
	if a == nil {
		return Report{}, err
	}
	report := Report{Requests: a.Requests, Violations: a.Violations}
	if n := len(a.Damage); n > 0 {
		report.Damage = []string{fmt.Sprintf("the audit had to skip %d of the request journal's lines: %v", n, a.Damage[0])}
	}
	return report, err
}

func (c *Crawler) audit() (*audit.Audit, error) {
	a, err := audit.Run(c.store, c.opts.Journal.Dir())
	if err != nil {
		return nil, err
	}
	if len(a.Violations) > 0 {
		if c.fetcher != nil {
			c.fetcher.Halt(true)
		}
		err = c.store.Update(func(tx *store.Tx) error {
			if halts.Has(tx, "halt") {
				return nil
			}
			tx.Record(journal.Run{At: c.wall(), Kind: journal.Halted, Requests: a.Requests, Violations: a.Violations})
			return halts.Put(tx, "halt", a.Violations[0])
		})
	}
	return a, cmp.Or(err, c.haltError())
}

// checkpoint audits what came before a run, which a crash may have left unchecked, and marks where the run begins.
func (c *Crawler) checkpoint() error {
	c.auditMu.Lock()
	defer c.auditMu.Unlock()
	a, err := c.audit()
	if err != nil {
		return err
	}
	return c.advance(a, func(*store.Tx) error { return nil })
}

func (c *Crawler) advance(a *audit.Audit, also func(*store.Tx) error) error {
	// The checkpoint must never be ahead of the journal, even after a power cut.
	if err := c.opts.Journal.Sync(); err != nil {
		return err
	}
	err := c.store.Update(func(tx *store.Tx) error { return cmp.Or(a.Save(tx), c.fetcher.Save(tx, a.Cursor), also(tx)) })
	if err == nil {
		c.fetcher.Saved()
	}
	return err
}

// Resume lifts a halt, with a note for the record. It reports whether there was one.
func (c *Crawler) Resume(note string) (bool, error) {
	if note = strings.TrimSpace(note); note == "" {
		return false, errors.New("a note is required: say what the cause was and what you did about it")
	}
	fetcher, err := c.door()
	if err != nil {
		return false, err
	}
	c.auditMu.Lock()
	defer c.auditMu.Unlock()
	a, err := c.audit()
	if !errors.Is(err, ErrHalted) {
		return false, err
	}
	// The journal may hold requests that the fetcher knows nothing of. Their pauses are owed too.
	if _, err := fetcher.Replay(); err != nil {
		return false, err
	}
	fetcher.ForgetRules() // the audit and the fetcher may have disagreed about them
	err = c.advance(a, func(tx *store.Tx) error {
		tx.Record(journal.Run{At: c.wall(), Kind: journal.Resumed, Note: note})
		return halts.Delete(tx, "halt")
	})
	fetcher.Halt(err != nil)
	return err == nil, err
}

// halt names the request that has halted the crawler, or is empty.
func (c *Crawler) halt() (text string, err error) {
	err = c.store.View(func(tx *store.Tx) error {
		violation, halted, err := halts.Get(tx, "halt")
		if halted {
			text = violation.String()
		}
		return err
	})
	return text, err
}

func (c *Crawler) haltError() error {
	halt, err := c.halt()
	if halt == "" {
		return err
	}
	return fmt.Errorf("%w: %s. Find the cause, then run `freshet resume --note TEXT`", ErrHalted, halt)
}
