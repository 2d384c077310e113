// Package frontier keeps every known URL in the store, with an index of when each is due.
//
// The index is ordered by origin, class and time, so the next URL of an origin is a seek away however many there are:
//
//	ORIGIN CLASS TIME PATH
package frontier

import (
	"encoding/binary"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"

	"freshet/crawl/visit"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// A damaged entry reads as missing, so its URL is found again like a new one.
var (
	entries   = store.NewPackedTable("crawl.urls", encodeEntry, decodeEntry).Lenient()
	due       = store.NewSet("crawl.slots")
	feeds     = store.NewSet("crawl.feeds")
	byContent = store.NewSet("crawl.twins") // PATH HASH URL
)

// indexes are the secondary indexes of entries, which Put and Delete keep up to date. An empty key means that an entry has no row.
var indexes = []struct {
	table store.Set
	key   func(Entry) string
}{{due, Entry.dueKey}, {feeds, Entry.feedKey}, {byContent, Entry.contentKey}}

func classKey(origin string, class Class) string { return origin + " " + strconv.Itoa(int(class)) }

// timeKey is five bytes of seconds and four of nanoseconds, which sort as the times do.
func timeKey(t time.Time) string {
	seconds := uint64(min(max(t.Unix(), 0), 1<<40-1))
	return string(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, seconds), uint32(t.Nanosecond()))[3:])
}

func (e Entry) dueKey() string {
	if e.Retired() {
		return ""
	}
	at := e.Due
	if e.DueNow() { // breadth first, so that a trap does not starve a site's real pages
		at = at.Add(time.Duration(e.Depth) * time.Second)
	}
	origin := weburl.Origin(e.URL)
	return classKey(origin, e.Class) + timeKey(at) + e.URL[len(origin):]
}

func (e Entry) feedKey() string {
	if e.Kind != visit.Feed {
		return ""
	}
	return e.URL
}

func (e Entry) contentKey() string {
	if e.ContentHash == 0 {
		return ""
	}
	return contentPrefix(e.URL, e.ContentHash) + e.URL
}

func contentPrefix(url string, hash uint64) string {
	path, _, _ := strings.Cut(url, "?")
	return fmt.Sprintf("%s %x ", path, hash)
}

// Get returns the entry of a URL.
func Get(tx *store.Tx, url string) (Entry, bool) { return entries.Get(tx, url) }

// Has reports whether a URL is known.
func Has(tx *store.Tx, url string) bool { return entries.Has(tx, url) }

// HasUnder reports whether a known URL begins with prefix.
func HasUnder(tx *store.Tx, prefix string) bool {
	for range entries.Keys(tx, prefix, "") {
		return true
	}
	return false
}

// Put writes an entry.
func Put(tx *store.Tx, e Entry) error {
	old, _ := Get(tx, e.URL)
	if err := reindex(tx, old, e); err != nil {
		return err
	}
	return entries.Put(tx, e.URL, e)
}

// Delete forgets a URL.
func Delete(tx *store.Tx, url string) error {
	old, _ := Get(tx, url)
	if err := reindex(tx, old, Entry{}); err != nil {
		return err
	}
	return entries.Delete(tx, url)
}

func reindex(tx *store.Tx, old, next Entry) error {
	for _, index := range indexes {
		before, after := index.key(old), index.key(next)
		if before != after && before != "" {
			if err := index.table.Delete(tx, before); err != nil {
				return err
			}
		}
		if before != after && after != "" {
			if err := index.table.Set(tx, after, true); err != nil {
				return err
			}
		}
	}
	return nil
}

// Entries yields the entries whose URLs begin with prefix and are at least from. The loop must not write any.
func Entries(tx *store.Tx, prefix, from string) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, e := range entries.Records(tx, prefix, from) {
			if !yield(e) {
				return
			}
		}
	}
}

// Feeds yields the entries of the feeds whose URLs begin with prefix. The loop must not write any.
func Feeds(tx *store.Tx, prefix string) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for url := range feeds.Keys(tx, prefix, "") {
			if e, _ := Get(tx, url); e.Kind == visit.Feed && !yield(e) {
				return
			}
		}
	}
}

// SameContent returns up to limit other URLs that differ from url only in their query, and had content of that hash.
func SameContent(tx *store.Tx, url string, hash uint64, limit int) (urls []string) {
	prefix := contentPrefix(url, hash)
	for key := range byContent.Keys(tx, prefix, "") {
		if other := key[len(prefix):]; other != url {
			if urls = append(urls, other); len(urls) == limit {
				break
			}
		}
	}
	return urls
}

// Slot is a row of the index of due URLs.
type Slot struct{ URL, key string }

// Due yields the slots of an origin and class that are due by a time, soonest first. It begins after a slot, unless that is zero.
func Due(tx *store.Tx, origin string, class Class, by time.Time, after Slot) iter.Seq[Slot] {
	return func(yield func(Slot) bool) {
		prefix, limit := classKey(origin, class), timeKey(by)
		for key := range due.Keys(tx, prefix, after.key+"\x00") {
			if rest := key[len(prefix):]; rest[:len(limit)] > limit || !yield(Slot{origin + rest[len(limit):], key}) {
				return
			}
		}
	}
}

// Entry returns the slot's entry. It reports false if the entry was damaged; Vacate the slot then.
func (s Slot) Entry(tx *store.Tx) (Entry, bool) {
	e, _ := Get(tx, s.URL)
	return e, e.dueKey() == s.key
}

// Vacate deletes the slot from the index, unless its entry is intact.
func (s Slot) Vacate(tx *store.Tx) error {
	if _, ok := s.Entry(tx); ok {
		return nil
	}
	return due.Delete(tx, s.key)
}

// Count returns how many URLs of each origin are due by a time, up to limit. Origins with none are left out.
func Count(tx *store.Tx, by time.Time, limit int) map[string]int {
	counts, latest := map[string]int{}, timeKey(by)
	for from, more := "", true; more; {
		more = false
		for key := range due.Keys(tx, "", from) {
			origin, _, _ := strings.Cut(key, " ")
			class := key[:len(origin)+len(" 0")]
			if key[len(class):][:len(latest)] > latest || counts[origin] >= limit {
				from, more = origin+" "+string(class[len(class)-1]+1), true // the next class
				break
			}
			counts[origin]++
		}
	}
	return counts
}
