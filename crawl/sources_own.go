package crawl

import "freshet/internal/store"

// IsOwn reports whether a page is the operator's own: its source is marked as that, or it was read from a folder.
func (ss *Sources) IsOwn(url string) (own bool, err error) {
	err = ss.store.View(func(tx *store.Tx) error {
		l, _, err := tx.Listing(url)
		s, _ := ss.db.Sources.Get(l.Source)
		own = s.IsOwn() || l.ImportedFrom.IsFolder()
		return err
	})
	return own, err
}

// Own returns the URLs of the sources of which IsOwn holds for every page.
func (ss *Sources) Own() []string { return ss.db.Sources.Own() }
