package main

import (
	"strings"

	"github.com/spf13/cobra"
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
			return a.do(cmd.Context(), "/resume", flagFields(cmd, "note"))
		},
	}
	cmd.Flags().StringVar(&note, "note", "", "the cause and the remedy, for the public record")
	return cmd
}
