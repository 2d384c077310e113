package indexnow

import (
	"crypto/rand"
	"errors"
	"time"

	"freshet/crawl"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

const (
	// A submission waits a day for a site that is down or has paused us.
	maxWait = 24 * time.Hour
	// What may wait for one host.
	maxPending     = 200
	maxPendingURLs = 2 * maxURLs
)

// pendingSubmissions holds the submissions that were answered 202, until their keys have been checked.
var pendingSubmissions = store.NewTable[submission]("indexnow.waiting")

type pendingEntry struct {
	keyFile
	urls int
	at   time.Time
	// next is when to retry a submission whose key is valid, but whose URLs could not be queued.
	next time.Time
}

func (s submission) entry() pendingEntry {
	return pendingEntry{keyFile: s.keyFile, urls: len(s.URLs), at: s.At}
}

func (e *Endpoint) addPending(s submission) error {
	e.pendingMu.Lock()
	defer e.pendingMu.Unlock()
	count, urls := 1, len(s.URLs)
	for _, w := range e.pending {
		if weburl.Host(w.File) == weburl.Host(s.File) {
			count, urls = count+1, urls+w.urls
		}
	}
	if count > maxPending || urls > maxPendingURLs {
		return crawl.ErrBusy
	}
	id := rand.Text()
	err := e.store.Update(func(tx *store.Tx) error { return pendingSubmissions.Put(tx, id, s) })
	if err == nil {
		e.pending[id] = s.entry()
	}
	return err
}

// processPending takes or drops the waiting submissions whose keys have a verdict.
func (e *Endpoint) processPending() error {
	e.pendingMu.Lock()
	defer e.pendingMu.Unlock()
	for id, w := range e.pending {
		if time.Now().Before(w.next) {
			continue
		}
		over := time.Since(w.at) > maxWait
		if c := e.startCheck(w.keyFile, ""); c != nil && c.verdict() == valid {
			w.next = time.Now().Add(min(time.Since(w.at), time.Minute))
			e.pending[id] = w
			taken, err := e.prioritizePending(id)
			if err != nil && !errors.Is(err, crawl.ErrBusy) {
				return err
			}
			over = over || taken > 0 // a site that has just been approved has no scope until its first visit
		} else if c != nil && c.verdict() == wrong {
			over = true
		}
		if over {
			if err := e.store.Update(func(tx *store.Tx) error { return pendingSubmissions.Delete(tx, id) }); err != nil {
				return err
			}
			delete(e.pending, id)
		}
	}
	return nil
}

func (e *Endpoint) prioritizePending(id string) (taken int, err error) {
	s, err := pendingSubmissions.Load(e.store, id)
	if err != nil {
		return 0, err
	}
	return e.crawler.Priority.Add(s.URLs, true)
}
