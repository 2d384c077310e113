package crawl

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/fetch"
	"freshet/crawl/internal/frontier"
	"freshet/crawl/internal/revisit"
	"freshet/crawl/internal/scope"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
	"freshet/internal/when"
)

const (
	// maxFeedPages is how far a feed is paged back for entries that it has skipped.
	maxFeedPages = 5
	// An entry dated this long before the last poll is an old one sliding back in, not news.
	staleAfter = 2 * revisit.Day
	// Runs start a little early or late, which must not cost a feed a whole turn.
	tickSlack = 30 * time.Second
)

func itemID(item feed.Entry) string { return cmp.Or(item.ID, item.URL) }

func (v *visit) readFeed(ctx context.Context) (outcome, error) {
	v.readers <- struct{}{}
	doc, err := feed.Parse(v.response.Body, v.response.URL, v.response.Header)
	<-v.readers
	if err != nil {
		return v.setback("it cannot be read as a feed: " + err.Error()), nil
	}
	last := *cmp.Or(v.entry.Poll, &frontier.Poll{})
	items, skipped := v.pageBack(ctx, doc, last)
	read := v.copy()
	v.discover(doc)

	return func(tx *store.Tx, e *frontier.Entry) error {
		e.Copy, e.Poll = read, v.nextPoll(*cmp.Or(e.Poll, &last), doc, skipped)
		var err error
		if v.source.Aggregate && e.Start {
			err = v.distribute(tx, items, last, skipped)
		} else {
			err = v.takeItems(tx, e, items, last)
		}
		// A tombstone is only a reason to look: the page itself says whether it is gone.
		for _, tombstone := range doc.Deleted {
			if url := last.Items[tombstone.ID]; url != "" && err == nil {
				err = v.amend(tx, url, func(known *frontier.Entry) { known.MakeDue(frontier.News) })
			}
		}
		err = cmp.Or(err, v.relay(tx, doc, items, last), v.succeed(tx, e, true))
		if doc.Expired {
			e.Due, e.Problem = time.Time{}, "the feed says that it has ended"
			err = cmp.Or(err, v.tellSource(tx, *e, e.Problem+"; its pages are kept"))
		}
		return err
	}, nil
}

// pageBack returns a feed's entries, with older ones until they meet those of the last poll. It reports if they never do.
func (v *visit) pageBack(ctx context.Context, doc feed.Feed, last frontier.Poll) (items []feed.Entry, skipped bool) {
	seen := func(item feed.Entry) bool { _, ok := last.Items[itemID(item)]; return ok }
	for pages := 0; ; pages++ {
		items = append(items, doc.Entries...)
		if len(last.Items) == 0 || len(items) == 0 || doc.Complete || slices.ContainsFunc(doc.Entries, seen) {
			return items, false
		}
		if pages == maxFeedPages || doc.Next == "" || weburl.Host(doc.Next) != weburl.Host(v.response.URL) {
			return items, true
		}
		older, err := v.fetcher.Follow(ctx, v.request(doc.Next, frontier.Copy{}), func(fetch.Response) bool { return true })
		if err != nil || older.Status != http.StatusOK {
			return items, true
		}
		if doc, err = feed.Parse(older.Body, older.URL, older.Header); err != nil {
			return items, true
		}
	}
}

func (v *visit) nextPoll(poll frontier.Poll, doc feed.Feed, skipped bool) *frontier.Poll {
	items, posted := map[string]string{}, false
	var dates []time.Time
	for _, item := range doc.Entries {
		_, seen := poll.Items[itemID(item)]
		items[itemID(item)], posted = item.URL, posted || !seen
		if date := cmp.Or(item.Published, item.Updated); !date.IsZero() && !date.After(v.now) {
			dates = append(dates, date)
		}
	}
	rhythm := revisit.RhythmOf(dates)
	rhythm.Last = when.Later(rhythm.Last, poll.Rhythm.Last)
	if first := poll.Read.IsZero(); (posted && !first) || (first && len(dates) == 0) {
		rhythm.Last = v.now
	}
	poll.Items, poll.Rhythm, poll.Hints, poll.Skipped, poll.Read = items, rhythm, doc.Hints, skipped, v.now
	poll.Address, poll.Home = v.response.Address.String(), weburl.Folder(v.entry.URL)
	if doc.Link != "" && doc.Link != v.entry.URL {
		poll.Home = scope.Home(doc.Link)
	}
	return &poll
}

