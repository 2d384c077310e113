package console

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/cmd/freshet/internal/describe"
	"freshet/cmd/freshet/internal/release"
	"freshet/freshness/indexnow"
	"freshet/freshness/track"
	"freshet/internal/journal"
	"freshet/internal/store"
)

const (
	sourcesTab     = "/admin/sources"
	quarantineTab  = "/admin/quarantine"
	versionsTab    = "/admin/versions"
	removalsTab    = "/admin/removals"
	submissionsTab = "/admin/submissions"
	trackersTab    = "/admin/trackers"
	activityTab    = "/admin/activity"
)

// A page shows what Load returns, and a script gets that as JSON.
type page struct {
	Path, Title, Template string
	// Under is the tab of a page that has none of its own.
	Under string
	// Live is for the pages that are cheap to make again and again.
	Live bool
	Load func(*console, exchange) (any, error)
}

var pages = []page{
	{Path: home, Title: "Overview", Template: "overview", Live: true, Load: (*console).overview},
	{Path: sourcesTab, Title: "Sources", Template: "sources", Load: (*console).sources},
	{Path: quarantineTab, Title: "Quarantine", Template: "quarantine", Load: (*console).quarantine},
	{Path: versionsTab, Title: "Versions", Template: "versions", Load: (*console).versions},
	{Path: versionsTab + "/{id}", Title: "Version", Template: "version", Under: versionsTab, Load: (*console).version},
	{Path: removalsTab, Title: "Removals", Template: "removals", Load: (*console).removals},
	{Path: submissionsTab, Title: "Submissions", Template: "submissions", Load: (*console).submissions},
	{Path: trackersTab, Title: "Trackers", Template: "trackers", Load: (*console).trackers},
	{Path: activityTab, Title: "Activity", Template: "activity", Load: (*console).activity},
}

func (c *console) showPage(x exchange, p page) error {
	v := view{Template: p.Template, Title: p.Title, Tab: cmp.Or(p.Under, p.Path), Live: p.Live}
	// The job is read first, so that a page which says that it has ended also shows what it did.
	if j, err := c.jobs.find(x.param("job")); err == nil {
		v.Job = new(j.report())
	}
	var err error
	if v.Data, err = p.Load(c, x); err != nil {
		return err
	}
	if x.wantsJSON() {
		return x.sendJSON(http.StatusOK, v.Data)
	}
	return c.render(x, http.StatusOK, v)
}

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
	slices.SortStableFunc(orders, func(a, b store.Order) int { return b.At.Compare(a.At) })
	return list(x, orders, func(o store.Order) string { return o.URL + " " + string(o.Reason) + " " + o.Note }), err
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

func (c *console) activity(x exchange) (any, error) {
	const latest = 1000
	done, err := ask(c.caller(x), daemon.Actions, latest)
	return list(x, done, func(a journal.Action) string {
		return strings.Join([]string{a.Name, a.Subject, string(a.Via), string(a.State)}, " ")
	}), err
}
