package store

import "cmp"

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
