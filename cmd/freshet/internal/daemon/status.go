package daemon

import (
	"context"
	"slices"
	"sync"
	"time"

	"freshet/internal/store"
	"freshet/web"
)

// Status tells how the installation stands.
var Status = operation("status", func(d *Daemon, _ context.Context, _ None, _ Progress) (web.Status, error) {
	census, err := d.store.Census()
	if err != nil {
		return web.Status{}, err
	}
	return d.status(census)
})

func (d *Daemon) status(census store.Census) (web.Status, error) {
	versions := d.releaser.State()
	s := web.Status{
		Version: orNil(versions.Live), Standby: orNil(versions.Standby), Built: d.localTime(versions.Built),
		Pages: versions.Pages, StoredPages: census.Pages, Quarantined: census.Quarantined,
		ReleasesHeld: versions.Held, Building: versions.Building, Notices: []string{},
	}
	s.Notices = append(s.Notices, slices.Concat(versions.Notices, d.graceNotices(census))...)
	return s, nil
}

func orNil(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// localTime gives t in the configured zone, or nil if it is not known.
func (d *Daemon) localTime(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.In(d.config.Timezone.Location))
}

// censusCache keeps visitors of /status from making the daemon count its pages more than a twentieth of the time.
type censusCache struct {
	mu      sync.Mutex
	census  store.Census
	expires time.Time
}

func (c *censusCache) get(s *store.Store) (store.Census, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if start := time.Now(); start.After(c.expires) {
		census, err := s.Census()
		if err != nil {
			return store.Census{}, err
		}
		c.census, c.expires = census, time.Now().Add(20*time.Since(start))
	}
	return c.census, nil
}
