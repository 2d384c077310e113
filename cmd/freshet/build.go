package main

import (
	"strings"

	"github.com/spf13/cobra"
)

func buildCommand(a *app) *cobra.Command {
	var force, full bool
	var note string
	cmd := &cobra.Command{
		Use:   "build [--full] [--force --note TEXT]",
		Short: "Build a version, run the gates and release it",
		Long: "Builds a version from the stored pages, runs the gates on it and returns once it is live.\n" +
			"It indexes only the pages that have changed, and shares the others with the live version.\n" +
			"If a gate refuses it, the live version stays and the status is 1.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if force && strings.TrimSpace(note) == "" {
				return usagef("--force needs a --note that says why; it goes on the record")
			}
			return a.do(cmd.Context(), "/build", flagFields(cmd, "full", "force", "note"))
		},
	}
	cmd.Flags().BoolVar(&full, "full", false, "index every page anew, into one segment")
	cmd.Flags().BoolVar(&force, "force", false, "release even if a gate other than integrity refuses")
	cmd.Flags().StringVar(&note, "note", "", "why, for the record")
	return cmd
}
