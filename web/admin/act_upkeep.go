package admin

import (
	"freshet/cmd/freshet/daemon"
	"freshet/web/admin/describe"
)

var upkeepActions = []action{
	{
		Path: "/admin/compact", Tab: home, Title: "Compact the store", Button: "Compact",
		About: "Gives the store’s free pages back to the disk, while everything goes on. Freshet does this by itself when it pays.",
		Prepare: func(*form) task {
			return doing("Compact the store", daemon.Compact, daemon.None{}, func(c daemon.Compaction) describe.Outcome {
				return describe.Outcome{Lines: []string{c.String()}}
			})
		},
	},
	{
		Path: "/admin/alerts/test", Tab: alertsTab, Title: "Test the alerts", Button: "Send a test",
		About:   "Sends a test through each webhook and by e-mail, by the settings as they are on the disk.",
		Prepare: func(*form) task { return task{Title: "Test the alerts", Run: testAlerts} },
	},
}

func testAlerts(c caller) (outcome, error) {
	trial, err := ask(c, daemon.TestAlerts, daemon.None{})
	return outcome{Outcome: describe.Trial(trial), Result: trial}, err
}
