package main

import (
	"github.com/spf13/cobra"

	"freshet/cmd/freshet/daemon"
	"freshet/internal/page"
	"freshet/internal/weburl"
	"freshet/web/admin/describe"
)

func reinstateCommand(a *app) *cobra.Command {
	var repeal daemon.Repeal
	cmd := &cobra.Command{
		Use:   "reinstate URL [--reason legal|owner]",
		Short: "Undo the removal of a page or a prefix",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if repeal.Reason != "" && repeal.Reason != page.Legal && repeal.Reason != page.Owner {
				return usagef("give --reason legal or --reason owner")
			}
			if repeal.URL, err = weburl.Complete(args[0]); err != nil {
				return usageError{err}
			}
			done, err := ask(cmd.Context(), a, daemon.Reinstate, repeal)
			if err == nil {
				a.tell(describe.Reinstated(repeal.Scope, done))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&repeal.Prefix, "prefix", false, "also undo every removal under URL")
	cmd.Flags().StringVar((*string)(&repeal.Reason), "reason", "", "lift only the legal or only the owner's removal; needed where both apply")
	return cmd
}
