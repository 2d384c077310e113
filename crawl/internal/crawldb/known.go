package crawldb

import (
	"hash/maphash"
	"sync"
)

// maxKnown keeps a KnownURLs at about two megabytes.
const maxKnown = 100_000

var knownSeed = maphash.MakeSeed()

// KnownURLs remembers URLs that were found in the frontier, since every page of a site repeats the links of its menus.
// It should not outlast a run, so that an entry which is damaged later can be found again. It is safe for concurrent use.
type KnownURLs struct {
	mu     sync.Mutex
	hashes map[uint64]struct{}
}

// Unknown returns the URLs that are wanted and have no entry.
func (k *KnownURLs) Unknown(db *DB, urls []string, wanted func(url string) bool) (unknown []string, err error) {
	// Any deletion changes all keys. The count is read before the store is, so that no key outlives its entry.
	deletions := db.deletions.Load()
	key := func(url string) uint64 { return maphash.String(knownSeed, url) + deletions }

	var unsure []string
	for _, url := range k.without(urls, key) {
		if wanted(url) {
			unsure = append(unsure, url)
		}
	}
	if len(unsure) == 0 {
		return nil, nil
	}
	var found []uint64
	err = db.View(func(tx Tx) error {
		for _, url := range unsure {
			if tx.HasEntry(url) {
				found = append(found, key(url))
			} else {
				unknown = append(unknown, url)
			}
		}
		return nil
	})
	k.add(found)
	return unknown, err
}

func (k *KnownURLs) without(urls []string, key func(string) uint64) (rest []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, url := range urls {
		if _, known := k.hashes[key(url)]; !known {
			rest = append(rest, url)
		}
	}
	return rest
}

func (k *KnownURLs) add(keys []uint64) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.hashes == nil || len(k.hashes)+len(keys) > maxKnown {
		k.hashes = map[uint64]struct{}{}
	}
	for _, key := range keys {
		k.hashes[key] = struct{}{}
	}
}
