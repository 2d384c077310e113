package main

import (
	"github.com/spf13/cobra"

	"freshet/crawl"
	"freshet/internal/textfmt"
)

func auditCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "audit",
		Short: "Check the latest run against robots.txt and the pauses",
		Long: "Checks the latest run, and any request since, from the journal. A violation halts all fetching\n" +
			"until `freshet resume`; searching goes on.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			job, err := post[crawl.Report](cmd.Context(), a, "/audit", nil)
			report := job.Result
			if err == nil || report.Requests > 0 {
				printf("%s checked, %s\n", textfmt.Count(report.Requests, "request"), textfmt.Count(len(report.Violations), "violation"))
			}
			if n := report.Unreported; n > 0 {
				printf("no data on what came of %s: a worker did not report in time\n", textfmt.Count(n, "request"))
			}
			if n := report.RobotsOverruled; n > 0 {
				printf("%s overruled robots.txt, on your own servers\n", textfmt.Count(n, "request"))
			}
			if n := report.NoIndexOverruled; n > 0 {
				printf("%s overruled any noindex, on your own servers\n", textfmt.Count(n, "request"))
			}
			for _, violation := range report.Violations {
				printf("%s: %s\n", violation.Kind, violation)
			}
			for _, damage := range report.Damage {
				a.say("! %s", damage)
			}
			return err
		},
	}
}
