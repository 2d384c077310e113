package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/internal/page"
	"freshet/internal/words"
)

func exportCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "export",
		Short: "Write every page to standard output as JSON Lines",
		Long: "Writes the latest content of every page that is not removed, in the order of their URLs.\n" +
			"`freshet import` reads it back. Sources, removals and history are not in it; `freshet backup` keeps those.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c := a.client()
			pages, err := export(cmd.Context(), a, c)
			a.screen.Progress("")
			if err = errors.Join(err, c.Close()); err == nil {
				a.say("Exported %s.", words.Count(pages, "page"))
			}
			return err
		},
	}
}

func export(ctx context.Context, a *app, c *daemon.Client) (pages int, err error) {
	type line struct {
		URL string `json:"url"`
		page.Content
	}
	for after := ""; ctx.Err() == nil; {
		batch, err := daemon.Export.Call(ctx, c, after)
		if err != nil || len(batch) == 0 {
			return pages, err
		}
		for _, p := range batch {
			if err := printJSON(line{p.URL, p.Content}); err != nil {
				return pages, fmt.Errorf("write the pages: %w", err)
			}
			after = p.URL
		}
		if pages += len(batch); !term.IsTerminal(int(os.Stdout.Fd())) {
			a.screen.Progress("exported " + words.Count(pages, "page"))
		}
	}
	return pages, ctx.Err()
}
