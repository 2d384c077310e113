package admin

import (
	"cmp"
	"strings"

	"freshet/cmd/freshet/daemon"
	"freshet/freshness/track"
	"freshet/web/admin/describe"
)

var queryFields = []field{
	{Name: "query", Label: "Query", Example: "otter site:example.org", Control: textBox},
	{Name: "all", Label: "Every new page, in place of a query", Control: checkBox},
}

// pushActions deal with those who send us news, and those whom we send it.
var pushActions = []action{
	{
		Path: "/admin/submissions/approve", Tab: submissionsTab, Title: "Approve a site", Button: "Approve",
		About:  "Checks the site’s IndexNow key, and adds it as a source.",
		Fields: []field{{Name: "site", Label: "Site", Control: textBox, Required: true}},
		Prepare: func(f *form) task {
			site := f.site()
			return doing("Approve "+site, daemon.Approve, site, func(daemon.None) describe.Outcome { return describe.Approved(site) })
		},
	},
	{
		Path: "/admin/submissions/reject", Tab: submissionsTab, Title: "Reject submissions", Button: "Reject",
		Fields: []field{{Name: "site", Label: "Site", Control: textBox}, {Name: "all", Label: "Every site that is waiting", Control: checkBox}},
		Prepare: func(f *form) task {
			sites := daemon.Scope{Prefix: f.allInPlaceOf("site")}
			if f.text("site") != "" {
				sites.URL = f.site()
			}
			t := doing("Reject submissions", daemon.Reject, sites, describe.Rejected)
			t.Question, t.Warning = "Reject "+cmp.Or(sites.URL, "every site that is waiting")+"?", "What it submitted is forgotten. It may ask again."
			return t
		},
	},
	{
		Path: "/admin/trackers/add", Tab: trackersTab, Title: "Add a webhook", Button: "Add",
		About: "Each new page that matches is sent to the webhook as signed JSON.",
		Fields: append(queryFields[:2:2],
			field{Name: "webhook", Label: "The address to POST to", Example: "https://example.org/hook", Control: textBox, Required: true},
			field{Name: "secret", Label: "The key to sign with", Control: secretBox,
				Hint: "The console never shows a key. Without one, a key is made, and `freshet track add` with the same query and address prints it."},
		),
		Prepare: addWebhook,
	},
	{
		Path: "/admin/trackers/preview", Tab: trackersTab, Title: "Preview a tracker", Button: "Preview", Fields: queryFields,
		About: "Shows the latest past pages that a tracker would have sent, and sends nothing.",
		Prepare: func(f *form) task {
			f.allInPlaceOf("query")
			return doing("Preview a tracker", daemon.PreviewTracker, f.text("query"), func(notice track.Notice) (told describe.Outcome) {
				for _, p := range notice.Pages {
					told.Lines = append(told.Lines, cmp.Or(p.Title, "(no title)")+" · "+p.URL)
				}
				if len(told.Lines) == 0 {
					told.Notes = []string{"No page matches so far."}
				}
				return told
			})
		},
	},
	{
		Path: "/admin/trackers/remove", Tab: trackersTab, Title: "Remove a tracker", Button: "Remove it",
		Fields: []field{{Name: "id", Label: "Its id", Control: textBox, Required: true}},
		Prepare: func(f *form) task {
			id := strings.ToLower(f.text("id"))
			t := doing("Remove a tracker", daemon.RemoveTracker, id, func(daemon.None) describe.Outcome { return describe.Untracked(id) })
			t.Question, t.Warning = "Remove the tracker "+id+"?", "The deliveries that wait for it are dropped too."
			return t
		},
	},
}

func (f *form) site() string { return strings.TrimSuffix(f.address(f.text("site")), "/") + "/" }

// allInPlaceOf keeps a field that was forgotten from meaning everything.
func (f *form) allInPlaceOf(name string) bool {
	all := f.checked("all")
	if all == (f.text(name) != "") {
		f.faultIn(name, "give either this or `all`")
	}
	return all
}

func addWebhook(f *form) task {
	f.allInPlaceOf("query")
	hook := track.Webhook{Query: f.text("query"), URL: f.text("webhook"), Secret: f.text("secret")}
	if !strings.Contains(hook.URL, "://") {
		hook.URL = f.address(hook.URL)
	}
	return task{Title: "Add a webhook", Run: func(c caller) (outcome, error) {
		added, err := ask(c, daemon.AddWebhook, hook)
		if err != nil {
			return outcome{}, err
		}
		return outcome{Outcome: describe.Tracking(added), Result: map[string]string{"id": added.ID}}, nil // and not the secret
	}}
}
