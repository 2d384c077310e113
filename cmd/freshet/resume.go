package main

import (
	"strings"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/daemon"
	"freshet/web/admin/describe"
)

func resumeCommand(a *app) *cobra.Command {
	var note string
	cmd := &cobra.Command{
		Use:   "resume --note TEXT",
		Short: "Let the crawler go on after a halt",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if strings.TrimSpace(note) == "" {
				return usagef("give a --note that says what the cause was and what you did; it goes on the public record")
			}
			resumed, err := ask(cmd.Context(), a, daemon.Resume, note)
			if resumed || err == nil {
				a.tell(describe.Resumed(resumed))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&note, "note", "", "the cause and the remedy, for the public record")
	return cmd
}
