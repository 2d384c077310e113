package main

import (
	"maps"
	"net/url"
	"time"

	"freshet/serve/removal"
	"freshet/web/admin/api"

	"github.com/spf13/cobra"
)

func quarantineCommand(a *app) *cobra.Command {
	var accept, asJSON bool
	cmd := &cobra.Command{
		Use:   "quarantine [URL] [--prefix] [--accept]",
		Short: "List the pages that are held back, or accept them",
		Long: "Lists the pages that fail the page checks or are in a grace period, each with its reason.\n" +
			"With --accept, the next build takes the page as the site serves it now.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			fields := url.Values{}
			if len(args) == 1 {
				if fields, err = urlFields(cmd, args[0], "prefix"); err != nil {
					return err
				}
			} else if accept {
				return usagef("give the URL to accept, with --prefix for all under it")
			}
			if accept {
				return a.do(cmd.Context(), "/quarantine/accept", fields)
			}
			maps.Copy(fields, api.WholeList())
			held, err := get[api.List[removal.HeldPage]](cmd.Context(), a, "/quarantine", fields)
			return present(held.Items, err, asJSON, func() { printHeld(a, held.Items) })
		},
	}
	cmd.Flags().Bool("prefix", false, "every page under URL")
	cmd.Flags().BoolVar(&accept, "accept", false, "accept the pages as they are now, and end any grace period")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	return cmd
}

func printHeld(a *app, held []removal.HeldPage) {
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
