package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/daemon"
	"freshet/cmd/freshet/internal/control"
	"freshet/internal/backup"
	"freshet/internal/store"
)

func backupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the store, journals and settings to one file",
		Long:  "Writes a consistent backup as a gzipped tar, with the daemon up or down.\nVersions are left out: `freshet restore` builds one from the store.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			// A mistyped --data must not replace yesterday's backup with one of an empty folder.
			if _, err := os.Stat(filepath.Join(a.dir, store.FileName)); err != nil {
				return fmt.Errorf("there is nothing to back up in %s; name the data folder with --data", a.dir)
			}
			if info, err := os.Stat(path); err == nil && info.Size() > 0 {
				if _, err := ask(cmd.Context(), a, daemon.VerifyStore, daemon.None{}); err != nil {
					return fmt.Errorf("%s is left as it is: %w", path, err)
				}
			}
			err = backup.Save(path, a.dir, func(file io.Writer) error {
				return control.Receive(a.dir, file, func(stream string) error {
					_, err := ask(cmd.Context(), a, daemon.Backup, stream)
					return err
				})
			})
			if err != nil {
				return err
			}
			printf("Backed up %s to %s\n", a.dir, path)
			return nil
		},
	}
}
