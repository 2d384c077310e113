package main

import (
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"freshet/serve/curation"
)

func pinsCommand(a *app) *cobra.Command {
	cmd := pinsListCommand(a)
	cmd.Use, cmd.Short = "pins", "Put chosen pages first for a query"
	cmd.Long = "A pinned page comes first for its query, and is marked as pinned. A change holds at once, with no build.\n" +
		"A pin never shows a page that is removed, or that a search's filters leave out."
	cmd.AddCommand(&cobra.Command{
		Use:     "add QUERY URL",
		Short:   "Pin a page, after those that the query has; quote a query of several words",
		Example: "  freshet pins add 'getting started' https://example.org/docs/tutorial",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.do(cmd.Context(), "/pins/add", url.Values{"query": args[:1], "url": args[1:]})
		},
	}, pinsListCommand(a), &cobra.Command{
		Use:   "remove QUERY [URL]",
		Short: "Remove one of a query's pins, or all of them",
		Args:  cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 2 && strings.TrimSpace(args[1]) == "" { // a script's unset variable must not mean all
				return usagef("the URL is empty; leave it out to remove all the query's pins")
			}
			return a.do(cmd.Context(), "/pins/remove", url.Values{"query": args[:1], "url": args[1:]})
		},
	})
	return cmd
}

func pinsListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the pins, and say which cannot be shown", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		pins, err := getList[curation.Pin](cmd.Context(), a, "/pins")
		return present(pins, err, *asJSON, func() {
			if len(pins) == 0 {
				a.say("No page is pinned. `freshet pins add QUERY URL` pins one.")
			}
			for _, pin := range pins {
				if printf("%q  %s", pin.Query, pin.URL); pin.Problem != "" {
					printf("  (not shown: %s)", pin.Problem)
				}
				printf("\n")
			}
		})
	}
	return cmd
}
