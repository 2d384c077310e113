package track

import (
	"freshet/internal/store"
)

// RelayedURLs returns the pages that our copies of feeds have entries for. Only the store's record of a removal hides such an entry.
func (h *Hub) RelayedURLs() (map[string]bool, error) {
	urls := map[string]bool{}
	err := h.store.View(func(tx *store.Tx) error {
		return entries.Scan(tx, "", func(_ string, e entry) bool {
			urls[e.URL] = true
			return true
		})
	})
	return urls, err
}
