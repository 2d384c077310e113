package store

import (
	"slices"

	"freshet/internal/rights"
	"freshet/internal/weburl"
)

// privateOrigins lists the origins that have a page which was not crawled from a public address: an imported or intranet page. An
// origin stays listed until a version goes live without such a page.
var privateOrigins = NewTable[bool]("private origins")

func (l Listing) private() bool { return !l.Public && !l.Control && l.Removed == "" }

func (tx *Tx) noteExposure(l Listing) error {
	if origin := weburl.Origin(l.URL); !l.Public && !l.Control && !privateOrigins.Has(tx, origin) {
		return privateOrigins.Put(tx, origin, true)
	}
	return nil
}

// forgetPublicOrigins takes the origins off the list that have no private page left.
func (tx *Tx) forgetPublicOrigins() error {
	for _, origin := range slices.Collect(privateOrigins.Keys(tx, "", "")) {
		if slices.ContainsFunc(tx.tallies(origin+" "), func(t tally) bool { return t.private > 0 }) {
			continue
		}
		if err := privateOrigins.Delete(tx, origin); err != nil {
			return err
		}
	}
	return nil
}

// AllPublic reports whether every page was crawled from a public address.
func (s *Store) AllPublic() (all bool, err error) {
	err = s.View(func(tx *Tx) error {
		all = true
		for range privateOrigins.Keys(tx, "", "") {
			all = false
			break
		}
		return nil
	})
	return all, err
}

// HoldsOrigin reports whether a page of an origin is in a visitor's results, or on its way there.
func (s *Store) HoldsOrigin(origin string, hidden *rights.Hidden) (holds bool, err error) {
	const most = 1000 // anyone may ask, so a long run of removed pages is not read to its end
	err = s.View(func(tx *Tx) error {
		read := 0
		return tx.Listings(origin+"/", func(l Listing) bool {
			holds, read = l.Out() == "" && !l.Control && !hidden.Has(l.URL, l.Source), read+1
			return !holds && read < most
		})
	})
	return holds, err
}

// MarkPublic fills in Public for listings from before that field existed, by calling public on each.
func (s *Store) MarkPublic(public func(Listing) bool) error {
	return walk(s.Update, "", func(tx *Tx, l Listing) error {
		if l.Removed != "" || l.Public {
			return nil
		}
		if l.Public = public(l); l.Public {
			return tx.save(l)
		}
		return tx.noteExposure(l)
	}, nil)
}
