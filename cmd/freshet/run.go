package main

import (
	"strings"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/cmd/freshet/internal/logging"
	"freshet/internal/config"
)

func runCommand(a *app) *cobra.Command {
	var listen, contact string
	cmd := &cobra.Command{
		Use:   "run [URL...]",
		Short: "Crawl, build and serve the search page until Ctrl-C",
		Long:  "Runs the daemon: it crawls on schedule, releases versions and serves the public pages.\nAny URLs are added as sources first, as by `freshet add`.",
		Example: "  freshet run https://example.org/docs/ --contact you@example.org\n" +
			"  freshet run --own http://localhost:3000/",
	}
	flags := addFlags(cmd)
	cmd.Flags().StringVar(&listen, "listen", daemon.DefaultListen, "the `address` of the public pages")
	cmd.Flags().StringVar(&contact, "contact", "", "an e-mail `address` or URL at which site owners can reach you; overrides bot.contact")
	logs := logFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		progress := logging.Start(a.screen, *logs)
		cfg, err := config.Load(a.dir)
		if err != nil {
			return err
		}
		if contact != "" {
			cfg.Bot.Contact = contact
			if err := cfg.Validate(); err != nil {
				return usageError{err}
			}
		}
		sources, err := flags.configs(args)
		if err != nil {
			return err
		}
		return daemon.Run(cmd.Context(), daemon.Options{
			Dir: a.dir, Config: cfg, Listen: listen, Add: sources, Progress: progress, Ready: announce,
		})
	}
	return cmd
}

// logFlags are those of every command that runs until it is stopped.
func logFlags(cmd *cobra.Command) *logging.Options {
	var logs logging.Options
	cmd.Flags().Var(&logs.Format, "log-format", "how to write the log: text or json")
	cmd.Flags().Var(&logs.Level, "log-level", "debug, info, warn or error (default debug on a terminal, and info elsewhere)")
	return &logs
}

func announce(url string) { printf("Search at %s/  (Ctrl-C stops)\n", strings.TrimSuffix(url, "/")) }
