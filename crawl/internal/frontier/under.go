package frontier

import "freshet/internal/store"

// HasUnder reports whether a known URL begins with prefix.
func HasUnder(tx *store.Tx, prefix string) (has bool) {
	err := entries.Scan(tx, prefix, func(string, Entry) bool {
		has = true
		return false
	})
	return has || err != nil // a damaged entry is one too
}
