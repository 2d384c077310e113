// Package frontier keeps every known URL in the store, with an index of when each is due.
//
// The index is ordered by origin, class and time, so the next URL of an origin is a seek away however many there are:
//
//	ORIGIN CLASS TIME URL
package frontier

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"

	"freshet/internal/store"
	"freshet/internal/weburl"
)

// A damaged entry reads as missing, so its URL is found again like a new one.
var (
	entries = store.NewLenientTable[Entry]("crawl.urls")
	index   = store.NewLenientTable[bool]("crawl.due")
	feeds   = store.NewLenientTable[bool]("crawl.feeds")
	twins   = store.NewLenientTable[bool]("crawl.twins") // PATH HASH URL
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

func reindex(tx *store.Tx, old, next Entry) error {
	if err := rekey(tx, index, old.key(), next.key()); err != nil {
		return err
	}
	if err := rekey(tx, feeds, old.feedKey(), next.feedKey()); err != nil {
		return err
	}
	return rekey(tx, twins, old.twinKey(), next.twinKey())
}

// rekey moves a row of an index. The empty key is no row.
func rekey(tx *store.Tx, table store.Table[bool], before, after string) error {
	if before == after {
		return nil
	}
	if before != "" {
		if err := table.Delete(tx, before); err != nil {
			return err
		}
	}
	if after == "" {
		return nil
	}
	return table.Put(tx, after, true)
}

func (e Entry) feedKey() string {
	if e.Kind != Feed {
		return ""
	}
	return e.URL
}

func (e Entry) twinKey() string {
	if e.Content == 0 {
		return ""
	}
	return twinPrefix(e.URL, e.Content) + e.URL
}

func twinPrefix(url string, content uint64) string {
	path, _, _ := strings.Cut(url, "?")
	return fmt.Sprintf("%s %x ", path, content)
}

// Twins returns up to most other URLs that differ from url only in their query, and had the same content.
func Twins(tx *store.Tx, url string, content uint64, most int) (urls []string) {
	prefix := twinPrefix(url, content)
	for key := range twins.Keys(tx, prefix, "") {
		if other := key[len(prefix):]; other != url {
			if urls = append(urls, other); len(urls) == most {
				break
			}
		}
	}
	return urls
}

// Slot is a place in the index of due URLs.
type Slot struct{ URL, key string }

// Due yields the slots of an origin and class that are due by a time, soonest first.
func Due(tx *store.Tx, origin string, class Class, by time.Time) iter.Seq[Slot] {
	return func(yield func(Slot) bool) {
		prefix, limit := classKey(origin, class), timeKey(by)
		for key := range index.Keys(tx, prefix, "") {
			if rest := key[len(prefix):]; rest[:len(limit)] > limit || !yield(Slot{rest[len(limit):], key}) {
				return
			}
		}
	}
}

// Entry returns the entry that a slot stands for. There is none if that was damaged; Vacate the slot then.
func (s Slot) Entry(tx *store.Tx) (Entry, bool, error) {
	e, known, err := Get(tx, s.URL)
	return e, known && e.key() == s.key, err
}

// Vacate takes a slot off the index, unless it has its entry.
func (s Slot) Vacate(tx *store.Tx) error {
	if _, ok, err := s.Entry(tx); ok || err != nil {
		return err
	}
	return index.Delete(tx, s.key)
}

// Count returns how many URLs of each origin are due by a time, up to most. Origins with none are left out.
func Count(tx *store.Tx, by time.Time, most int) map[string]int {
	counts, limit := map[string]int{}, timeKey(by)
	for from, more := "", true; more; {
		more = false
		for key := range index.Keys(tx, "", from) {
			origin, _, _ := strings.Cut(key, " ")
			class := key[:len(origin)+len(" 0")]
			if key[len(class)+1:][:len(limit)] > limit || counts[origin] >= most {
				from, more = class+"!", true // past the rest of this class: ! is the byte after the space
				break
			}
			counts[origin]++
		}
	}
	return counts
}

// Feeds returns the entries of all feeds.
func Feeds(tx *store.Tx) (all []Entry, err error) {
	for url := range feeds.Keys(tx, "", "") {
		e, known, err := entries.Get(tx, url)
		if err != nil {
			return nil, err
		}
		if known && e.Kind == Feed {
			all = append(all, e)
		}
	}
	return all, nil
}

// Scan visits the entries whose URLs begin with prefix, until visit returns false.
func Scan(tx *store.Tx, prefix string, visit func(Entry) bool) error {
	return entries.Scan(tx, prefix, func(_ string, e Entry) bool { return visit(e) })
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
func HasUnder(tx *store.Tx, prefix string) bool {
	for range entries.Keys(tx, prefix, "") {
		return true
	}
	return false
}
