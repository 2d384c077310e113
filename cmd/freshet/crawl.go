package main

import (
	"time"

	"github.com/spf13/cobra"
)

func crawlCommand(a *app) *cobra.Command {
	var limit time.Duration
	cmd := &cobra.Command{
		Use:   "crawl [--all] [--for DURATION]",
		Short: "Fetch whatever is due now, then audit the requests",
		Long: "Makes one run. It ends when nothing is due, or when its time is up; the next run goes on from there.\n" +
			"It does not wait for a long pause to end, but says which hosts are paused and until when.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if limit <= 0 {
				return usagef("--for is %s; give a length of time such as 30s or 2h", limit)
			}
			return a.do(cmd.Context(), "/crawl", flagFields(cmd, "all", "for"))
		},
	}
	cmd.Flags().Bool("all", false, "make every known URL, feed and robots.txt due; no pause is shortened")
	cmd.Flags().DurationVar(&limit, "for", 10*time.Minute, "stop after this long")
	return cmd
}
