package main

import (
	"github.com/spf13/cobra"

	"freshet/internal/page"
)

func reinstateCommand(a *app) *cobra.Command {
	var reason page.Reason
	cmd := &cobra.Command{
		Use:   "reinstate URL [--reason legal|owner]",
		Short: "Undo the removal of a page or a prefix",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if reason != "" && reason != page.Legal && reason != page.Owner {
				return usagef("give --reason legal or --reason owner")
			}
			fields, err := urlFields(cmd, args[0], "prefix", "reason")
			if err != nil {
				return err
			}
			return a.do(cmd.Context(), "/removals/reinstate", fields)
		},
	}
	cmd.Flags().Bool("prefix", false, "also undo every removal under URL")
	cmd.Flags().StringVar((*string)(&reason), "reason", "", "lift only the legal or only the owner's removal; needed where both apply")
	return cmd
}
