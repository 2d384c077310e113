package main

import (
	"github.com/spf13/cobra"

	"freshet/cmd/freshet/daemon"
	"freshet/web/admin/describe"
)

func rollbackCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "rollback",
		Short: "Make the standby version live",
		Long: "Swaps the live version and the standby. Removed pages stay removed and fresh ones stay findable.\n" +
			"Scheduled releases are held until the next `freshet build`.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			outcome, err := ask(cmd.Context(), a, daemon.Rollback, daemon.None{})
			if err == nil {
				a.tell(describe.RolledBack(outcome))
			}
			return err
		},
	}
}
