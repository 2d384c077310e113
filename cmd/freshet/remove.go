package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/daemon"
	"freshet/cmd/freshet/internal/terminal"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
	"freshet/web/admin/describe"
)

func removeCommand(a *app) *cobra.Command {
	var order store.Order
	var list bool
	cmd := &cobra.Command{
		Use:   "remove URL [--prefix] --reason legal|owner --note TEXT",
		Short: "Take pages out of the results until they are reinstated",
		Long: "Takes a page out of the results at once, with its copies on the same site, and names those on other sites.\n" +
			"The removal holds through crawls, imports, builds and rollbacks until `freshet reinstate`,\n" +
			"and covers pages that are not known yet.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			switch {
			case list && len(args) == 0:
				return listOrders(cmd, a)
			case list || len(args) == 0:
				return usagef("give either the URL to remove or --list")
			case order.Reason != page.Legal && order.Reason != page.Owner:
				return usagef("give --reason legal or --reason owner")
			case strings.TrimSpace(order.Note) == "":
				return usagef("give a --note that says why; it goes on the public record")
			}
			if order.URL, err = weburl.Complete(args[0]); err != nil {
				return usageError{err}
			}
			done, err := ask(cmd.Context(), a, daemon.Remove, order)
			if err == nil {
				a.tell(describe.Removed(done))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&order.Prefix, "prefix", false, "remove every page under URL: /diary holds /diary/may, but not /diary-2019")
	cmd.Flags().StringVar((*string)(&order.Reason), "reason", "", "legal or owner")
	cmd.Flags().StringVar(&order.Note, "note", "", "why, for the public record")
	cmd.Flags().BoolVar(&order.ShowURL, "show-url", false, "let the public record name the URL of a legal removal")
	cmd.Flags().BoolVar(&list, "list", false, "list the removals in force")
	return cmd
}

func listOrders(cmd *cobra.Command, a *app) error {
	orders, err := ask(cmd.Context(), a, daemon.Orders, daemon.None{})
	if err == nil && len(orders) == 0 {
		a.say("No removal is in force.")
	}
	for _, o := range orders {
		printf("%s  %s  %s\n    %s\n", o.At.Format(time.DateOnly), o.Reason, o.Scope(), terminal.Line(o.Note))
		for _, line := range describe.Copies(o) {
			printf("    %s\n", line)
		}
	}
	return err
}
