package store

import "cmp"

// deferred holds the URLs of fast-path pages that found the overlay full.
var deferred = NewTable[string]("deferred")

// logFast enters a fast-path page, unless the overlay is full or the page's whole site has just been replaced.
// A page that is in the overlay already keeps its place, as when a fetch confirms a push.
func (tx *Tx) logFast(l *Listing, data []byte) error {
	if showing, err := tx.Showing(*l); err != nil || showing != Latest {
		return err
	}
	built, err1 := tx.counter("fast built")
	full, err2 := tx.OverlayFull()
	err := cmp.Or(err1, err2)
	switch {
	case err != nil:
		return err
	case l.Place > built:
	case full:
		return deferred.Put(tx, l.URL, l.URL)
	default:
		l.Place, err = tx.increment("fast")
	}
	return cmp.Or(err, tx.logCopy(l, data))
}

// logRestricted replaces at once the copies of a page that now asks us to show less of it. Where the new copy
// has to wait for a build, the page is left out until then.
func (tx *Tx) logRestricted(l *Listing, data []byte) error {
	full, err := tx.OverlayFull()
	if err != nil {
		return err
	}
	if full || l.Released == 0 {
		return tx.logRemoval(l)
	}
	return tx.logFast(l, data)
}

// OverlayFull reports whether further fast-path pages have to wait for a build.
func (tx *Tx) OverlayFull() (bool, error) {
	all, err1 := tx.counter("fast")
	built, err2 := tx.counter("fast built")
	bound := tx.store.opts.MaxOverlay
	return bound > 0 && all-built >= uint64(bound), cmp.Or(err1, err2)
}

// freeOverlay gives up the places up to built, whose pages a version now holds,
// and lets in the pages that found the overlay full too late for that version.
func (tx *Tx) freeOverlay(built uint64) error {
	urls, err := deferred.All(tx, "")
	err = cmp.Or(err, counters.Put(tx, "fast built", built))
	for i := 0; i < len(urls) && err == nil; i++ {
		err = cmp.Or(deferred.Delete(tx, urls[i]), tx.admit(urls[i]))
	}
	return err
}

func (tx *Tx) admit(url string) error {
	l, _, err := tx.Listing(url)
	if err != nil || l.Revision <= l.Released || l.Out() != "" {
		return err
	}
	data, ok, err := contents.Get(tx, url)
	if !ok {
		return ignoreDamage(err)
	}
	// Its readers have passed the revision that it was stored with.
	if err := cmp.Or(tx.revise(&l), tx.logFast(&l, data)); err != nil {
		return err
	}
	return tx.save(l)
}

// Hasten gives the fast path to a stored page that is waiting for a build. It leaves any other page as it is.
func (tx *Tx) Hasten(url string) error {
	l, known, err := tx.Listing(url)
	if !known || l.Out() != "" || l.Quarantined() || l.Released >= l.Revision || changes.Has(tx, changeKey(l.Revision)) {
		return err
	}
	if full, err := tx.OverlayFull(); full || err != nil {
		return err
	}
	data, ok, err := contents.Get(tx, url)
	if !ok {
		return err
	}
	// The log is read in the order of revisions, and its readers are past this page's.
	return cmp.Or(tx.revise(&l), tx.logFast(&l, data), tx.save(l))
}
