package main

import (
	"context"

	"github.com/spf13/cobra"

	"freshet/internal/alert"
	"freshet/internal/textfmt"
	"freshet/web/admin/api"
)

func alertsCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "alerts",
		Short: "List open and recent troubles, or test the webhooks and e-mail that report them",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			alerts, err := readAlerts(cmd.Context(), a)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(alerts)
			}
			printAlerts(alerts.Overview)
			if !alerts.Watching {
				a.say("\nThe daemon is not running, so nothing is being checked or sent.")
			}
			if len(alerts.Channels) == 0 {
				a.say("\nAs things stand, %s.", alert.ErrNoChannel)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print every trouble of the past 30 days as JSON")
	cmd.AddCommand(&cobra.Command{
		Use:   "test",
		Short: "Send a test through each channel, and say what failed",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.do(cmd.Context(), "/alerts/test", nil)
		},
	})
	return cmd
}

// alertList is what `alerts --json` prints.
type alertList struct {
	alert.Overview
	Watching bool `json:"watching"`
}

func readAlerts(ctx context.Context, a *app) (alertList, error) {
	page, err := get[struct {
		alertList
		Recent api.List[alert.Alert] `json:"recent"`
	}](ctx, a, "/alerts", api.WholeList())
	page.alertList.Recent = page.Recent.Items
	return page.alertList, err
}

func printAlerts(o alert.Overview) {
	const moment, maxRecent = "2006-01-02 15:04 MST", 20
	if len(o.Open) == 0 {
		printf("No trouble is open.\n")
	}
	for i, g := range alert.Groups(o.Open) {
		if i > 0 {
			printf("\n")
		}
		for _, t := range g {
			printf("%s, since %s\n  %s\n", t.Title, t.Since.Format(moment), t.Detail)
		}
		printf("%s\nWhat to do: %s\n", g[0].Meaning, g[0].Advice)
	}
	if len(o.Recent) > 0 {
		printf("\nOver:\n")
	}
	for _, t := range o.Recent[:min(len(o.Recent), maxRecent)] {
		printf("  %s  %s, for %s\n", t.Since.Format(moment), t.Title, textfmt.Duration(t.Until.Sub(t.Since)))
	}
	if more := len(o.Recent) - maxRecent; more > 0 {
		printf("  and %d more, which --json lists\n", more)
	}
	if len(o.Channels) > 0 {
		printf("\nChannels:\n")
	}
	for _, c := range o.Channels {
		state := "nothing waits"
		if c.Waiting > 0 {
			state = textfmt.Count(c.Waiting, "trouble") + " to tell of"
		}
		if c.Problem != "" {
			state += "; the last attempt failed: " + c.Problem
		} else if !c.Tried {
			state += "; not tried yet, which `freshet alerts test` does"
		}
		printf("  %s: %s\n", c.Name, state)
	}
}
