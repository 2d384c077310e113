package main

import (
	"github.com/spf13/cobra"
)

func adminCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "admin",
		Short: "Print a one-time link that signs you in to the console",
		Long:  "The console at /admin has no password. Whoever can run this command on the data folder is the operator.",
		Example: "  freshet admin\n" +
			`  link=$(freshet admin); curl -c jar --data-urlencode "link=$link" "$link"   # a session for a cookie jar`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.do(cmd.Context(), "/credentials/link", nil)
		},
	}
	cmd.AddCommand(adminTokenCommand(a), &cobra.Command{
		Use:   "sign-out",
		Short: "End every console session, and every link that is still unused",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.do(cmd.Context(), "/credentials/sign-out", nil)
		},
	})
	return cmd
}

func adminTokenCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token [--metrics | --refresh] [--rotate]",
		Short: "Print the bearer token for scripts, or one that only reads /metrics or only refreshes sources",
		Long: "The token for scripts can do all that the console can. The one for Prometheus reads /metrics and nothing else,\n" +
			"and the one for CI only refreshes sources. Each is made at first use, and kept under admin/ in the data folder.",
		Example: `  curl -H "Authorization: Bearer $(freshet admin token)" http://127.0.0.1:8080/admin/sources` + "\n" +
			`  curl -H "Authorization: Bearer $(freshet admin token --metrics)" http://127.0.0.1:8080/metrics`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().Bool("metrics", false, "the token that only reads /metrics")
	cmd.Flags().Bool("refresh", false, "the token that only refreshes sources")
	cmd.MarkFlagsMutuallyExclusive("metrics", "refresh")
	rotate := cmd.Flags().Bool("rotate", false, "make a new token; the old one stops working at once")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *rotate {
			return a.do(cmd.Context(), "/credentials/rotate", flagFields(cmd, "metrics", "refresh"))
		}
		return a.do(cmd.Context(), "/credentials/token", flagFields(cmd, "metrics", "refresh"))
	}
	return cmd
}
