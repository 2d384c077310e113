package main

import (
	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/cmd/freshet/internal/describe"
	"freshet/internal/weburl"
)

func reinstateCommand(a *app) *cobra.Command {
	var scope daemon.Scope
	cmd := &cobra.Command{
		Use:   "reinstate URL",
		Short: "Undo the removal of a page or a prefix",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if scope.URL, err = weburl.Complete(args[0]); err != nil {
				return usageError{err}
			}
			done, err := ask(cmd.Context(), a, daemon.Reinstate, scope)
			if err == nil {
				a.tell(describe.Reinstated(scope, done))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&scope.Prefix, "prefix", false, "also undo every removal under URL")
	return cmd
}
