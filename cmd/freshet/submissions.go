package main

import (
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"freshet/freshness/indexnow"
	"freshet/internal/textfmt"
)

func submissionsCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "submissions",
		Short: "List, approve or reject the sites that have asked to be crawled",
		Long:  "With open = true under [indexnow], a site that is not crawled can submit itself.\nNothing is fetched from it until you approve.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			proposals, err := getList[indexnow.Proposal](cmd.Context(), a, "/submissions")
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(proposals)
			case len(proposals) == 0:
				a.say("No site is waiting for approval.")
			}
			for _, p := range proposals {
				printf("%s  %s since %s, such as %s\n", p.Site, textfmt.Count(len(p.URLs), "URL"), p.At.Format("2006-01-02"), p.URLs[0])
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(approveCommand(a), rejectCommand(a))
	return cmd
}

func approveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "approve SITE",
		Short: "Check a site's key, and add it as a source",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.do(cmd.Context(), "/submissions/approve", url.Values{"site": args})
		},
	}
}

func rejectCommand(a *app) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "reject SITE | --all",
		Short: "Forget a site's submission",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if all == (len(args) == 1) {
				return usagef("give either a site or --all")
			}
			return a.do(cmd.Context(), "/submissions/reject", url.Values{"site": args, "all": {strconv.FormatBool(all)}})
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "every site that is waiting")
	return cmd
}
