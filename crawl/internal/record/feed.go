package record

import (
	"cmp"
	"slices"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/revisit"
	"freshet/crawl/internal/scope"
	"freshet/crawl/visit"
	"freshet/internal/i18n"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// knownItems are the entries at which paging back through a feed can stop.
func knownItems(last frontier.Poll) map[string]string {
	if last.BeforeGap != nil {
		return last.BeforeGap
	}
	return last.Items
}

func (v *Visit) recordFeed(tx crawldb.Tx, e *frontier.Entry) (err error) {
	doc, last := v.result.Feed, v.entry.LastPoll()
	items := slices.Concat(doc.Entries, doc.Older)
	e.Poll = v.nextPoll(*cmp.Or(e.Poll, &last))
	if v.source.Aggregate && e.Start {
		err = v.distribute(tx, items, last)
	} else {
		err = v.addItems(tx, e, items, last)
	}
	if err != nil {
		return err
	}
	if err := v.visitTombstoned(tx, last); err != nil {
		return err
	}
	if v.source.Relay {
		relayed := v.relayDocument(doc.Feed, items, last)
		relayed.ContentType = v.result.Response.ContentType
		if err := tx.QueueRelay(relayed); err != nil {
			return err
		}
		v.followUps = append(v.followUps, v.db.DeliverRelays)
	}
	if err := v.succeedPartly(tx, e, true); err != nil || !doc.Expired {
		return err
	}
	e.Due, e.Problem = time.Time{}, i18n.New("visit.feed_ended")
	return tx.SetSourceProblem(*e, i18n.New("visit.pages_kept", "cause", e.Problem))
}

// nextPoll returns what is remembered of a feed after this document.
func (v *Visit) nextPoll(poll frontier.Poll) *frontier.Poll {
	doc := v.result.Feed
	items, posted := map[string]string{}, false
	var dates []time.Time
	for _, item := range doc.Entries {
		_, seen := poll.Items[item.Key()]
		items[item.Key()], posted = item.URL, posted || !seen
		if date := cmp.Or(item.Published, item.Updated); !date.IsZero() && !date.After(v.now) {
			dates = append(dates, date)
		}
	}
	rhythm := revisit.RhythmOf(dates)
	rhythm.Last = timeutil.Later(rhythm.Last, poll.Rhythm.Last)
	if first := poll.Parsed.IsZero(); (posted && !first) || (first && len(dates) == 0) {
		rhythm.Last = v.now
	}
	poll.Items, poll.Rhythm, poll.Hints, poll.Parsed = items, rhythm, doc.Hints, v.now
	if poll.Gap, poll.BeforeGap = doc.Gap, nil; doc.PagingFailed {
		poll.BeforeGap = knownItems(v.entry.LastPoll())
	}
	poll.Address, poll.Home = v.result.Response.Address.String(), weburl.Folder(v.entry.URL)
	if doc.Link != "" && doc.Link != v.entry.URL {
		poll.Home = scope.Home(doc.Link)
	}
	return &poll
}

// uncoveredFor is how long a feed is polled by itself after its server's aggregated feed has missed one of its entries.
const uncoveredFor = 7 * revisit.Day

// addItems enters the entries of an ordinary feed.
func (v *Visit) addItems(tx crawldb.Tx, e *frontier.Entry, items []feed.Entry, last frontier.Poll) error {
	for _, item := range items {
		s, ok := v.sourceFor(item.URL)
		if !ok {
			continue
		}
		admitted, err := v.addItem(tx, item, e.URL, s, v.source.Trusted, last)
		if err != nil {
			return err
		}
		// Its aggregated feed has been polled since the entry appeared, and did not have it.
		if admitted && last.Covered && item.Published.Before(v.now.Add(-2*revisit.MinFeed)) {
			e.Poll.UncoveredUntil = v.now.Add(uncoveredFor)
		}
	}
	return nil
}

// visitTombstoned takes a tombstone only as a reason to visit. The page itself says whether it is gone.
func (v *Visit) visitTombstoned(tx crawldb.Tx, last frontier.Poll) error {
	for _, tombstone := range v.result.Feed.Deleted {
		e, _ := tx.Entry(v.tombstoneURL(tx, tombstone.ID, last))
		if e.Kind != visit.Page || e.Retired() || e.Tombstoned {
			continue
		}
		if e.Source != v.source.URL && last.Items[tombstone.ID] == "" && !scope.SameSite(v.entry.URL, e.URL) {
			continue // it is not this feed's to delete
		}
		e.Tombstoned = true
		e.Reread(frontier.News)
		if err := tx.PutEntry(e); err != nil {
			return err
		}
	}
	return nil
}
