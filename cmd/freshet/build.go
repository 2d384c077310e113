package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/daemon"
	"freshet/serve/release"
	"freshet/web/admin/describe"
)

func buildCommand(a *app) *cobra.Command {
	var request release.Request
	cmd := &cobra.Command{
		Use:   "build [--force --note TEXT]",
		Short: "Build a version, run the gates and release it",
		Long: "Builds a version from the stored pages, runs the gates on it and returns once it is live.\n" +
			"If a gate refuses it, the live version stays and the status is 1.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if request.Force && strings.TrimSpace(request.Note) == "" {
				return usagef("--force needs a --note that says why; it goes on the record")
			}
			return buildAs(cmd.Context(), a, request)
		},
	}
	cmd.Flags().BoolVar(&request.Force, "force", false, "release even if a gate other than integrity refuses")
	cmd.Flags().StringVar(&request.Note, "note", "", "why, for the record")
	return cmd
}

// build releases a version as the command does without flags.
func build(ctx context.Context, a *app) error { return buildAs(ctx, a, release.Request{}) }

func buildAs(ctx context.Context, a *app, request release.Request) error {
	outcome, err := ask(ctx, a, daemon.Build, request)
	if err == nil {
		a.tell(describe.Released(outcome))
	}
	return err
}
