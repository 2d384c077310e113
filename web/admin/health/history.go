package health

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"freshet/internal/journal"
	"freshet/transparency"
)

// history keeps the latest journal lines about releases and watchers, so that no check has to read the journal. Lines may come in any order.
type history struct {
	mu     sync.Mutex
	latest releaseLines
	places map[string]watcher
}

// releaseLines holds the latest line of each sort, or a zero one.
type releaseLines struct {
	// build is the latest build of any outcome, released the latest that went live, and switched the latest release or rollback.
	build, refused, released, switched journal.Release
	failover, unfit                    journal.Release
}

// watcher is an outside checker of the service.
type watcher struct {
	place string
	// token is when its token was issued, or revoked.
	token   time.Time
	revoked bool
	last    time.Time
	every   time.Duration
}

// load reads what happened before this process began.
func (h *history) load(dir string, reporter *transparency.Reporter) error {
	// The file of tokens outlives the journal's lines, which may have been pruned.
	watchers, err := reporter.Watchers()
	for _, w := range watchers {
		h.observe(journal.Watcher{At: w.Issued, Place: w.Place})
	}
	return errors.Join(err, replay[journal.Release](h, dir, time.Time{}), replay[journal.OutsideCheck](h, dir, time.Now().AddDate(0, -1, 0)))
}

// replay passes over damaged lines, which are the doctor's to report.
func replay[E journal.Event](h *history, dir string, from time.Time) error {
	for line, err := range journal.Read[E](dir, from, time.Now().Add(time.Hour)) {
		if err == nil {
			h.observe(line)
		} else if _, damaged := errors.AsType[*journal.DamageError](err); !damaged {
			return err
		}
	}
	return nil
}

func (h *history) observe(event journal.Event) {
	switch e := event.(type) {
	case journal.Release:
		h.observeRelease(e)
	case journal.Watcher:
		h.update(e.Place, func(c *watcher) {
			if e.At.After(c.token) {
				c.place, c.token, c.revoked = e.Place, e.At, e.Revoked
			}
		})
	case journal.OutsideCheck:
		h.update(e.Place, func(c *watcher) {
			if !e.Imported && e.At.After(c.last) {
				c.last, c.every = e.At, e.Every
			}
		})
	}
}

func (h *history) observeRelease(e journal.Release) {
	h.mu.Lock()
	defer h.mu.Unlock()
	l := &h.latest
	for _, line := range map[journal.ReleaseKind][]*journal.Release{
		journal.Released:    {&l.build, &l.released, &l.switched},
		journal.Forced:      {&l.build, &l.released, &l.switched},
		journal.Refused:     {&l.build, &l.refused},
		journal.BuildFailed: {&l.build},
		journal.RolledBack:  {&l.switched},
		journal.Failover:    {&l.failover},
		journal.Unfit:       {&l.unfit},
	}[e.Kind] {
		if !e.At.Before(line.At) {
			*line = e
		}
	}
}

func (h *history) update(place string, change func(*watcher)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.places == nil {
		h.places = map[string]watcher{}
	}
	c := h.places[strings.ToLower(place)]
	change(&c)
	h.places[strings.ToLower(place)] = c
}

func (h *history) releases() releaseLines {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.latest
}

// watchers returns the watchers that hold a token.
func (h *history) watchers() []watcher {
	h.mu.Lock()
	defer h.mu.Unlock()
	all := slices.SortedFunc(maps.Values(h.places), func(a, b watcher) int { return cmp.Compare(a.place, b.place) })
	return slices.DeleteFunc(all, func(c watcher) bool { return c.revoked || c.token.IsZero() })
}
