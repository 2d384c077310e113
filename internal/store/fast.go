package store

// deferred holds the URLs of fast-path pages that found the overlay full.
var deferred = NewTable[string]("deferred")

// logFast enters a fast-path page in the change log, unless the overlay is full or the page's whole site has just been replaced.
// A page that is in the overlay already keeps its slot, as when a fetch confirms a push.
func (tx *Tx) logFast(l *Listing, data []byte) error {
	if showing, err := tx.Showing(*l); err != nil || showing != Latest {
		return err
	}
	built, err := tx.counter("fast built")
	if err != nil {
		return err
	}
	if l.OverlaySlot <= built {
		full, err := tx.OverlayFull()
		if err != nil {
			return err
		}
		if full {
			return deferred.Put(tx, l.URL, l.URL)
		}
		if l.OverlaySlot, err = tx.increment("fast"); err != nil {
			return err
		}
	}
	return tx.logCopy(l, data)
}

// logRestricted updates the running versions at once for a page that now asks for less of it to be shown. If the new content has to
// wait for a build, the page is left out until then.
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
	all, err := tx.counter("fast")
	if err != nil {
		return false, err
	}
	built, err := tx.counter("fast built")
	bound := tx.store.opts.MaxOverlay
	return bound > 0 && all-built >= uint64(bound), err
}

// freeOverlay frees the slots up to built, whose pages a version now holds,
// and lets in the pages that found the overlay full and are not in that version.
func (tx *Tx) freeOverlay(built uint64) error {
	if err := counters.Put(tx, "fast built", built); err != nil {
		return err
	}
	urls, err := deferred.All(tx, "")
	if err != nil {
		return err
	}
	for _, url := range urls {
		if err := deferred.Delete(tx, url); err != nil {
			return err
		}
		l, _, err := tx.Listing(url)
		if err != nil {
			return err
		}
		if err := ignoreDamage(tx.logWaiting(l)); err != nil {
			return err
		}
	}
	return nil
}

// MoveToFastPath gives the fast path to a stored page that is waiting for a build. It leaves any other page as it is.
func (tx *Tx) MoveToFastPath(url string) error {
	l, known, err := tx.Listing(url)
	if !known || l.Quarantined() || changes.Has(tx, changeKey(l.Revision)) {
		return err
	}
	if full, err := tx.OverlayFull(); full || err != nil {
		return err
	}
	return tx.logWaiting(l)
}

// logWaiting enters a page in the change log if it waits for a build.
func (tx *Tx) logWaiting(l Listing) error {
	if l.Revision <= l.Released || l.Out() != "" {
		return nil
	}
	return tx.logStored(&l)
}

// logStored is logFast for a page that was stored earlier.
func (tx *Tx) logStored(l *Listing) error {
	data, ok, err := contents.Get(tx, l.URL)
	if !ok {
		return err
	}
	// The page needs a new revision, because the log's readers have already passed its old one.
	if err := tx.revise(l); err != nil {
		return err
	}
	if err := tx.logFast(l, data); err != nil {
		return err
	}
	return tx.save(*l)
}
