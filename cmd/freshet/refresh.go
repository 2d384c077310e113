package main

import (
	"github.com/spf13/cobra"
)

func refreshCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "refresh URL [--quick] [--force]",
		Short: "Read one source again now, and return when its changes are searchable",
		Long: "Use it after a deploy. It fetches every URL of the source, under the usual pauses, and waits until searches show\n" +
			"the new, changed and deleted pages. It exits with 1 if some could not be read or made searchable.",
		Example: "  freshet refresh https://example.org/docs/",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			fields := flagFields(cmd, "quick", "force")
			fields.Set("url", args[0])
			return a.do(cmd.Context(), "/refresh", fields)
		},
	}
	cmd.Flags().Bool("quick", false, "read only its start page, feeds and sitemaps, and the pages that they show to be new or changed")
	cmd.Flags().Bool("force", false, "for a folder: remove the pages of directories that look unmounted, because their files really are gone")
	return cmd
}
