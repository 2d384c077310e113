package main

import (
	"strings"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/cmd/freshet/internal/logging"
	"freshet/internal/cluster"
)

func workerCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Fetch, read and embed pages for a daemon until Ctrl-C",
		Long: "Takes jobs from the daemon through NATS. It needs a data folder of its own, whose freshet.toml has a [cluster] section.\n" +
			"Nothing in that folder needs a backup. After Ctrl-C it finishes the requests that are under way, and hands back its other jobs.",
		Example: "  freshet worker --data /var/lib/freshet-worker",
		Args:    cobra.NoArgs,
	}
	logs := logFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		logging.Start(a.screen, *logs)
		return daemon.Work(cmd.Context(), a.dir, announceWorker)
	}
	return cmd
}

func announceWorker(name string, trusted bool, abilities []cluster.Ability) {
	kind, can := "a worker for public sources", make([]string, len(abilities))
	if trusted {
		kind = "a trusted worker"
	}
	for i, ability := range abilities {
		can[i] = string(ability)
	}
	printf("Working as %s, %s: %s  (Ctrl-C stops)\n", name, kind, strings.Join(can, ", "))
}
