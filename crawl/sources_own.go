package crawl

import "freshet/internal/store"

// IsOwn reports whether a page is the operator's own: its source is marked as that, or it was read from a folder.
func (ss *Sources) IsOwn(url string) (own bool, err error) {
	err = ss.store.View(func(tx *store.Tx) error {
		l, _, err := tx.Listing(url)
		s, _ := ss.db.Sources.Get(l.Source)
		own = s.Own || s.Folder != "" || l.ImportedFrom != "" && l.ImportedFrom != store.FromFile
		return err
	})
	return own, err
}
