package store

import (
	"cmp"
	"errors"
	"strings"

	"freshet/internal/quality"
	"freshet/internal/store/fields"
	"freshet/internal/weburl"
)

// A tally counts the listings of one source at one origin. Each write of a listing keeps it up to date,
// so that a census costs what there are sites and not what there are pages.
type tally struct {
	origin, source string

	// listings counts them all, and private those that keep their origin among privateOrigins.
	listings, private int
	// The rest are as in Census and Site.
	pages, quarantined, challenged, waiting int
	bytes                                   int64
	// edits counts the pages that have come, gone or changed since the site's template was learnt.
	edits int
}

var (
	// A damaged tally is counted again from its listings.
	tallies = NewPackedTable("tallies", encodeTally, decodeTally)
	// These hold the URLs of the few listings that have a Trouble, have a Fault, or are Removed.
	troubled, faulty, removedPages = NewSet("troubled"), NewSet("faulty"), NewSet("removed")
)

func tallyKey(origin, source string) string { return origin + " " + source }

func (t tally) key() string { return tallyKey(t.origin, t.source) }

func (t tally) siteName() string { return Listing{URL: t.origin + "/", Source: t.source}.SiteName() }

func (t *tally) fields(c *fields.Codec) {
	for _, n := range []*int{&t.listings, &t.private, &t.pages, &t.quarantined, &t.challenged, &t.waiting, &t.edits} {
		fields.Int(c, n)
	}
	fields.Int(c, &t.bytes)
}

func encodeTally(key string, t tally) ([]byte, error) {
	c := fields.Writer(key)
	t.fields(&c)
	return c.Record()
}

func decodeTally(key string, data []byte) (t tally, err error) {
	c := fields.Reader(key, data)
	t.fields(&c)
	t.origin, t.source, _ = strings.Cut(key, " ")
	return t, c.Err()
}

// counted reports whether a census counts the page.
func (l *Listing) counted() bool { return l.Out() == "" && !l.Control }

// add counts a listing n times, which is 1 or -1.
func (t *tally) add(l *Listing, n int) {
	t.listings += n
	if l.private() {
		t.private += n
	}
	if !l.counted() {
		return
	}
	t.pages += n
	t.bytes += int64(n * l.Size)
	switch {
	case l.Quarantined():
		t.quarantined += n
		if l.Fault == quality.BotChallenge {
			t.challenged += n
		}
	case l.Revision > l.Released:
		t.waiting += n
	}
}

// replace writes a listing, or deletes the one at url if next is nil.
func (tx *Tx) replace(url string, next *Listing) error {
	old, known, damage := tx.Listing(url)
	if err := ignoreDamage(damage); err != nil {
		return err
	}
	var now Listing
	var err error
	if next != nil {
		now, err = *next, listings.Put(tx, url, *next)
	} else {
		err = listings.Delete(tx, url)
	}
	if err == nil && (now.Trouble != old.Trouble || now.Fault != old.Fault || now.Removed != old.Removed || damage != nil) {
		err = tx.noteAilments(url, now)
	}
	switch {
	case err != nil:
		return err
	case damage != nil: // what it had added is not known
		return tx.recount(weburl.Origin(url))
	case !known:
		return tx.retally(url, nil, next)
	}
	return tx.retally(url, &old, next)
}

func (tx *Tx) noteAilments(url string, l Listing) error {
	return errors.Join(troubled.Set(tx, url, l.Trouble != ""), faulty.Set(tx, url, l.Fault != ""), removedPages.Set(tx, url, l.Removed != ""))
}

// Faulty visits the listings under prefix that have a Fault, in order, until visit returns false.
func (tx *Tx) Faulty(prefix string, visit func(Listing) bool) error {
	return tx.listingsIn(faulty, prefix, visit)
}

func (tx *Tx) listingsIn(set Set, prefix string, visit func(Listing) bool) error {
	for url := range set.Keys(tx, prefix, "") {
		if l, known, err := tx.Listing(url); err != nil || known && !visit(l) {
			return err
		}
	}
	return nil
}

// retally notes that a listing has been replaced by another. Either may be nil.
func (tx *Tx) retally(url string, old, next *Listing) error {
	origin := weburl.Origin(url)
	if old != nil && next != nil && old.Source != next.Source {
		if err := tx.retally(url, old, nil); err != nil {
			return err
		}
		old = nil
	}
	source := cmp.Or(next, old).Source
	t, _, err := tallies.Get(tx, tallyKey(origin, source))
	if err != nil {
		return tx.recount(origin)
	}
	t.origin, t.source = origin, source
	before := t
	if old != nil {
		t.add(old, -1)
	}
	if next != nil {
		t.add(next, 1)
	}
	if sampledContent(old) != sampledContent(next) {
		t.edits++
	}
	switch {
	case t == before:
		return nil
	case t.listings <= 0:
		return tallies.Delete(tx, t.key())
	}
	return tallies.Put(tx, t.key(), t)
}

// recount makes an origin's tallies anew.
func (tx *Tx) recount(origin string) error {
	if err := tallies.DeleteAll(tx, origin+" "); err != nil {
		return err
	}
	for _, t := range tx.countOrigin(origin, func(*Listing) bool { return true }) {
		if err := tallies.Put(tx, t.key(), t); err != nil {
			return err
		}
	}
	return nil
}

// countOrigin reads an origin's listings, and tallies those that match.
func (tx *Tx) countOrigin(origin string, match func(*Listing) bool) (all []tally) {
	places := map[string]int{}
	var l Listing
	for _, l = range listings.Lenient().Records(tx, origin+"/", "") {
		if !match(&l) {
			continue
		}
		i, ok := places[l.Source]
		if !ok {
			i, places[l.Source], all = len(all), len(all), append(all, tally{origin: origin, source: l.Source})
		}
		all[i].add(&l, 1)
		all[i].edits = all[i].pages
	}
	return all
}

// tallies returns those of the origins that begin with prefix, each origin's together.
func (tx *Tx) tallies(prefix string) (all []tally) {
	damaged := ""
	for key, value := range tallies.raw(tx, prefix, "") {
		origin, _, _ := strings.Cut(key, " ")
		if origin == damaged {
			continue
		}
		t, err := tallies.read(key, value)
		if err == nil {
			all = append(all, t)
			continue
		}
		for len(all) > 0 && all[len(all)-1].origin == origin {
			all = all[:len(all)-1]
		}
		damaged, all = origin, append(all, tx.countOrigin(origin, func(*Listing) bool { return true })...)
	}
	return all
}

// EachOfSource visits the listings of a source as EachListing does. It reads only the origins at which the source has any.
func (s *Store) EachOfSource(source string, visit func(*Tx, Listing) error) error {
	return s.walkSource(s.View, source, visit)
}

func (s *Store) walkSource(run func(func(*Tx) error) error, source string, visit func(*Tx, Listing) error) error {
	var all []tally
	err := s.View(func(tx *Tx) error {
		all = tx.tallies("")
		return nil
	})
	for _, t := range all {
		if err != nil || t.source != source {
			continue
		}
		err = walk(run, t.origin+"/", func(tx *Tx, l Listing) error {
			if l.Source != source {
				return nil
			}
			return visit(tx, l)
		}, nil)
	}
	return err
}
