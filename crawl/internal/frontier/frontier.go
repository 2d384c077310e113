// Package frontier keeps every known URL in the store, with an index of when each is due.
//
// The index is ordered by origin, class and time, so the next URL of an origin is a seek away however many there are:
//
//	ORIGIN CLASS TIME URL
package frontier

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"freshet/internal/store"
	"freshet/internal/weburl"
)

var (
	entries = store.NewTable[Entry]("crawl.urls")
	index   = store.NewTable[bool]("crawl.due")
	feeds   = store.NewTable[bool]("crawl.feeds")
)

func classKey(origin string, class Class) string {
	return origin + " " + strconv.Itoa(int(class)) + " "
}

func timeKey(t time.Time) string { return fmt.Sprintf("%012x%08x ", t.Unix(), t.Nanosecond()) }

func (e Entry) key() string {
	if e.Due.IsZero() {
		return ""
	}
	return classKey(weburl.Origin(e.URL), e.Class) + timeKey(e.Due) + e.URL
}

// Get returns the entry of a URL.
func Get(tx *store.Tx, url string) (Entry, bool, error) { return entries.Get(tx, url) }

// Has reports whether a URL is known.
func Has(tx *store.Tx, url string) bool { return entries.Has(tx, url) }

// Put writes an entry.
func Put(tx *store.Tx, e Entry) error {
	old, _, err := entries.Get(tx, e.URL)
	if err != nil {
		return err
	}
	if err := reindex(tx, old, e); err != nil {
		return err
	}
	return entries.Put(tx, e.URL, e)
}

// Delete forgets an entry.
func Delete(tx *store.Tx, e Entry) error {
	if err := reindex(tx, e, Entry{}); err != nil {
		return err
	}
	return entries.Delete(tx, e.URL)
}

func reindex(tx *store.Tx, old, next Entry) (err error) {
	before, after := old.key(), next.key()
	if before != after && before != "" {
		err = index.Delete(tx, before)
	}
	if before != after && after != "" && err == nil {
		err = index.Put(tx, after, true)
	}
	switch {
	case err != nil || (old.Kind == Feed) == (next.Kind == Feed):
		return err
	case next.Kind == Feed:
		return feeds.Put(tx, next.URL, true)
	}
	return feeds.Delete(tx, old.URL)
}

// Due visits the URLs of an origin and class that are due by a time, soonest first, until visit returns false.
func Due(tx *store.Tx, origin string, class Class, by time.Time, visit func(url string) bool) error {
	prefix, limit := classKey(origin, class), timeKey(by)
	return index.Scan(tx, prefix, func(key string, _ bool) bool {
		key = key[len(prefix):]
		return key[:len(limit)] <= limit && visit(key[len(limit):])
	})
}

// Count returns how many URLs of each origin are due by a time, up to most. Origins with none are left out.
func Count(tx *store.Tx, by time.Time, most int) (map[string]int, error) {
	counts, limit := map[string]int{}, timeKey(by)
	for from, more := "", true; more; {
		more = false
		err := index.ScanFrom(tx, "", from, func(key string, _ bool) bool {
			origin, _, _ := strings.Cut(key, " ")
			class := key[:len(origin)+len(" 0")]
			if key[len(class)+1:][:len(limit)] > limit || counts[origin] >= most {
				from, more = class+"!", true // past the rest of this class: ! is the byte after the space
				return false
			}
			counts[origin]++
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	return counts, nil
}

// Feeds returns the entries of all feeds.
func Feeds(tx *store.Tx) (all []Entry, err error) {
	var failed error
	err = feeds.Scan(tx, "", func(url string, _ bool) bool {
		var e Entry
		e, _, failed = entries.Get(tx, url)
		all = append(all, e)
		return failed == nil
	})
	if failed != nil {
		return nil, failed
	}
	return all, err
}

// Walk visits the entries whose URLs begin with prefix. Each few get a transaction from update, in which visit may write.
func Walk(update func(func(*store.Tx) error) error, prefix string, visit func(*store.Tx, Entry) error) error {
	const chunk = 2000
	for from := prefix; ; {
		var batch []Entry
		err := update(func(tx *store.Tx) error {
			err := entries.ScanFrom(tx, prefix, from, func(_ string, e Entry) bool {
				batch = append(batch, e)
				return len(batch) < chunk
			})
			for i := 0; i < len(batch) && err == nil; i++ {
				err = visit(tx, batch[i])
			}
			return err
		})
		if err != nil || len(batch) < chunk {
			return err
		}
		from = batch[chunk-1].URL + "\x00"
	}
}

// FeedsAt returns the URLs of the first so many feeds of an origin.
func FeedsAt(tx *store.Tx, origin string, limit int) (urls []string, err error) {
	err = feeds.Scan(tx, origin+"/", func(url string, _ bool) bool {
		urls = append(urls, url)
		return len(urls) < limit
	})
	return urls, err
}

// HasUnder reports whether a known URL begins with prefix.
func HasUnder(tx *store.Tx, prefix string) (has bool) {
	err := entries.Scan(tx, prefix, func(string, Entry) bool {
		has = true
		return false
	})
	return has || err != nil // a damaged entry is one too
}
