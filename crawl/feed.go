package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/revisit"
	"freshet/crawl/internal/scope"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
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

// itemURLs remembers the page of each entry whose id is not its URL, for a tombstone that comes after the entry has left
// the feed. Its keys are SOURCE ID.
var itemURLs = store.NewLenientTable[string]("crawl.items")

func (v *visit) readFeed(ctx context.Context) (outcome, error) {
	doc, err := v.parseFeed(ctx, v.response.Body, v.response.URL, v.response.Header)
	if err != nil {
		return v.illegible("it cannot be read as a feed: " + err.Error()), ctx.Err()
	}
	read := v.copy()
	v.response.Body = nil
	last := *cmp.Or(v.entry.Poll, &frontier.Poll{})
	back := v.pageBack(ctx, doc, last)
	if doc.Stopped != nil {
		back.problem = "only a part of it can be read: " + doc.Stopped.Error()
	}
	v.discover(doc)
	return func(tx *store.Tx, e *frontier.Entry) error {
		e.Copy, e.Poll = read, v.nextPoll(*cmp.Or(e.Poll, &last), doc, back.skipped)
		e.Poll.Unmet = back.unmet
		var err error
		if v.source.Aggregate && e.Start {
			err = v.distribute(tx, back.items, last, back.skipped)
		} else {
			err = v.takeItems(tx, e, back.items, last)
		}
		if err != nil {
			return err
		}
		if err := v.visitBuried(tx, doc.Deleted, last); err != nil {
			return err
		}
		if err := v.relay(tx, doc, back.items, last); err != nil {
			return err
		}
		if err := v.partly(tx, e, true, back.problem); err != nil || !doc.Expired {
			return err
		}
		e.Due, e.Problem = time.Time{}, "the feed says that it has ended"
		return v.tellSource(tx, *e, e.Problem+"; its pages are kept")
	}, nil
}

// illegible is the outcome for a feed or sitemap that has become something else. A 304 for that must not pass for good news.
func (v *visit) illegible(problem string) outcome {
	return func(tx *store.Tx, e *frontier.Entry) error {
		e.Copy = frontier.Copy{}
		return v.setback(problem)(tx, e)
	}
}

// buriedURL returns the page of the entry that a tombstone names.
func (v *visit) buriedURL(tx *store.Tx, id string, last frontier.Poll) (string, error) {
	url, _, err := itemURLs.Get(tx, v.source.URL+" "+id)
	asURL, _ := weburl.Normalize(id)
	return cmp.Or(last.Items[id], url, asURL), err
}

// visitBuried takes a tombstone as a reason to look: the page itself says whether it is gone.
func (v *visit) visitBuried(tx *store.Tx, tombstones []feed.Tombstone, last frontier.Poll) error {
	for _, tombstone := range tombstones {
		url, err := v.buriedURL(tx, tombstone.ID, last)
		if err != nil {
			return err
		}
		e, known, err := frontier.Get(tx, url)
		if err != nil {
			return err
		}
		ours := e.Source == v.source.URL || last.Items[tombstone.ID] != "" || scope.SameSite(v.entry.URL, url)
		if !known || !ours || e.Kind != frontier.Page || e.Due.IsZero() || e.Buried {
			continue
		}
		e.Buried = true
		e.Reread(frontier.News)
		if err := v.put(tx, e); err != nil {
			return err
		}
	}
	return nil
}

// paging is a feed's entries, with older ones until they meet those of the last poll.
type paging struct {
	items []feed.Entry
	// skipped says that they never do. If that is for a fault, problem names it, and unmet is what to look for next time.
	skipped bool
	problem string
	unmet   map[string]string
}

func (v *visit) pageBack(ctx context.Context, doc feed.Feed, last frontier.Poll) (p paging) {
	known := last.Items
	if last.Unmet != nil {
		known = last.Unmet
	}
	seen := func(item feed.Entry) bool { _, ok := known[itemID(item)]; return ok }
	for pages := 0; ; pages++ {
		p.items = append(p.items, doc.Entries...)
		if len(known) == 0 || len(p.items) == 0 || doc.Complete || slices.ContainsFunc(doc.Entries, seen) {
			return paging{items: p.items}
		}
		p.skipped = true
		if doc.Next == "" || weburl.Host(doc.Next) != weburl.Host(v.response.URL) {
			return p
		}
		if pages == maxFeedPages {
			p.problem = fmt.Sprintf("more than %d pages of entries have come since its last poll, and the older ones are missed", maxFeedPages)
			return p
		}
		next := doc.Next
		var err error
		if doc, err = v.fetchOlder(ctx, next); err != nil {
			p.problem, p.unmet = "its older entries at "+next+" cannot be read: "+err.Error(), known
			return p
		}
	}
}

func (v *visit) fetchOlder(ctx context.Context, url string) (feed.Feed, error) {
	older, err := v.fetcher.Follow(ctx, v.request(url, frontier.Copy{}), func(fetch.Response) bool { return true })
	if err != nil {
		return feed.Feed{}, err
	}
	if older.Status != http.StatusOK {
		return feed.Feed{}, errors.New("it answers " + older.StatusLine())
	}
	doc, err := v.parseFeed(ctx, older.Body, older.URL, older.Header)
	return doc, cmp.Or(err, doc.Stopped)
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
	rhythm.Last = timeutil.Later(rhythm.Last, poll.Rhythm.Last)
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
	if id := itemID(item); id != item.URL && last.Items[id] != item.URL {
		if err := itemURLs.Put(tx, v.source.URL+" "+id, item.URL); err != nil {
			return false, err
		}
	}
	modified := timeutil.Later(v.plausible(item.Published), v.plausible(item.Updated))
	admitted, err := v.admit(tx, frontier.Entry{
		URL: item.URL, Kind: frontier.Page, Source: s.URL, Route: page.ByFeed, Feed: feedURL, Trusted: trusted,
		Backlog: isOld(item, last), Published: published, Announced: modified, Depth: 1,
	})
	if admitted || err != nil {
		return admitted, err
	}
	known, ok, err := frontier.Get(tx, item.URL)
	changed := v.supersedes(modified, known.Announced)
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
	due = timeutil.Earlier(due, v.midnight())
	e.Due, e.Class = poll.Hints.Next(timeutil.Later(due, earliestPoll(*e))), class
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
	return e.Poll.Hints.Next(e.Visited.Add(min(max(e.Poll.Hints.MinInterval, e.Poll.Lifetime), revisit.Week)))
}
