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
	maxWaiters     = 200
	maxWaitingURLs = 2 * maxURLs
)

// waiting holds the submissions that were answered 202, until their keys have been checked.
var waiting = store.NewTable[submission]("indexnow.waiting")

type waiter struct {
	claim
	urls int
	at   time.Time
	// next is when to try again one whose key is valid, but whose URLs could not be taken.
	next time.Time
}

func (s submission) waiter() waiter { return waiter{claim: s.claim, urls: len(s.URLs), at: s.At} }

func (e *Endpoint) hold(s submission) error {
	e.waitingMu.Lock()
	defer e.waitingMu.Unlock()
	waiters, urls := 1, len(s.URLs)
	for _, w := range e.waiting {
		if weburl.Host(w.File) == weburl.Host(s.File) {
			waiters, urls = waiters+1, urls+w.urls
		}
	}
	if waiters > maxWaiters || urls > maxWaitingURLs {
		return crawl.ErrBusy
	}
	id := rand.Text()
	err := e.store.Update(func(tx *store.Tx) error { return waiting.Put(tx, id, s) })
	if err == nil {
		e.waiting[id] = s.waiter()
	}
	return err
}

// settle takes or drops the waiting submissions whose keys have a verdict.
func (e *Endpoint) settle() error {
	e.waitingMu.Lock()
	defer e.waitingMu.Unlock()
	for id, w := range e.waiting {
		if time.Now().Before(w.next) {
			continue
		}
		over := time.Since(w.at) > maxWait
		if c := e.checkOf(w.claim, ""); c != nil && c.verdict() == valid {
			w.next = time.Now().Add(min(time.Since(w.at), time.Minute))
			e.waiting[id] = w
			taken, err := e.release(id)
			if err != nil && !errors.Is(err, crawl.ErrBusy) {
				return err
			}
			over = over || taken > 0 // a site that has just been approved has no scope until its first visit
		} else if c != nil && c.verdict() == wrong {
			over = true
		}
		if over {
			if err := e.store.Update(func(tx *store.Tx) error { return waiting.Delete(tx, id) }); err != nil {
				return err
			}
			delete(e.waiting, id)
		}
	}
	return nil
}

func (e *Endpoint) release(id string) (taken int, err error) {
	s, err := waiting.Load(e.store, id)
	if err != nil {
		return 0, err
	}
	return e.crawler.Priority.Add(s.URLs, true)
}
