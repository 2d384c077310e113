package crawl

import (
	"fmt"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/internal/record"
	"freshet/internal/textfmt"
)

const (
	progressEvery = 500 * time.Millisecond
	// Counting further in one origin's frontier would bring all of it into memory.
	maxCounted = 50_000
)

// Progress is how far a run has come.
type Progress struct {
	Requests, Stored, Due int
	// More says that Due is a lower bound.
	More bool
}

func (p Progress) String() string {
	due := fmt.Sprint(p.Due)
	if p.More {
		due = "at least " + due
	}
	return fmt.Sprintf("crawling: %s, %s stored, %s due", textfmt.Count(p.Requests, "request"), textfmt.Count(p.Stored, "page"), due)
}

// progressMeter spends at most a fiftieth of the time on counting a large frontier.
type progressMeter struct {
	run            *record.Run
	fetcher        *fetch.Fetcher
	requestsBefore int
	countDue       func(run *record.Run, limit int) (map[string]int, error)

	last    Progress
	recount time.Time
}

func (m *progressMeter) read() Progress {
	if start := time.Now(); start.After(m.recount) {
		if counts, err := m.countDue(m.run, maxCounted); err == nil { // the visits meet the same error, and report it
			m.last = Progress{}
			for _, n := range counts {
				m.last.Due, m.last.More = m.last.Due+n, m.last.More || n == maxCounted
			}
		}
		m.recount = time.Now().Add(50 * time.Since(start))
	}
	m.last.Requests, m.last.Stored = m.fetcher.Requests()-m.requestsBefore, int(m.run.Added.Load()+m.run.Changed.Load())
	return m.last
}
