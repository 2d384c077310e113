package main

import "github.com/spf13/cobra"

func embedCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "embed",
		Short: "Compute the vectors that are missing, for search by meaning",
		Long: "Returns once every stored page has its vectors. The daemon does the same by itself, in the background.\n" +
			"It can be stopped at any time, and goes on where it was. If the live version has no model, it releases one that has.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.do(cmd.Context(), "/embed", nil) },
	}
}
