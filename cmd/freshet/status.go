package main

import (
	"time"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/internal/words"
	"freshet/web"
)

func statusCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what is live, what is going on and what needs you",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := ask(cmd.Context(), a, daemon.Status, daemon.None{})
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(status)
			}
			printStatus(status)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print what /status.json serves")
	return cmd
}

func printStatus(s web.Status) {
	row := func(name, value string) { printf("%-10s %s\n", name, value) }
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
		row("Daemon", "not running")
	} else {
		row("Daemon", "running since "+at(s.Started)+", "+words.Count(*s.QueriesSinceStart, "query")+" since then")
	}
	if s.Version == nil {
		row("Live", "no version yet")
	} else {
		row("Live", *s.Version+", built "+at(s.Built))
	}
	if s.Standby != nil {
		row("Standby", *s.Standby)
	}
	printf("%-10s %d searchable, %d stored, %d quarantined, from %s\n",
		"Pages", s.Pages, s.StoredPages, s.Quarantined, words.Count(s.Sources, "source"))
	if s.Halted {
		row("Crawl", "halted")
	} else {
		row("Crawl", activity(s.Crawling, s.NextCrawl))
	}
	row("Build", activity(s.Building, s.NextBuild))
	for _, notice := range s.Notices {
		printf("\n! %s\n", notice)
	}
}
