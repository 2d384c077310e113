package admin

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"freshet/cmd/freshet/daemon"
	"freshet/freshness/indexnow"
	"freshet/freshness/track"
	"freshet/internal/alert"
	"freshet/internal/journal"
	"freshet/serve/release"
	"freshet/web/admin/describe"
)

type overviewPage struct {
	daemon.Overview
	Removals    int `json:"removals"`
	Submissions int `json:"submissions"`
	Trackers    int `json:"trackers"`
	// Deliveries are those that wait.
	Deliveries int              `json:"deliveries"`
	Running    []jobReport      `json:"running"`
	Actions    []journal.Action `json:"actions"`
}

// Urgent are the few notices that stand above the page path, unless troubles do. Further are the rest.
func (p overviewPage) Urgent() []string {
	if len(p.Troubles) > 0 {
		return nil
	}
	return pageOf(p.Notices, 1, 3).Items
}

func (p overviewPage) Further() []string { return p.Notices[len(p.Urgent()):] }

func (c *console) overview(x exchange) (any, error) {
	const latestActions = 6
	call := c.caller(x)
	glance, err1 := ask(call, daemon.Glance, daemon.None{})
	orders, err2 := ask(call, daemon.Orders, daemon.None{})
	proposals, err3 := ask(call, daemon.Submissions, daemon.None{})
	trackers, err4 := ask(call, daemon.Trackers, daemon.None{})
	done, err5 := ask(call, daemon.Actions, latestActions)
	p := overviewPage{Overview: glance, Removals: len(orders), Submissions: len(proposals), Trackers: len(trackers), Running: []jobReport{}, Actions: done}
	for _, t := range trackers {
		p.Deliveries += t.Waiting
	}
	for _, j := range c.jobs.running() {
		if j.id != x.param("job") {
			p.Running = append(p.Running, j.report())
		}
	}
	return p, errors.Join(err1, err2, err3, err4, err5)
}

type sourcesPage struct {
	listing[describe.Source]
	Advice []string `json:"advice,omitempty"`
	// Kinds are the choices of the parameter "show".
	Kinds []sourceKind `json:"-"`
}

type sourceKind struct {
	Name, Label string
	Count       int
	has         func(describe.Source) bool
}

func (c *console) sources(x exchange) (any, error) {
	overview, err := ask(c.caller(x), daemon.Sources, daemon.None{})
	all := describe.Sources(overview)
	p := sourcesPage{Advice: overview.Advice, Kinds: []sourceKind{
		{Label: "All", has: func(describe.Source) bool { return true }},
		{Name: "problems", Label: "With problems", has: describe.Source.Troubled},
		{Name: "paused", Label: "Paused", has: func(s describe.Source) bool { return s.Paused != nil }},
		{Name: "unread", Label: "Not read yet", has: func(s describe.Source) bool { return s.Visited == nil }},
		{Name: "trusted", Label: "Trusted", has: func(s describe.Source) bool { return s.Trusted }},
	}}
	var shown []describe.Source
	for i, kind := range p.Kinds {
		matches := slices.DeleteFunc(slices.Clone(all), func(s describe.Source) bool { return !kind.has(s) })
		if p.Kinds[i].Count = len(matches); kind.Name == x.param("show") {
			shown = matches
		}
	}
	p.listing = list(x, shown, func(s describe.Source) string { return s.URL + " " + s.Location + " " + s.Problem })
	return p, err
}

func (c *console) quarantine(x exchange) (any, error) {
	held, err := ask(c.caller(x), daemon.Quarantine, daemon.Scope{Prefix: true})
	return list(x, held, func(p daemon.HeldPage) string { return p.URL + " " + p.Reason }), err
}

type versionsPage struct {
	listing[describe.Version]
	Standby string `json:"standby,omitempty"`
}

