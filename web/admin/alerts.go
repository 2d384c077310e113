package admin

import (
	"context"

	"freshet/internal/alert"
)

const alertsTab = "/admin/alerts"

func (s *Server) alertsTopic() topic {
	return topic{
		pages: []adminPage{{Path: alertsTab, Title: "Alerts", Template: "alerts", Load: s.alerts}},
		actions: []action{{
			Path: "/admin/alerts/test", Name: "test alerts", Tab: alertsTab, Title: "Test the alerts", Button: "Send a test",
			About:   "Sends a test through each webhook and by e-mail, by the settings as they are on the disk.",
			Prepare: func(*form) task { return task{Run: s.testAlerts} },
		}},
	}
}

type alertsPage struct {
	Open     []alert.Alert        `json:"open"`
	Recent   listing[alert.Alert] `json:"recent"`
	Channels []alert.Channel      `json:"channels"`
	// Watching is false with no daemon, when the alerts are those of its last run.
	Watching bool `json:"watching"`
}

func (s *Server) alerts(x exchange) (any, error) {
	all := s.Alerts.Overview()
	recent := list(x, all.Recent, func(t alert.Alert) string { return t.Title + " " + t.Detail })
	return alertsPage{all.Open, recent, all.Channels, s.Running()}, nil
}

func (s *Server) testAlerts(ctx context.Context, _ func(string)) (outcome, error) {
	result, err := s.Alerts.Test(ctx, s.Running())
	o := outcome{Result: result}
	for _, c := range result.Channels {
		if c.Problem == "" {
			o.Lines = append(o.Lines, c.Name+": sent")
		} else {
			o.Lines = append(o.Lines, c.Name+": FAILED: "+c.Problem)
		}
	}
	return o.noteIf(result.NeedsRestart, "The daemon still has the settings that it started with; restart it to use these."), err
}
