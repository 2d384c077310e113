package main

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"freshet/internal/backup"
	"freshet/internal/store"
	"freshet/web/admin/api"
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
			info, err := os.Stat(path)
			replaces := err == nil && info.Size() > 0
			err = backup.Save(path, a.dir, func(file io.Writer) error {
				return a.withAPI(func(c api.Client) error {
					return c.Download(cmd.Context(), "/backup", url.Values{"verify": {strconv.FormatBool(replaces)}}, file)
				})
			})
			if replaces && errors.Is(err, store.ErrDamaged) {
				return fmt.Errorf("%s is left as it is: %w", path, errors.Unwrap(err))
			} else if err != nil {
				return err
			}
			printf("Backed up %s to %s\n", a.dir, path)
			return nil
		},
	}
}
