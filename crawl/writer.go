package crawl

import (
	"errors"
	"sync"

	"freshet/crawl/frontier"
	"freshet/internal/notify"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// writer commits together whatever was submitted during the last commit, so that many pages share one flush of the disk.
type writer struct {
	mu       sync.Mutex
	queue    []job
	draining bool
	// stirred are the origins with new work, of which stirs gives notice.
	stirred map[string]bool
	stirs   notify.Signal

	// touched is stirred for the open transaction.
	touched []string
}

type job struct {
	write func(*store.Tx) error
	done  chan error
}

// write returns once a change is on the disk. An error undoes other callers' changes too, so it is for faults of the store.
func (c *Crawler) write(change func(*store.Tx) error) error {
	w, j := &c.writer, job{change, make(chan error, 1)}
	w.mu.Lock()
	w.queue = append(w.queue, j)
	if !w.draining {
		w.draining = true
		go c.drain()
	}
	w.mu.Unlock()
	return <-j.done
}

func (c *Crawler) drain() {
	w := &c.writer
	for {
		w.mu.Lock()
		batch := w.queue
		w.queue, w.draining = nil, len(batch) > 0
		w.mu.Unlock()
		if len(batch) == 0 {
			return
		}
		err := c.commit(batch)
		for _, j := range batch {
			if errors.Is(err, store.ErrDamaged) && len(batch) > 1 { // only the one that meets the record is to fail
				j.done <- c.commit([]job{j})
			} else {
				j.done <- err
			}
		}
	}
}

func (c *Crawler) commit(batch []job) error {
	err := c.store.Update(func(tx *store.Tx) error {
		for _, j := range batch {
			if err := j.write(tx); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		err = errors.Join(err, c.store.View(c.sources.load))
	}
	c.attendant.committed()
	c.writer.stir(c.writer.touched...)
	c.writer.touched = c.writer.touched[:0]
	return err
}

// put writes an entry, inside write, and tells a run in progress if it is due.
func (c *Crawler) put(tx *store.Tx, e frontier.Entry) error {
	if e.DueNow() {
		c.writer.touched = append(c.writer.touched, weburl.Origin(e.URL))
	}
	return frontier.Put(tx, e)
}

// amend changes the entry of a URL, if there is one.
func (c *Crawler) amend(tx *store.Tx, url string, change func(*frontier.Entry)) error {
	e, known, err := frontier.Get(tx, url)
	if !known {
		return err
	}
	change(&e)
	return c.put(tx, e)
}

func (w *writer) stir(origins ...string) {
	if len(origins) == 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stirred == nil {
		w.stirred = map[string]bool{}
	}
	for _, origin := range origins {
		w.stirred[origin] = true
	}
	w.stirs.Notify()
}

func (w *writer) takeStirred() map[string]bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	stirred := w.stirred
	w.stirred = nil
	return stirred
}
