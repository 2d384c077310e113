package main

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/terminal"
	"freshet/internal/page"
	"freshet/serve/removal"
	"freshet/web/admin/describe"
)

func removeCommand(a *app) *cobra.Command {
	var reason page.Reason
	var note string
	var list bool
	cmd := &cobra.Command{
		Use:   "remove URL [--prefix] --reason legal|owner --note TEXT",
		Short: "Take pages out of the results until they are reinstated",
		Long: "Takes a page out of the results at once, with its copies on the same site, and names those on other sites.\n" +
			"The removal holds through crawls, imports, builds and rollbacks until `freshet reinstate`,\n" +
			"and covers pages that are not known yet.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case list && len(args) == 0:
				return listRemovals(cmd, a)
			case list || len(args) == 0:
				return usagef("give either the URL to remove or --list")
			case reason != page.Legal && reason != page.Owner:
				return usagef("give --reason legal or --reason owner")
			case strings.TrimSpace(note) == "":
				return usagef("give a --note that says why; it goes on the public record")
			}
			fields, err := urlFields(cmd, args[0], "prefix", "reason", "note", "show-url")
			if err != nil {
				return err
			}
			return a.do(cmd.Context(), "/removals/remove", fields)
		},
	}
	cmd.Flags().Bool("prefix", false, "remove every page under URL: /diary covers /diary/may, but not /diary-2019")
	cmd.Flags().StringVar((*string)(&reason), "reason", "", "legal or owner")
	cmd.Flags().StringVar(&note, "note", "", "why, for the public record")
	cmd.Flags().Bool("show-url", false, "let the public record name the URL of a legal removal")
	cmd.Flags().BoolVar(&list, "list", false, "list the removals in force")
	return cmd
}

func listRemovals(cmd *cobra.Command, a *app) error {
	removals, err := getList[removal.Removal](cmd.Context(), a, "/removals")
	slices.SortFunc(removals, func(a, b removal.Removal) int {
		return cmp.Or(cmp.Compare(a.Extent(), b.Extent()), cmp.Compare(a.URL, b.URL), cmp.Compare(a.Reason, b.Reason))
	})
	if err == nil && len(removals) == 0 {
		a.say("No removal is in force.")
	}
	for _, o := range removals {
		printf("%s  %s  %s\n    %s\n", o.At.Format(time.DateOnly), o.Reason, o.Scope(), terminal.Line(o.Note))
		for _, line := range describe.Copies(o) {
			printf("    %s\n", line)
		}
	}
	return err
}
