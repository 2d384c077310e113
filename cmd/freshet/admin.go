package main

import (
	"github.com/spf13/cobra"

	"freshet/cmd/freshet/daemon"
	"freshet/internal/textfmt"
	"freshet/web/admin"
	"freshet/web/admin/access"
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
			invitation, err := ask(cmd.Context(), a, daemon.Invite, daemon.None{})
			if err != nil {
				return err
			}
			printf("%s\n", admin.Link(invitation.PublicURL, invitation.Code))
			a.say("It signs in once, within %s. A script POSTs it to itself in the field `link`, or uses `freshet admin token`.", textfmt.Duration(access.CodeLife))
			if !invitation.Running {
				a.say("No daemon is running on %s: start it with `freshet run`. If it listens elsewhere, paste the link at /admin there.", a.dir)
			}
			return nil
		},
	}
	cmd.AddCommand(adminTokenCommand(a), &cobra.Command{
		Use:   "sign-out",
		Short: "End every console session, and every link that is still unused",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := ask(cmd.Context(), a, daemon.SignOutAll, daemon.None{})
			if err == nil {
				printf("Everyone is signed out\n")
				a.say("The tokens still work; `freshet admin token --rotate` replaces the one for scripts.")
			}
			return err
		},
	})
	return cmd
}

func adminTokenCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token [--metrics] [--rotate]",
		Short: "Print the bearer token for scripts, or the one that only reads /metrics",
		Long: "The token for scripts can do all that the console can. The one for Prometheus reads /metrics and nothing else.\n" +
			"Each is made at first use, and kept under admin/ in the data folder.",
		Example: `  curl -H "Authorization: Bearer $(freshet admin token)" http://127.0.0.1:8080/admin/sources` + "\n" +
			`  curl -H "Authorization: Bearer $(freshet admin token --metrics)" http://127.0.0.1:8080/metrics`,
		Args: cobra.NoArgs,
	}
	metrics := cmd.Flags().Bool("metrics", false, "the token that only reads /metrics")
	rotate := cmd.Flags().Bool("rotate", false, "make a new token; the old one stops working at once")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		operation := daemon.AdminToken
		if *rotate {
			operation = daemon.RotateAdminToken
		}
		token, err := ask(cmd.Context(), a, operation, access.Reach(*metrics))
		if err == nil {
			printf("%s\n", token)
		}
		return err
	}
	return cmd
}
