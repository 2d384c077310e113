package release

import (
	"context"
	"errors"
	"time"

	"freshet/index"
	"freshet/internal/i18n"
	"freshet/internal/rights"
)

// failoverNotice is how long a failover stays on the status page: long enough for an operator who slept through it.
const failoverNotice = 24 * time.Hour

// State is what is being served, and what the operator should know about it.
type State struct {
	// Live is the version that answers and Standby the one behind it; "" is none.
	Live, Standby string
	// Built and Change are the live version's.
	Built  time.Time
	Change uint64
	// Pages is how many pages a search can find now.
	Pages          int
	Held, Building bool
	// Outdated says that nothing is live until the index of an earlier Freshet has been rebuilt.
	Outdated bool
	// Notices may be shown to anyone.
	Notices []i18n.Message
}

// State describes the present. It verifies no files.
func (r *Releaser) State() State {
	p := r.current()
	s := State{Held: p.Held, Building: r.building.Load(), Outdated: r.outdated()}
	s.Live, s.Standby = r.roles()
	stalled, outage := r.server.Outage()
	switch bridged := s.Standby != "" && s.Standby == r.server.Answering(); {
	case bridged:
		why := i18n.New("notice.starting", "version", s.Live)
		if outage != nil {
			why = i18n.New("notice.cluster_down", "version", s.Live)
		}
		s.Notices = append(s.Notices, i18n.New("notice.standby", "cause", why))
		s.Live, s.Standby, outage = s.Standby, "", nil
	case outage != nil:
		s.Notices = append(s.Notices, i18n.New("notice.outage"))
	case stalled:
		s.Notices = append(s.Notices, i18n.New("notice.stalled"))
	}
	if s.Live != "" {
		m, _ := index.ReadManifest(r.folder.path(s.Live))
		s.Built, s.Change, s.Pages = m.Built, m.Change, r.pages(m, outage != nil)
	}
	s.Notices = append(s.Notices, r.notices(p)...)
	return s
}

// roles returns the versions that act as live and standby, skipping those known to be unfit.
func (r *Releaser) roles() (live, standby string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	live, standby = r.active.Live, r.active.Standby
	if r.unfit[standby] != nil {
		standby = ""
	}
	if r.unfit[live] != nil {
		return standby, ""
	}
	return live, standby
}

// Serving returns the versions that replicas are to have as live and standby, and whether any has been released.
func (r *Releaser) Serving() (live, standby string, released bool) {
	released = r.current().Live != ""
	live, standby = r.roles()
	return live, standby, released
}

// Holds returns the revision of the page at url, if a search can find it now.
func (r *Releaser) Holds(ctx context.Context, url string) (revision uint64, ok bool, err error) {
	if r.serving.Load() {
		if revision, ok, err = r.server.Holds(ctx, url); errors.Is(err, index.ErrNoVersion) {
			err = nil
		}
	} else if live, _ := r.roles(); live != "" {
		p, shown := r.visiblePages(live).Find(url)
		return p.Revision, shown, nil
	} else if r.outdated() {
		err = index.ErrOutdated
	}
	return revision, ok, err
}

// pageCount is how many pages a version had when it was last asked.
type pageCount struct {
	version string
	pages   int
}

// pages counts what a search can find in the live version. If its process cannot say, it reads the page list.
// For a version on a cluster it repeats the last count instead, since the list may be large and an outage long.
func (r *Releaser) pages(live index.Manifest, outage bool) int {
	r.mu.Lock()
	c := r.lastCount
	r.mu.Unlock()
	var summary index.Summary
	err := index.ErrNoVersion
	if !outage && r.server.Answering() != "" {
		ctx, cancel := context.WithTimeout(rights.AsOperator(r.ctx), time.Second)
		defer cancel()
		summary, err = r.server.Summary(ctx, 0)
	}
	if err == nil {
		c = pageCount{live.ID, summary.Pages}
	} else if c.version != live.ID || !live.OnCluster() || !r.serving.Load() {
		c = pageCount{live.ID, r.visiblePages(live.ID).Pages()}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastCount = c
	return c.pages
}

func (r *Releaser) notices(p activeVersions) (notices []i18n.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p.Held {
		notices = append(notices, i18n.New("notice.held"))
	}
	if !p.FailureNotice.IsZero() {
		notices = append(notices, p.FailureNotice)
	}
	for _, id := range p.versions() {
		switch cause := r.unfit[id]; {
		case errors.Is(cause, index.ErrOutdated):
			if id == p.Live {
				notices = append(notices, r.upgradeNotice())
			}
		case cause != nil:
			notices = append(notices, i18n.New("notice.unfit", "version", id, "cause", i18n.FromError(cause)))
		}
	}
	if f := r.failover; time.Since(f.At) < failoverNotice {
		notices = append(notices, i18n.New("notice.failover", "version", f.Version, "time", f.At.Format(time.RFC3339)))
	}
	return notices
}

func (r *Releaser) upgradeNotice() i18n.Message {
	if r.serving.Load() {
		return i18n.New("notice.rebuilding")
	}
	return i18n.New("notice.upgraded")
}
