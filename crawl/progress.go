package crawl

import (
	"fmt"
	"time"

	"freshet/internal/textfmt"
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

// meter measures progress. It spends at most a fiftieth of the time on counting a large frontier.
type meter struct {
	*run
	before  int
	left    int
	more    bool
	recount time.Time
}

func (m *meter) read() Progress {
	if start := time.Now(); start.After(m.recount) {
		if counts, err := m.due(maxCounted); err == nil { // the lanes meet the same error, and report it
			m.left, m.more = 0, false
			for _, n := range counts {
				m.left, m.more = m.left+n, m.more || n == maxCounted
			}
		}
		m.recount = time.Now().Add(50 * time.Since(start))
	}
	return Progress{m.fetcher.Requests() - m.before, int(m.added.Load() + m.changed.Load()), m.left, m.more}
}
