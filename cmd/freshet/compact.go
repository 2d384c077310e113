package main

import (
	"github.com/spf13/cobra"

	"freshet/internal/diskbudget"
)

func compactCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "compact",
		Short: "Give the store's unused space back to the disk",
		Long: "Copies the store's records to a new file and puts that in its place, while searching and crawling go on.\n" +
			"It needs room for the copy. If it is stopped or fails, the store stays as it was.\n" +
			"The daemon does this by itself when half of the store is free, or a tenth of it near a disk limit.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			job, err := post[diskbudget.Compaction](cmd.Context(), a, "/compact", nil)
			return present(job.Result, err, asJSON, func() { printf("%s.\n", job.Result) })
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the sizes before and after, in bytes, as JSON")
	return cmd
}
