package main

import (
	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/daemon"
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
			if err != nil {
				return err
			}
			printf("Version %s is live again, in place of %s\n", outcome.Version, outcome.Previous)
			a.say("Scheduled releases are held until the next `freshet build`.")
			return nil
		},
	}
}
