package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"freshet/freshness/track"
	"freshet/internal/rights"
	"freshet/internal/weburl"
	"freshet/web/admin/describe"
)

const trackersTab = "/admin/trackers"

func queryFields(more ...field) []field {
	return append([]field{
		{Name: "query", Label: "Query", Example: "otter site:example.org", Control: textBox},
		{Name: "all", Label: "Every new page, in place of a query", Control: checkBox},
		groupsField("The pages of these groups are sent too, or with `*` those for all who are signed in. Without any, only public pages are."),
	}, more...)
}

func (s *Server) trackersTopic() topic {
	return topic{
		pages: []adminPage{{Path: trackersTab, Title: "Trackers", Template: "trackers", Load: s.trackers}},
		actions: []action{
			{
				Path: "/admin/trackers/add", Name: "add webhook", Tab: trackersTab, Title: "Add a webhook", Button: "Add",
				About: "Each new page that matches is sent to the webhook as signed JSON.",
				Fields: queryFields(
					field{Name: "webhook", Label: "The address to POST to", Example: "https://example.org/hook", Control: textBox, Required: true},
					field{Name: "secret", Label: "The key to sign with", Control: secretBox,
						Hint: "The console never shows a key. Without one, a key is made, and `freshet track add` with the same query and address prints it."},
				),
				Prepare: s.addWebhook,
			},
			{
				Path: "/admin/trackers/preview", Tab: trackersTab, Title: "Preview a tracker", Button: "Preview",
				About:  "Shows the latest past pages that a tracker would have sent, and sends nothing.",
				Fields: queryFields(), Prepare: s.previewTracker,
			},
			{
				Path: "/admin/trackers/remove", Name: "remove tracker", Tab: trackersTab, Title: "Remove a tracker", Button: "Remove it",
				Fields:  []field{{Name: "id", Label: "Its id", Control: textBox, Required: true}},
				Prepare: s.removeTracker,
			},
		},
	}
}

type trackersPage struct {
	listing[track.Subscriber]
	// Deliveries are the latest attempts, newest first: to the tracker in the parameter "id", or to all.
	Deliveries []track.Attempt `json:"deliveries"`
}

func (s *Server) trackers(x exchange) (any, error) {
	subscribers, err := s.Hub.Subscribers()
	if err != nil {
		return nil, err
	}
	attempts, err := s.Hub.Log(strings.ToLower(x.param("id")), x.number("deliveries", perPage))
	slices.Reverse(attempts)
	text := func(s track.Subscriber) string { return s.ID + " " + describe.Tracked(s) + " " + s.Callback }
	return trackersPage{list(x, subscribers, text), attempts}, err
}

func (s *Server) addWebhook(f *form) task {
	f.allInPlaceOf("query")
	hook := track.Webhook{Query: f.text("query"), URL: f.text("webhook"), Secret: f.text("secret"), Groups: f.groups()}
	if !strings.Contains(hook.URL, "://") {
		hook.URL = f.address(hook.URL)
	}
	t := task{Run: func(ctx context.Context, _ func(string)) (outcome, error) {
		added, err := s.Hub.AddWebhook(ctx, hook)
		if err != nil {
			return outcome{}, err
		}
		o := did(map[string]string{"id": added.ID}, "Added %s", added.ID)
		if added.Known {
			o.Lines = []string{"Already tracking as " + added.ID}
		}
		if f.local { // only a command is shown the secret
			o.Result = added
		}
		o.Notes = []string{"The daemon sends pages that become searchable from now on. `freshet track preview` shows past ones."}
		return o, nil
	}}
	if url := validAddress(hook.URL); url != "" {
		t.Subject = weburl.Origin(url) // the path is often a secret, and the tracked query is never journalled
	}
	return t
}

func (s *Server) previewTracker(f *form) task {
	f.allInPlaceOf("query")
	query, visitor := f.text("query"), track.WebhookVisitor(f.groups())
	return task{Run: func(ctx context.Context, _ func(string)) (outcome, error) {
		body, err := s.Hub.Preview(rights.As(ctx, visitor), query)
		if err != nil {
			return outcome{}, err
		}
		o := outcome{Result: body}
		for _, p := range body.Pages {
			o.Lines = append(o.Lines, cmp.Or(p.Title, "(no title)")+" · "+p.URL)
		}
		return o.noteIf(len(o.Lines) == 0, "No page matches so far."), nil
	}}
}

func (s *Server) removeTracker(f *form) task {
	id := strings.ToLower(f.text("id"))
	return task{
		Subject: id,
		Confirm: ask("Remove the tracker "+id+"?", "The deliveries that wait for it are dropped too."),
		Run: func(ctx context.Context, _ func(string)) (outcome, error) {
			if err := s.Hub.Remove(ctx, id); err != nil {
				return outcome{}, err
			}
			return did(struct{}{}, "Removed %s", id), nil
		},
	}
}
