package main

import (
	"cmp"
	"net/url"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/terminal"
	"freshet/internal/cluster"
	"freshet/web/admin/describe"
)

func clusterCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "cluster",
		Short: "List the workers and replicas, or forget one that is gone",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			overview, err := get[cluster.Overview](cmd.Context(), a, "/cluster", nil)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(overview)
			}
			printCluster(overview)
			if overview.Problem != "" {
				printf("\n! %s\n", terminal.Line(describe.Sentence(overview.Problem)))
			}
			for _, s := range cmp.Or(overview.Jobs, &cluster.Jobs{}).StandIns {
				printf("\n! The daemon does %s jobs itself. %s\n", s.Ability, terminal.Line(describe.Sentence(s.Why)))
			}
			for _, p := range overview.Peers {
				if trouble := (describe.Peer{Peer: p}).Trouble(); trouble != "" {
					printf("\n! %s: %s\n", p.Name, terminal.Line(trouble))
				}
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(&cobra.Command{
		Use:   "forget NAME",
		Short: "Drop a worker or a replica that is gone for good, and end its alert",
		Long:  "Removals no longer wait for a replica that is forgotten, so delete its data folder too.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.do(cmd.Context(), "/cluster/forget", url.Values{"name": args})
		},
	})
	return cmd
}

func printCluster(o cluster.Overview) {
	printRow("NATS", cmp.Or(o.Server, "not connected"))
	if o.Jobs != nil {
		printRow("Jobs", describe.Jobs(*o.Jobs))
	}
	printPeers("Workers", o.Workers())
	printPeers("Replicas", o.Replicas())
}

func printPeers(title string, peers []cluster.Peer) {
	if len(peers) == 0 {
		printRow(title, "none")
	}
	for _, peer := range peers {
		p := describe.Peer{Peer: peer}
		line := p.Name + ": " + p.Condition()
		switch {
		case p.State == cluster.Unknown:
			line += " while the daemon is down"
		case p.State == cluster.Up && p.Role == cluster.TrustedWorker:
			line += ", trusted; " + p.Activity()
		case p.State == cluster.Up:
			line += "; " + p.Activity()
		}
		printRow(title, terminal.Line(line))
		title = ""
	}
}
