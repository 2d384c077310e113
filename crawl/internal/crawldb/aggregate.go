package crawldb

import (
	"slices"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/scope"
)

// Covered reports whether a working aggregated feed is polled in a feed's place. The feed itself is then polled once a day, to
// notice any entry that the aggregated feed misses.
func (tx Tx) Covered(e frontier.Entry) bool {
	if s, _ := tx.db.Sources.Get(e.Source); (s.Aggregate && e.Start) || s.Relay || tx.db.Now().Before(e.Poll.UncoveredUntil) {
		return false
	}
	return slices.ContainsFunc(tx.db.Sources.aggregated(), func(s Source) bool {
		if !standsFor(s.URL, s.Location, e) {
			return false
		}
		aggregate, _ := tx.Entry(s.Location)
		return aggregate.Poll != nil && aggregate.Problem.IsZero() && !aggregate.Poll.Gap
	})
}

// standsFor reports whether the aggregated feed of a source has carried a feed's entries, or shares its domain.
func standsFor(source, location string, feed frontier.Entry) bool {
	return feed.Poll.Aggregate == source || scope.SameSite(location, feed.URL)
}

// UpdateCoverage goes back to polling the feeds that no aggregated feed stands for any longer.
func (tx Tx) UpdateCoverage() error {
	return tx.uncoverIf(func(e frontier.Entry) bool { return !tx.Covered(e) })
}

// UncoverAll goes back to polling the feeds that an aggregated feed stands for.
func (tx Tx) UncoverAll(aggregate frontier.Entry) error {
	return tx.uncoverIf(func(e frontier.Entry) bool { return standsFor(aggregate.Source, aggregate.URL, e) })
}

func (tx Tx) uncoverIf(lost func(frontier.Entry) bool) error {
	for _, e := range slices.Collect(frontier.Feeds(tx.Tx, "")) {
		if e.Poll == nil || !e.Poll.Covered || e.Retired() || !lost(e) {
			continue
		}
		e.Poll.Covered, e.Due = false, e.EarliestPoll()
		if now := tx.db.Now(); !e.Due.After(now) {
			if e.Due = e.Poll.Hints.Next(now); e.Due.Equal(now) {
				e.MakeDue(frontier.Polls)
			}
		}
		if err := tx.PutEntry(e); err != nil {
			return err
		}
	}
	return nil
}
