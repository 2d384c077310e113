package fetch

import (
	"log/slog"
	"net/http"
	"slices"

	"freshet/crawl/internal/pace"
	"freshet/internal/journal"
	"freshet/internal/weburl"
)

// giveUp ends a turn whose worker has not reported, once its permit has surely run out. Only then do the pauses begin.
func (a *Authority) giveUp(t *turn) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed || a.turns[permitOf(t.sent)] != t {
		return
	}
	slog.Warn("a worker has not reported on a request, so its host is left alone for a minute", "worker", t.sent.Worker, "host", weburl.Host(t.sent.URL))
	err := a.journalDone(t, func(done *journal.Request) {
		done.Lost, done.Error = true, "the worker did not report in time, so the request may or may not have been made"
	})
	if err != nil {
		slog.Warn("could not journal a lost request", "error", err)
	}
}

// journalLate takes a report on a turn that has ended. All that still counts is a wait that the site has asked for.
func (a *Authority) journalLate(report Report, response Response) (Verdict, error) {
	verdict, repeated := a.verdicts[report.Permit]
	asked := response.retryAfter(a.Now())
	if repeated || weburl.Host(report.URL) == "" || (asked == 0 && report.Status != http.StatusTooManyRequests) {
		return verdict, nil
	}
	line := a.stamp(journal.Request{Kind: journal.Late, URL: report.URL, Worker: report.Worker, Status: report.Status, RetryAfter: asked})
	if verdict = a.penalize(&line, report); line.Pause == 0 {
		return verdict, nil
	}
	return verdict, a.writePause(line)
}

// withWorkers returns the "sent" lines of the turns that workers have, oldest first.
func (a *Authority) withWorkers() (lines []journal.Request) {
	for _, t := range a.turns {
		if t.sent.Worker != "" {
			lines = append(lines, t.sent)
		}
	}
	slices.SortFunc(lines, func(x, y journal.Request) int { return x.Steady().Compare(y.Steady()) })
	return lines
}

// inherit takes over the turns that an earlier process gave to workers, which may still be using them. Each gets a whole
// PermitLife again, since only the wall clock could tell how much of that has passed.
func (a *Authority) inherit(out map[int64]journal.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, sent := range out {
		a.begin(sent, a.pauses.Occupy(pace.Request{Host: weburl.Host(sent.URL), Address: sent.Address, Own: sent.Own, Worker: sent.Worker}))
	}
}

// close leaves the workers' turns to the next process.
func (a *Authority) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closed = true
	for _, t := range a.turns {
		if t.expiry != nil {
			t.expiry.Stop()
		}
	}
}
