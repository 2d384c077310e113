package frontier

import "freshet/internal/store"

// FeedsAt returns the URLs of the first so many feeds of an origin.
func FeedsAt(tx *store.Tx, origin string, limit int) (urls []string, err error) {
	err = feeds.Scan(tx, origin+"/", func(url string, _ bool) bool {
		urls = append(urls, url)
		return len(urls) < limit
	})
	return urls, err
}
