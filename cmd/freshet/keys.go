package main

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/terminal"
	"freshet/web/admin"
	"freshet/web/auth"
)

func keysCommand(a *app) *cobra.Command {
	cmd := keysListCommand(a)
	cmd.Use, cmd.Short = "keys", "Let scripts and feed readers search as signed-in visitors"
	cmd.Long = "A key carries groups, and finds what a signed-in visitor of those groups finds. It does not open the console."
	cmd.AddCommand(keysAddCommand(a), keysListCommand(a), &cobra.Command{
		Use:   "revoke NAME",
		Short: "End a key at once, with the subscriptions that were made with it",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.do(cmd.Context(), "/keys/revoke", url.Values{"name": args})
		},
	}, &cobra.Command{
		Use:   "sign-out",
		Short: "End the session of every visitor who signed in by OpenID Connect; keys keep working",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.do(cmd.Context(), "/keys/sign-out", nil) },
	})
	return cmd
}

func keysAddCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "add NAME",
		Short:   "Make a key, and print it this once",
		Example: "  key=$(freshet keys add wiki-bot --group staff)\n  curl -H \"Authorization: Bearer $key\" 'http://127.0.0.1:8080/api/v1/search?q=holidays'",
		Args:    cobra.ExactArgs(1),
	}
	groups := cmd.Flags().StringArray("group", nil, "a `group` whose pages it may find; may be repeated")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		job, err := post[admin.AddedKey](cmd.Context(), a, "/keys/add", url.Values{"name": args, "group": *groups})
		return present(job.Result, err, *asJSON, func() { a.tell(job.Lines, job.Notes) })
	}
	return cmd
}

func keysListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the keys' names and groups", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		keys, err := getList[auth.Key](cmd.Context(), a, "/keys")
		return present(keys, err, *asJSON, func() {
			if len(keys) == 0 {
				a.say("There are no keys. `freshet keys add NAME --group GROUP` makes one.")
			}
			for _, key := range keys {
				printf("%s  %s  %s\n", key.Created.Local().Format(time.DateOnly), key.Name, terminal.Line(cmp.Or(strings.Join(key.Groups, ", "), "(no group)")))
			}
		})
	}
	return cmd
}
