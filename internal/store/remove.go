package store

import (
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
)

// Remove takes a page out of the results and forgets its content; the next Put brings it back. It reports whether
// a page was removed: an unknown one is not, nor one that gets a grace period because its whole site is in trouble.
func (tx *Tx) Remove(url string, reason page.Reason) (bool, error) {
	l, known, err := tx.Listing(url)
	if err != nil || !known || l.Removed == reason {
		return false, err
	}
	if !reason.MayBeSiteFailure() || l.Removed != "" {
		return l.Removed == "", tx.remove(l, reason)
	}
	if err := tx.noteAbsence(&l, Vanished); err != nil {
		return false, err
	}
	l.Absence, l.SiteClosed = reason, false
	return tx.removeUnlessInGrace(l)
}

// RemoveAfterGrace is Remove for a page whose whole site has shut the crawler out. Its grace period starts at since.
func (tx *Tx) RemoveAfterGrace(url string, reason page.Reason, since time.Time) (bool, error) {
	l, known, err := tx.Listing(url)
	if err != nil || !known || l.Removed != "" {
		return false, err
	}
	if err := tx.noteAbsence(&l, Vanished); err != nil {
		return false, err
	}
	l.Absence, l.SiteClosed, l.TroubleSince = reason, true, since
	return tx.removeUnlessInGrace(l)
}

// removeUnlessInGrace removes a vanished page, unless it is in its grace period.
func (tx *Tx) removeUnlessInGrace(l Listing) (removed bool, err error) {
	site, err := tx.siteOf(l)
	if err != nil {
		return false, err
	}
	if tx.inGrace(l) && (l.SiteClosed || site.SiteWideFailure()) {
		return false, tx.save(l)
	}
	return true, tx.remove(l, l.absence())
}

func (tx *Tx) remove(l Listing, reason page.Reason) error {
	if l.Out() == "" || (l.Out() == page.Moved && reason != page.Dropped) {
		tx.Record(journal.Removal{At: tx.now, Kind: journal.Removed, URL: l.URL, Reason: reason})
	}
	// A moved page stays in the live version until a build has its new address, so nobody misses it meanwhile.
	if reason != page.Moved && l.mayBeServed() {
		if err := tx.logRemoval(&l); err != nil {
			return err
		}
	}
	l.RemovedAt = tx.now
	l.Removed, l.Hash, l.Size, l.Fault = reason, 0, 0, ""
	if err := tx.endTrouble(&l); err != nil {
		return err
	}
	if err := contents.Delete(tx, l.URL); err != nil {
		return err
	}
	return tx.save(l)
}

// mayBeServed is false only when the change log already takes the page out of every version.
// Even a page that was never released may be in a build that is running now.
func (l Listing) mayBeServed() bool { return l.Out() == "" || l.Out() == page.Moved }

// DropSource removes every page of a source and returns their number.
func (s *Store) DropSource(source string) (pages int, err error) {
	err = s.walkSource(s.Update, source, func(tx *Tx, l Listing) error {
		removed, err := tx.Remove(l.URL, page.Dropped)
		if removed {
			pages++
		}
		return err
	})
	return pages, err
}

// each visits the listing at url, or all under it as a prefix. Visit may write.
func (tx *Tx) each(url string, prefix bool, visit func(Listing) error) error {
	if prefix {
		return walk(func(run func(*Tx) error) error { return run(tx) }, url,
			func(_ *Tx, l Listing) error { return visit(l) }, nil)
	}
	l, known, err := tx.Listing(url)
	if !known {
		return err
	}
	return visit(l)
}
