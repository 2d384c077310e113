package record

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/scope"
	"freshet/crawl/visit"
	"freshet/internal/page"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// This file is the part of recording a visit that concerns the fast path, WebSub and the trackers.

// updatePriority gives a proven owner's page the fast path, and takes a visited URL out of the priority queue.
func (v *Visit) updatePriority(tx crawldb.Tx, e *frontier.Entry) error {
	if e.Kind == visit.Page && e.Problem.IsZero() && v.db.OwnerProven(*e) {
		if err := tx.MoveToFastPath(e.URL); err != nil {
			return err
		}
		e.OwnerAsked = e.OwnerAsked && e.DueNow()
	}
	prioritized := tx.IsPrioritized(e.URL)
	if err := v.recordTopic(tx, *e, prioritized); err != nil || !prioritized {
		return err
	}
	if err := v.prioritizeOnward(tx, *e); err != nil || e.DueNow() {
		return err
	}
	return tx.Deprioritize(e.URL)
}

// prioritizeOnward passes the priority on to a page's redirect target, and to a feed's new or changed entries.
func (v *Visit) prioritizeOnward(tx crawldb.Tx, e frontier.Entry) error {
	for _, url := range slices.AppendSeq([]string{e.Canonical}, maps.Values(e.LastPoll().Items)) {
		next, _ := tx.Entry(url)
		if !next.DueNow() || next.Class > frontier.News || url == e.URL {
			continue
		}
		next.OwnerAsked = next.OwnerAsked || (v.entry.OwnerAsked && weburl.Origin(url) == v.origin.url)
		if err := tx.Prioritize(next, frontier.Urgent); err != nil {
			return err
		}
	}
	return nil
}

// recordTopic stores what the document says of its hubs. Announced says that somebody asked for this visit.
func (v *Visit) recordTopic(tx crawldb.Tx, e frontier.Entry, announced bool) error {
	links := v.result.WebSub
	if links == nil {
		return nil
	}
	now := crawldb.Topic{URL: e.URL, Self: cmp.Or(links.Self, v.result.Response.URL), NoSelf: links.Self == "", Hubs: links.Hubs}
	switch before, known := tx.Topic(e.URL); {
	case !known && len(now.Hubs) == 0:
		return nil
	case before.Self != now.Self || before.NoSelf != now.NoSelf || !slices.Equal(before.Hubs, now.Hubs) || !v.entry.Parsed:
		tx.OnCommit(v.db.TopicsChanged.Notify)
	case !announced && e.Poll != nil:
		now.Unpushed = timeutil.Later(before.Unpushed, v.latestUnpushed(tx, e.Poll.Items))
	}
	return tx.PutTopic(now)
}

// latestUnpushed returns when the latest entry appeared that this poll was the first to find, if there is one.
func (v *Visit) latestUnpushed(tx crawldb.Tx, items map[string]string) (appeared time.Time) {
	for _, url := range items {
		if e, _ := tx.Entry(url); e.Route == page.ByFeed && !e.Backlog && !e.Found.Before(v.now) {
			// A feed's dates are often cut to the minute.
			appeared = timeutil.Later(appeared, timeutil.Earlier(v.now, cmp.Or(e.Published, v.now).Add(time.Minute)))
		}
	}
	return appeared
}

// informTrackers tells the feeds that we serve that a page has been visited, and where it has moved.
func (v *Visit) informTrackers(tx crawldb.Tx, e *frontier.Entry) error {
	if e.Kind != visit.Page {
		return nil
	}
	if v.run.Visited != nil && (e.Feed != "" || e.PushHash != 0) {
		tx.OnCommit(v.run.Visited)
	}
	neverListed := !v.entry.Parsed && e.Hops == 0
	if e.Canonical == "" || scope.FrontPageFor(e.URL, e.Canonical) || neverListed {
		return nil
	}
	l, listed, err := tx.Listing(e.URL)
	temporary := e.Redirects() && !fetch.Response{Status: v.result.Response.Status}.Permanent()
	if err != nil || (temporary && listed && l.Removed != page.Moved) {
		return err
	}
	return tx.NoteMove(e.URL, e.Canonical)
}
