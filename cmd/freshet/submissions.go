package main

import (
	"strings"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/daemon"
	"freshet/internal/textfmt"
	"freshet/internal/weburl"
	"freshet/web/admin/describe"
)

func submissionsCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "submissions",
		Short: "List, approve or reject the sites that have asked to be crawled",
		Long:  "With open = true under [indexnow], a site that is not crawled can submit itself.\nNothing is fetched from it until you approve.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			proposals, err := ask(cmd.Context(), a, daemon.Submissions, daemon.None{})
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

func submittedSite(typed string) (string, error) {
	site, err := weburl.Complete(typed)
	if err != nil {
		return "", usageError{err}
	}
	return strings.TrimSuffix(site, "/") + "/", nil
}

func approveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "approve SITE",
		Short: "Check a site's key, and add it as a source",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			site, err := submittedSite(args[0])
			if err != nil {
				return err
			}
			if _, err = ask(cmd.Context(), a, daemon.Approve, site); err == nil {
				a.tell(describe.Approved(site))
			}
			return err
		},
	}
}

func rejectCommand(a *app) *cobra.Command {
	var sites daemon.Scope
	cmd := &cobra.Command{
		Use:   "reject SITE | --all",
		Short: "Forget a site's submission",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if sites.Prefix == (len(args) == 1) {
				return usagef("give either a site or --all")
			}
			if !sites.Prefix {
				if sites.URL, err = submittedSite(args[0]); err != nil {
					return err
				}
			}
			rejected, err := ask(cmd.Context(), a, daemon.Reject, sites)
			if err == nil {
				a.tell(describe.Rejected(rejected))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&sites.Prefix, "all", false, "every site that is waiting")
	return cmd
}
