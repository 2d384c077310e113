package main

import (
	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/cmd/freshet/internal/logging"
	"freshet/internal/config"
)

func replicaCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replica",
		Short: "Serve the search from a copy of the daemon's index until Ctrl-C",
		Long: "Serves the search page, the API and the widget, also while the daemon is down.\n" +
			"It needs a data folder of its own, whose freshet.toml has [cluster]. What it shows, and to whom, follows the daemon.",
		Example: "  freshet replica --data /var/lib/freshet-replica --listen :8081",
		Args:    cobra.NoArgs,
	}
	listen := cmd.Flags().String("listen", daemon.DefaultListen, "the `address` of its pages")
	logs := logFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		logging.Start(a.screen, *logs)
		cfg, err := config.Load(a.dir)
		if err != nil {
			return err
		}
		return daemon.RunReplica(cmd.Context(), daemon.Options{Dir: a.dir, Config: cfg, Listen: *listen, Ready: announce})
	}
	return cmd
}
