package main

import (
	"github.com/spf13/cobra"

	"freshet/cmd/freshet/daemon"
	"freshet/web/admin/describe"
)

func dropCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "drop URL",
		Short: "Stop following a source, and remove its pages",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dropped, err := ask(cmd.Context(), a, daemon.Drop, args[0])
			if err == nil {
				a.tell(describe.Dropped(dropped))
			}
			return err
		},
	}
}
