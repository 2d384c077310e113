package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/backup"
	"freshet/internal/disk"
)

func restoreCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Unpack a backup into an empty data folder, and build a version from it",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := disk.CheckOwner(a.dir); err != nil {
				return err
			}
			label, err := backup.Restore(args[0], a.dir)
			if err != nil {
				return err
			}
			printf("Restored the backup of %s into %s\n", label.Made.Format(time.RFC3339), a.dir)
			if err := build(cmd.Context(), a); err != nil {
				return fmt.Errorf("the data is restored, but no version is live until `freshet build` succeeds: %w", err)
			}
			return nil
		},
	}
}
