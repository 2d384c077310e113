package main

import (
	"github.com/spf13/cobra"
)

func rollbackCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "rollback",
		Short: "Make the standby version live",
		Long: "Swaps the live version and the standby. Removed pages stay removed and fresh ones stay findable.\n" +
			"Scheduled releases are held until the next `freshet build`.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.do(cmd.Context(), "/rollback", nil)
		},
	}
}
