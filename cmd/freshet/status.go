package main

import (
	"time"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/terminal"
	"freshet/internal/alert"
	"freshet/internal/i18n"
	"freshet/internal/textfmt"
	"freshet/web"
)

func statusCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what is live, what is going on and what needs you",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := get[web.Status](cmd.Context(), a, "/status", nil)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(status)
			}
			alerts, err := readAlerts(cmd.Context(), a)
			printStatus(status, alerts.Overview)
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print what /status.json serves")
	return cmd
}

func printRow(name, value string) { printf("%-10s %s\n", name, value) }

func printStatus(s web.Status, alerts alert.Overview) {
	at := func(t *time.Time) string { return t.Format("2006-01-02 15:04:05 -0700") }
	activity := func(running bool, next *time.Time) string {
		switch {
		case running:
			return "running now"
		case next != nil:
			return "next at " + at(next)
		}
		return "not scheduled while the daemon is down"
	}

	if s.Started == nil {
		printRow("Daemon", "not running")
	} else {
		printRow("Daemon", "running since "+at(s.Started)+", "+textfmt.Count(*s.QueriesSinceStart, "query")+" since then")
	}
	if s.Upgrading {
		printRow("Live", "none until the index is rebuilt")
	} else if s.Version == nil {
		printRow("Live", "no version yet")
	} else {
		printRow("Live", *s.Version+", built "+at(s.Built))
	}
	if s.Standby != nil {
		printRow("Standby", *s.Standby)
	}
	printf("%-10s %d searchable, %d stored, %d quarantined, from %s\n",
		"Pages", s.Pages, s.StoredPages, s.Quarantined, textfmt.Count(s.Sources, "source"))
	if s.Halted {
		printRow("Crawl", "halted")
	} else {
		printRow("Crawl", activity(s.Crawling, s.NextCrawl))
	}
	printRow("Build", activity(s.Building, s.NextBuild))
	if s.Meaning != nil {
		if printRow("Meaning", s.Meaning.Summary()); s.Meaning.Problem != "" {
			printRow("", terminal.Line(s.Meaning.Problem))
		}
		if s.Meaning.Nearest != "" {
			printRow("", "nearest passages by "+terminal.Line(s.Meaning.Nearest))
		}
	}
	if s.Cluster != nil {
		printCluster(*s.Cluster)
	}
	open := alert.Groups(alerts.Open)
	if len(open) > 0 && s.Started == nil {
		printRow("Troubles", "when the daemon last ran; `freshet alerts` says more")
	} else if len(open) > 0 {
		printRow("Troubles", "`freshet alerts` says what to do")
	}
	for _, g := range open {
		printRow("", g.Title()+", since "+at(&g[0].Since))
	}
	for _, c := range alerts.Channels {
		if c.Problem != "" {
			printRow("Alerts", "the "+c.Name+" fails: "+c.Problem)
		}
	}
	for _, notice := range i18n.Strings(s.Notices) {
		printf("\n! %s\n", notice)
	}
}
