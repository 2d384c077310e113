package main

import (
	"time"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/daemon"
	"freshet/internal/weburl"
	"freshet/web/admin/describe"
)

func quarantineCommand(a *app) *cobra.Command {
	var scope daemon.Scope
	var accept, asJSON bool
	cmd := &cobra.Command{
		Use:   "quarantine [URL] [--prefix] [--accept]",
		Short: "List the pages that are held back, or overrule that",
		Long: "Lists the pages that fail the page checks or are in a grace period, each with its reason.\n" +
			"With --accept, the next build takes the page as the site serves it now.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			switch {
			case len(args) == 1:
				if scope.URL, err = weburl.Complete(args[0]); err != nil {
					return usageError{err}
				}
			case accept:
				return usagef("give the URL to accept, with --prefix for all under it")
			default:
				scope.Prefix = true
			}
			if accept {
				pages, err := ask(cmd.Context(), a, daemon.Accept, scope)
				if err == nil {
					a.tell(describe.Accepted(pages))
				}
				return err
			}
			held, err := ask(cmd.Context(), a, daemon.Quarantine, scope)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(held)
			}
			printHeld(a, held)
			return nil
		},
	}
	cmd.Flags().BoolVar(&scope.Prefix, "prefix", false, "every page under URL")
	cmd.Flags().BoolVar(&accept, "accept", false, "overrule the quarantine and the grace period")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	return cmd
}

func printHeld(a *app, held []daemon.HeldPage) {
	if len(held) == 0 {
		a.say("No page is held back.")
	}
	for _, p := range held {
		printf("%s\n    %s\n", p.URL, p.Reason)
		if p.KeptUntil != nil {
			printf("    its last good copy stands in until %s\n", p.KeptUntil.Format(time.RFC3339))
		}
	}
}
