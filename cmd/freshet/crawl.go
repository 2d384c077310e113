package main

import (
	"time"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/daemon"
	"freshet/web/admin/describe"
)

func crawlCommand(a *app) *cobra.Command {
	var order daemon.CrawlOrder
	cmd := &cobra.Command{
		Use:   "crawl [--all] [--for DURATION]",
		Short: "Fetch whatever is due now, then audit the requests",
		Long: "Makes one run. It ends when nothing is due, or when its time is up; the next run goes on from there.\n" +
			"It does not sit out a long pause, but says who is paused until when.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if order.For <= 0 {
				return usagef("--for is %s; give a length of time such as 30s or 2h", order.For)
			}
			summary, err := ask(cmd.Context(), a, daemon.Crawl, order)
			a.tell(describe.Crawled(summary, err))
			return err
		},
	}
	cmd.Flags().BoolVar(&order.All, "all", false, "make every known URL, feed and robots.txt due; no pause is shortened")
	cmd.Flags().DurationVar(&order.For, "for", 10*time.Minute, "stop after this long")
	return cmd
}
