package admin

import (
	"cmp"
	"net/http"
)

const (
	sourcesTab     = "/admin/sources"
	quarantineTab  = "/admin/quarantine"
	versionsTab    = "/admin/versions"
	removalsTab    = "/admin/removals"
	submissionsTab = "/admin/submissions"
	trackersTab    = "/admin/trackers"
	alertsTab      = "/admin/alerts"
	activityTab    = "/admin/activity"
)

// A section is a page that shows what Load returns, and a script gets that as JSON.
type section struct {
	Path, Title, Template string
	// Under is the tab of a page that has none of its own.
	Under string
	// Live is for the pages that are cheap to make again and again.
	Live bool
	Load func(*console, exchange) (any, error)
}

var sections = []section{
	{Path: home, Title: "Overview", Template: "overview", Live: true, Load: (*console).overview},
	{Path: sourcesTab, Title: "Sources", Template: "sources", Load: (*console).sources},
	{Path: quarantineTab, Title: "Quarantine", Template: "quarantine", Load: (*console).quarantine},
	{Path: versionsTab, Title: "Versions", Template: "versions", Load: (*console).versions},
	{Path: versionsTab + "/{id}", Title: "Version", Template: "version", Under: versionsTab, Load: (*console).version},
	{Path: removalsTab, Title: "Removals", Template: "removals", Load: (*console).removals},
	{Path: submissionsTab, Title: "Submissions", Template: "submissions", Load: (*console).submissions},
	{Path: trackersTab, Title: "Trackers", Template: "trackers", Load: (*console).trackers},
	{Path: alertsTab, Title: "Alerts", Template: "alerts", Load: (*console).alerts},
	{Path: activityTab, Title: "Activity", Template: "activity", Load: (*console).activity},
}

func (c *console) showPage(x exchange, p section) error {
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
