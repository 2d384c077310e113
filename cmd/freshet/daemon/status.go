package daemon

import (
	"context"
	"slices"
	"sync"
	"time"

	"freshet/internal/nullable"
	"freshet/internal/store"
	"freshet/web"
)

// Status tells how the installation stands.
var Status = operation("status", func(d *Daemon, ctx context.Context, _ None, _ Progress) (web.Status, error) {
	census, err := d.store.Census()
	if err != nil {
		return web.Status{}, err
	}
	status, err := d.status(census)
	if trouble := d.clusterTrouble(ctx); trouble != "" { // it names nodes, so it is not for the public page
		status.Notices = append(status.Notices, trouble)
	}
	if trouble := d.proxyTrouble(); trouble != "" {
		status.Notices = append(status.Notices, trouble)
	}
	return status, err
})

// proxyTrouble is known only to a running daemon, and is not for the public page.
func (d *Daemon) proxyTrouble() string {
	if d.service == nil {
		return ""
	}
	return d.service.proxies.Trouble()
}

func (d *Daemon) status(census store.Census) (web.Status, error) {
	crawling, err := d.crawler.State()
	if err != nil {
		return web.Status{}, err
	}
	pushing, err := d.pushNotices()
	if err != nil {
		return web.Status{}, err
	}
	versions := d.releaser.State()
	s := web.Status{
		Version: nullable.IfZero(versions.Live), Standby: nullable.IfZero(versions.Standby), Built: d.localTime(versions.Built),
		Pages: versions.Pages, StoredPages: census.Pages, Quarantined: census.Quarantined, Sources: crawling.Sources,
		Halted: crawling.Halt != "", ReleasesHeld: versions.Held, Crawling: crawling.Running, Building: versions.Building,
		Notices: []string{},
	}
	if s.Halted {
		s.Notices = append(s.Notices, crawling.Halt)
	}
	if up := d.service; up != nil {
		s.Started, s.QueriesSinceStart = d.localTime(up.started), new(up.counters.Searches())
		s.NextCrawl, s.NextBuild = d.localTime(up.crawlTicks.Next()), d.localTime(up.buildTicks.Next())
		if last := up.lastRun.Load(); last != nil && last.failures > 0 {
			s.Notices = append(s.Notices, "The last crawl run stopped: "+last.cause)
		}
	}
	if low := d.diskTrouble(); low != "" {
		s.Notices = append(s.Notices, low)
	}
	s.Notices = append(s.Notices, slices.Concat(versions.Notices, d.graceNotices(census), crawling.Problems, pushing)...)
	return s, nil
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
