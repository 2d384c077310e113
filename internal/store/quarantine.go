package store

import (
	"slices"
	"time"

	"freshet/internal/journal"
	"freshet/internal/weburl"
)

// Hold says why the results do not show a page as its site serves it now.
type Hold struct {
	URL    string
	Reason string
	// KeptUntil is set while the page's last good copy stands in.
	KeptUntil time.Time
}

// Hold returns the page's hold, if it is quarantined or in a grace period.
func (tx *Tx) Hold(l Listing) (h Hold, held bool, err error) {
	showing, err := tx.Showing(l)
	if err != nil || l.Out() != "" {
		return Hold{}, false, err
	}
	h.URL = l.URL
	switch {
	case l.Quarantined():
		h.Reason = l.Fault.Explain().String()
	case l.Trouble == Vanished:
		h.Reason = l.absence().Explain().String() + ", and its whole site seems to be in trouble"
	case showing == LastGood:
		h.Reason = "its text was replaced wholesale, and its whole site seems to be in trouble"
	default:
		return Hold{}, false, nil
	}
	if showing == LastGood || (showing == Latest && l.Trouble == Vanished) {
		h.KeptUntil = l.TroubleSince.Add(tx.store.opts.Grace)
	}
	return h, true, nil
}

// Holds returns the holds on the pages whose URLs begin with prefix.
func (s *Store) Holds(prefix string) (holds []Hold, err error) {
	err = s.View(func(tx *Tx) error {
		urls := slices.AppendSeq(slices.Collect(troubled.Keys(tx, prefix, "")), faulty.Keys(tx, prefix, ""))
		slices.Sort(urls)
		for _, url := range slices.Compact(urls) {
			err := tx.each(url, false, func(l Listing) error {
				h, held, err := tx.Hold(l)
				if held {
					holds = append(holds, h)
				}
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return holds, err
}

// Accept overrules the quarantine and the grace period for a page, or for all under a prefix:
// what the site serves now is what the next build takes. It returns how many pages that changes.
func (s *Store) Accept(url string, prefix bool) (pages int, err error) {
	err = s.Update(func(tx *Tx) error {
		return tx.each(url, prefix, func(l Listing) error {
			if !weburl.Under(l.URL, url) || l.Out() != "" || (!l.Quarantined() && !l.HasKept && l.Trouble != Vanished) {
				return nil
			}
			pages++
			tx.Record(journal.Removal{At: tx.now, Kind: journal.Accepted, URL: l.URL, Note: string(l.Fault)})
			if l.Trouble == Vanished {
				return tx.remove(l, l.absence())
			}
			l.Accepted = l.Fault
			if err := tx.endTrouble(&l); err != nil {
				return err
			}
			if err := tx.revise(&l); err != nil {
				return err
			}
			return tx.save(l)
		})
	})
	return pages, err
}
