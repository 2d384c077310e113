package main

import (
	"net/url"

	"github.com/spf13/cobra"

	"freshet/serve/curation"
)

func synonymsCommand(a *app) *cobra.Command {
	cmd := synonymsListCommand(a)
	cmd.Use, cmd.Short = "synonyms", "Let words find each other"
	cmd.Long = "Each term of a group also finds the others, unless it is in quotes. A change holds at once, with no build."
	cmd.AddCommand(&cobra.Command{
		Use:     "add WORD WORD...",
		Short:   "Add a group of terms that mean the same; quote a term of several words",
		Example: "  freshet synonyms add k8s kubernetes\n  freshet synonyms add sso 'single sign-on'",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.do(cmd.Context(), "/synonyms/add", url.Values{"terms": args})
		},
	}, synonymsListCommand(a), &cobra.Command{
		Use:   "remove WORD...",
		Short: "Remove the group that has these terms",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.do(cmd.Context(), "/synonyms/remove", url.Values{"terms": args})
		},
	})
	return cmd
}

func synonymsListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the groups of synonyms", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		groups, err := getList[curation.Group](cmd.Context(), a, "/synonyms")
		return present(groups, err, *asJSON, func() {
			if len(groups) == 0 {
				a.say("There are no synonyms. `freshet synonyms add WORD WORD` adds some.")
			}
			for _, group := range groups {
				printf("%s\n", group)
			}
		})
	}
	return cmd
}
