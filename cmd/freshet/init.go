package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"freshet/internal/atomicfile"
	"freshet/internal/config"
	"freshet/internal/datadir"
)

func initCommand(a *app) *cobra.Command {
	var contact, publicURL string
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Write a settings file with every setting explained",
		Long:    "Writes freshet.toml into the data folder, with each setting commented out at its default.\nIt never replaces a file.",
		Example: "  freshet init --contact you@example.org --public-url https://search.example.org",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			text, err := config.Starter(contact, publicURL)
			if err != nil {
				return usageError{err}
			}
			path := filepath.Join(a.dir, config.FileName)
			if _, err := os.Lstat(path); err == nil {
				return fmt.Errorf("%s exists, and is left as it is; edit it, or move it away and run `freshet init` again", path)
			}
			if err := datadir.CheckOwner(a.dir); err != nil {
				return err
			}
			if err := os.MkdirAll(a.dir, 0o700); err != nil {
				return err
			}
			if err := atomicfile.WriteBytes(path, []byte(text)); err != nil {
				return err
			}
			printf("Wrote %s\n", path)
			if contact == "" {
				printf("Set bot.contact there before you crawl a public site, so that its owner can reach you.\n")
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&contact, "contact", "", "an e-mail `address` or URL at which site owners can reach you")
	cmd.Flags().StringVar(&publicURL, "public-url", "", "the `URL` that visitors type")
	return cmd
}