// takeItems enters the entries of an ordinary feed.
func (v *visit) takeItems(tx *store.Tx, e *frontier.Entry, items []feed.Entry, last frontier.Poll) error {
	for _, item := range items {
		if item.URL == "" {
			continue
		}
		s, ok := v.home(item.URL)
		if !ok {
			continue
		}
		admitted, err := v.takeItem(tx, item, e.URL, s, v.source.Trusted, last)
		if err != nil {
			return err
		}
		// Its aggregated feed has been polled since the entry appeared, and did not have it.
		if admitted && last.Covered && item.Published.Before(v.now.Add(-2*revisit.MinFeed)) {
			e.Poll.Alone = v.now.Add(aloneFor)
		}
	}
	return nil
}

// takeItem enters the page of a feed's entry, or notes what the entry says of a known one. It reports whether it is new.
func (v *visit) takeItem(tx *store.Tx, item feed.Entry, feedURL string, s source, trusted bool, last frontier.Poll) (bool, error) {
	if item.URL == v.entry.URL || scope.Unreadable(item.URL) {
		return false, nil
	}
	published := cmp.Or(item.Published, item.Updated)
	if item.Dubious || published.After(v.now.Add(time.Minute)) {
		published = time.Time{}
	}
	modified := when.Later(item.Published, item.Updated)
	admitted, err := v.admit(tx, frontier.Entry{
		URL: item.URL, Kind: frontier.Page, Source: s.URL, Route: page.ByFeed, Feed: feedURL, Trusted: trusted,
		Backlog: isOld(item, last), Published: published, Announced: modified, Depth: 1,
	})
	if admitted || err != nil {
		return admitted, err
	}
	known, ok, err := frontier.Get(tx, item.URL)
	changed := modified.After(known.Announced)
	if !ok || known.Kind != frontier.Page || (!changed && known.Feed != "" && (known.Trusted || !trusted)) {
		return false, err
	}
	// A stranger's feed may name any page, but speaks only for those of its own source or site.
	if known.Source != s.URL && !scope.SameSite(feedURL, item.URL) {
		return false, nil
	}
	if changed {
		announce(&known, modified)
	}
	known.Feed, known.Trusted, known.Published = cmp.Or(known.Feed, feedURL), known.Trusted || trusted, cmp.Or(known.Published, published)
	return false, v.put(tx, known)
}

// isOld reports whether an entry is no news: it is in a feed's first document, or slides back in.
func isOld(item feed.Entry, last frontier.Poll) bool {
	published := cmp.Or(item.Published, item.Updated)
	return last.Read.IsZero() || (!published.IsZero() && published.Before(last.Read.Add(-staleAfter)))
}

// scheduleFeed sets a feed's next poll: by our own backoff, but never sooner than the feed asks.
func (v *visit) scheduleFeed(tx *store.Tx, e *frontier.Entry, lifetime time.Duration) (err error) {
	poll := e.Poll
	// A day is the longest that we believe Cache-Control, which servers often set for all files alike.
	poll.Lifetime = min(lifetime, revisit.Day)
	poll.Covered, err = v.covered(tx, *e)
	due, class := v.started.Add(poll.Rhythm.Interval(v.now)-tickSlack), frontier.Polls
	switch {
	case poll.Covered:
		due = v.midnight()
	case v.source.Trusted || (v.source.Aggregate && e.Start):
		due, class = v.now, frontier.Urgent
	case poll.Skipped:
		due = v.started.Add(revisit.MinFeed - tickSlack)
	}
	due = when.Earlier(due, v.midnight())
	e.Due, e.Class = poll.Hints.Next(when.Later(due, earliestPoll(*e))), class
	return err
}

// skip is the outcome for a feed that has been due since before one of its skipped hours began.
func (v *visit) skip(_ *store.Tx, e *frontier.Entry) error {
	e.Due = v.entry.Poll.Hints.Next(v.now)
	return nil
}

// earliestPoll is the first moment at which a feed's own hints allow another request. It is zero for any other URL.
func earliestPoll(e frontier.Entry) time.Time {
	if e.Poll == nil {
		return time.Time{}
	}
	return e.Poll.Hints.Next(e.Visited.Add(max(e.Poll.Hints.MinInterval, e.Poll.Lifetime)))
}
