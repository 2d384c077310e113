package record

import (
	"net/http"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/revisit"
	"freshet/crawl/visit"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// tickSlack allows for a run that starts a little early, which must not cost a feed a whole turn.
const tickSlack = 30 * time.Second

// succeed schedules the next visit after one that went well.
func (v *Visit) succeed(tx crawldb.Tx, e *frontier.Entry, changed bool) error {
	if e.Kind == visit.Feed {
		v.schedulePoll(tx, e)
	} else {
		v.scheduleRevisit(e, changed)
		v.revisitIfIncomplete(e)
	}
	e.Parsed, e.Problem, e.Failures = true, e.LastBody.Problem, 0
	var sourceProblem i18n.Message
	if e.Kind != visit.Page {
		e.ServedBy, sourceProblem = weburl.Origin(v.result.Response.URL), e.Problem
	}
	if err := v.noteServed(tx, *e); err != nil {
		return err
	}
	return tx.SetSourceProblem(*e, sourceProblem)
}

func (v *Visit) scheduleRevisit(e *frontier.Entry, changed bool) {
	lifetime := v.result.Response.Lifetime
	if e.Parsed {
		e.History = e.History.After(v.now.Sub(v.entry.Visited), changed)
	}
	e.Due, e.Class = v.now.Add(max(e.History.Interval(), min(lifetime, revisit.MaxPage))), frontier.Revisits
	// New links appear on a site's start page, and visiting it keeps the site's robots.txt current.
	if e.Start || e.Kind == visit.Sitemap {
		e.Due, e.Class = timeutil.Later(timeutil.Earlier(e.Due, v.midnight()), v.now.Add(min(lifetime, revisit.Day))), frontier.Polls
	}
}

// schedulePoll sets a feed's next poll: by our own backoff, but never sooner than the feed asks.
func (v *Visit) schedulePoll(tx crawldb.Tx, e *frontier.Entry) {
	poll := e.Poll
	// Servers often set one Cache-Control for all their files, so it is believed for a day at most.
	poll.Lifetime, poll.Covered = min(v.result.Response.Lifetime, revisit.Day), tx.Covered(*e)
	due, class := v.run.Started.Add(poll.Rhythm.Interval(v.now)-tickSlack), frontier.Polls
	switch {
	case poll.Covered:
		due = v.midnight()
	case v.source.Trusted || (v.source.Aggregate && e.Start):
		due, class = v.now, frontier.Urgent
	case poll.Gap:
		due = v.run.Started.Add(revisit.MinFeed - tickSlack)
	}
	due = timeutil.Earlier(due, v.midnight())
	e.Due, e.Class = poll.Hints.Next(timeutil.Later(due, e.EarliestPoll())), class
}

func (v *Visit) midnight() time.Time { return revisit.Midnight(v.now, v.run.Config.Timezone.Location) }

// succeedPartly is succeed for a feed or sitemap, which may have been read only in part. It is then fetched again soon, without
// validators, a few times. Its problem is shown for as long as it lasts.
func (v *Visit) succeedPartly(tx crawldb.Tx, e *frontier.Entry, changed bool) error {
	const retries = 4
	tries := e.Failures
	e.LastBody.Problem = v.result.Problem
	if err := v.succeed(tx, e, changed); err != nil || v.result.Problem.IsZero() {
		return err
	}
	if e.Failures = tries + 1; tries < retries {
		e.LastBody = frontier.Body{}
		e.Due = timeutil.Later(timeutil.Earlier(e.Due, v.now.Add(backoff(tries))), e.EarliestPoll())
	}
	return nil
}

// retryLater is for a failure that may pass. It never removes a page.
func (v *Visit) retryLater(tx crawldb.Tx, e *frontier.Entry, problem i18n.Message) error {
	return v.fail(tx, e, problem, backoff(e.Failures))
}

func backoff(failures int) time.Duration {
	const first = 5 * time.Minute // that is, in the next run
	return timeutil.Doubled(first, 2*failures, revisit.MaxPage)
}

// exclude records that a URL has no usable page, and retries it at doubling intervals. If a reason is given, it removes the stored
// page.
func (v *Visit) exclude(tx crawldb.Tx, e *frontier.Entry, problem i18n.Message, reason page.Reason) error {
	if reason != "" {
		if err := v.run.removePage(tx, e, reason); err != nil {
			return err
		}
	}
	wait := timeutil.Doubled(revisit.Day, e.Failures, revisit.MaxPage)
	if reason == page.Gone && e.Kind != visit.Page { // one slip of a server must not end a whole feed or sitemap
		wait = backoff(e.Failures)
	}
	if err := v.fail(tx, e, problem, wait); err != nil {
		return err
	}
	if reason == page.Gone && e.Kind == visit.Feed && v.entry.Status == http.StatusGone { // for the second time
		e.Due = time.Time{}
	}
	return nil
}

// excluding returns the step that excludes a URL and keeps its page.
func (v *Visit) excluding(problem i18n.Message) step {
	return func(tx crawldb.Tx, e *frontier.Entry) error { return v.exclude(tx, e, problem, "") }
}

// fail notes a problem, on the source too if this is its own URL, and sets the next try.
func (v *Visit) fail(tx crawldb.Tx, e *frontier.Entry, problem i18n.Message, wait time.Duration) error {
	class := frontier.Revisits
	if e.Start || e.Kind != visit.Page {
		wait, class = min(wait, revisit.Day), frontier.Polls
	}
	e.Due, e.Class, e.Problem = timeutil.Later(v.now.Add(wait), e.EarliestPoll()), class, problem
	e.Failures++
	if !e.Start {
		return nil
	}
	if v.source.Aggregate && v.entry.Problem.IsZero() {
		if err := tx.UncoverAll(v.entry); err != nil {
			return err
		}
	}
	switch response := v.result.Response; {
	case response.Status == http.StatusGone && v.entry.Status == http.StatusGone:
		problem = i18n.New("visit.gone_again", "cause", problem)
	case response.Status == http.StatusGone:
		problem = i18n.New("visit.tried_again", "cause", problem)
	case response.URL != "" && response.Status/100 != 2 && response.Status/100 != 3:
		problem = i18n.New("visit.check_address", "cause", problem)
	}
	if err := tx.SetSourceProblem(*e, problem); err != nil {
		return err
	}
	return v.retryOriginalURL(tx, *e)
}

func (r *Run) removePage(tx crawldb.Tx, e *frontier.Entry, reason page.Reason) error {
	e.LastBody = frontier.Body{}
	removed, err := tx.Remove(e.URL, reason)
	if removed {
		r.Removed.Add(1)
	}
	return err
}
