package record

import (
	"cmp"
	"slices"
	"strings"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/scope"
)

// distribute hands each entry of an aggregated feed to the source that would have found it. The rest are not ours.
func (v *Visit) distribute(tx crawldb.Tx, items []feed.Entry, last frontier.Poll) error {
	var all []frontier.Entry
	members := func() []frontier.Entry { // most items name their feed, and need no search
		if all == nil {
			all = slices.DeleteFunc(slices.Collect(frontier.Feeds(tx.Tx, "")), func(e frontier.Entry) bool { return !v.isMember(e) })
		}
		return all
	}
	for _, item := range items {
		if _, seen := last.Items[item.Key()]; seen && !tx.HasEntry(item.URL) {
			continue
		}
		if err := v.addAggregatedItem(tx, item, v.feedOf(tx, item, members), last); err != nil {
			return err
		}
	}
	if v.result.Feed.Gap {
		return tx.UncoverAll(v.entry)
	}
	return nil
}

// isMember reports whether an entry is a feed that the visited aggregated feed could stand for.
func (v *Visit) isMember(e frontier.Entry) bool { return e.Poll != nil && e.URL != v.entry.URL }

// addAggregatedItem enters an item for the member feed that it came from, or for the site that holds its link.
func (v *Visit) addAggregatedItem(tx crawldb.Tx, item feed.Entry, member frontier.Entry, last frontier.Poll) error {
	hasMember := member.URL != ""
	s, followed := v.db.Sources.Get(member.Source)
	trusted := s.Trusted || v.source.Trusted
	if !hasMember || s.IsSite() {
		s, followed = v.db.Sources.SiteFor(item.URL)
	}
	// An entry's <source> is only a claim. It is believed for the aggregator's own site and that of the feed that it names.
	believed := scope.SameSite(v.entry.URL, item.URL) || (hasMember && strings.HasPrefix(item.URL, member.Poll.Home))
	if !followed || !believed || !s.Allows(item.URL) {
		return nil
	}
	_, err := v.addItem(tx, item, cmp.Or(member.URL, v.entry.URL), s, trusted, last)
	if err != nil || !hasMember || member.Poll.Aggregate == v.source.URL {
		return err
	}
	return tx.UpdateEntry(member.URL, func(e *frontier.Entry) { e.Poll.Aggregate = v.source.URL })
}

// feedOf returns the followed feed that an item names as its source or, failing that, whose site holds its link.
// The entry has no URL if there is none.
func (v *Visit) feedOf(tx crawldb.Tx, item feed.Entry, members func() []frontier.Entry) (member frontier.Entry) {
	named, _ := tx.Entry(item.Source)
	if named.Canonical != "" {
		named, _ = tx.Entry(named.Canonical)
	}
	if v.isMember(named) {
		return named
	}
	for _, e := range members() {
		if strings.HasPrefix(item.URL, e.Poll.Home) && (member.URL == "" || len(e.Poll.Home) > len(member.Poll.Home)) {
			member = e
		}
	}
	if member.URL == "" || item.Source == "" || item.Source == v.entry.URL {
		return member
	}
	// The item names a feed that we do not follow. Accept it only if that feed lies in the member's blog, and the blog is not the
	// aggregator's whole server.
	if strings.HasPrefix(item.Source, member.Poll.Home) && !strings.HasPrefix(v.entry.URL, member.Poll.Home) {
		return member
	}
	return frontier.Entry{}
}