func (c *console) versions(x exchange) (any, error) {
	versions, err := ask(c.caller(x), daemon.Versions, daemon.None{})
	var p versionsPage
	var all []describe.Version
	for _, v := range versions {
		if all = append(all, describe.Version{Version: v}); v.Standing == release.Standby {
			p.Standby = v.ID
		}
	}
	p.listing = list(x, all, func(v describe.Version) string {
		return strings.Join(append(v.Gates(), v.ID, string(v.Standing), v.Cause), " ")
	})
	return p, err
}

type versionPage struct {
	describe.Version
	// Changes are those since the version before it on the disk, if both are there.
	Changes *versionChanges `json:"changes"`
}

type versionChanges struct {
	From    string                  `json:"from"`
	Added   listing[string]         `json:"added"`
	Changed listing[string]         `json:"changed"`
	Removed listing[release.Absent] `json:"removed"`
}

func (c *console) version(x exchange) (any, error) {
	call := c.caller(x)
	versions, err := ask(call, daemon.Versions, daemon.None{})
	if err != nil {
		return nil, err
	}
	v, err := release.Find(versions, x.r.PathValue("id"))
	if err != nil {
		return nil, problemf(http.StatusNotFound, "%v", err)
	}
	p := versionPage{Version: describe.Version{Version: v}}
	sound := func(v release.Version) bool { return v.Bytes != nil && v.Standing != release.Unfit }
	before := slices.IndexFunc(versions, func(old release.Version) bool { return old.ID < v.ID && sound(old) && old.Standing != release.Refused })
	if before < 0 || !sound(v) {
		return p, nil
	}
	const most = 20
	if d, err := ask(call, daemon.Compare, [2]string{versions[before].ID, v.ID}); err == nil { // the gates are worth showing without it
		p.Changes = &versionChanges{d.From, pageOf(d.Added, 1, most), pageOf(d.Changed, 1, most), pageOf(d.Removed, 1, most)}
	}
	return p, nil
}

func (c *console) removals(x exchange) (any, error) {
	orders, err := ask(c.caller(x), daemon.Orders, daemon.None{})
	slices.SortStableFunc(orders, func(a, b daemon.Removal) int { return b.At.Compare(a.At) })
	return list(x, orders, func(r daemon.Removal) string {
		return r.URL + " " + string(r.Reason) + " " + r.Note + " " + strings.Join(r.Copies, " ")
	}), err
}

func (c *console) submissions(x exchange) (any, error) {
	proposals, err := ask(c.caller(x), daemon.Submissions, daemon.None{})
	return list(x, proposals, func(p indexnow.Proposal) string { return p.Site }), err
}

type trackersPage struct {
	listing[track.Subscriber]
	// Deliveries are the latest attempts, newest first: to the tracker in the parameter "id", or to all.
	Deliveries []track.Attempt `json:"deliveries"`
}

func (c *console) trackers(x exchange) (any, error) {
	call := c.caller(x)
	subscribers, err1 := ask(call, daemon.Trackers, daemon.None{})
	attempts, err2 := ask(call, daemon.Deliveries, daemon.LogPart{ID: x.param("id"), Limit: perPage})
	slices.Reverse(attempts)
	text := func(s track.Subscriber) string { return s.ID + " " + describe.Tracked(s) + " " + s.Callback }
	return trackersPage{list(x, subscribers, text), attempts}, errors.Join(err1, err2)
}

type alertsPage struct {
	Open     []alert.Trouble        `json:"open"`
	Recent   listing[alert.Trouble] `json:"recent"`
	Channels []alert.Channel        `json:"channels"`
}

func (c *console) alerts(x exchange) (any, error) {
	all, err := ask(c.caller(x), daemon.Alerts, daemon.None{})
	return alertsPage{all.Open, list(x, all.Recent, func(t alert.Trouble) string { return t.Title + " " + t.Detail }), all.Channels}, err
}

func (c *console) activity(x exchange) (any, error) {
	const latest = 1000
	done, err := ask(c.caller(x), daemon.Actions, latest)
	return list(x, done, func(a journal.Action) string {
		return strings.Join([]string{a.Name, a.Subject, string(a.Via), string(a.State)}, " ")
	}), err
}
