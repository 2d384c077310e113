package main

import (
	"fmt"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/terminal"
	"freshet/crawl"
	"freshet/internal/weburl"
)

func inspectCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "inspect URL",
		Short: "Say why a page is found, or is not",
		Long: "Shows what is on record of a URL: its state and the reason, when it was found and indexed, the robots.txt rule,\n" +
			"the last response and the next visit. It fetches nothing; `freshet check URL` does.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := weburl.CompletePage(args[0]); err != nil {
				return usageError{err}
			}
			if err := a.upgradeIndex(cmd.Context()); err != nil {
				return err
			}
			found, err := get[crawl.Inspection](cmd.Context(), a, "/inspect", url.Values{"url": args})
			return present(found, err, asJSON, func() { printInspection(found) })
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print what /api/v1/inspect serves")
	return cmd
}

func printInspection(found crawl.Inspection) {
	row := func(name string, value *string) {
		if value != nil {
			printf("%-14s %s\n", name, terminal.Line(*value))
		}
	}
	at := func(t *time.Time) *string {
		if t == nil {
			return nil
		}
		return new(t.Format("2006-01-02 15:04:05 MST"))
	}
	row("URL", &found.URL)
	row("State", new(string(found.State)))
	row("Reason", new(found.Reason.String()))
	row("Published", at(found.Published))
	row("Found", at(found.Found))
	row("Indexed", at(found.Indexed))
	row("Searchable", at(found.Searchable))
	row("Source", found.Source)
	row("Found by", (*string)(found.Route))
	if found.FastPath {
		row("Path", new("fast"))
	}
	row("robots.txt", found.RobotsRule)
	row("Canonical", found.Canonical)
	if last := found.LastResponse; last != nil {
		answer := "no answer"
		if last.Status != nil {
			answer = fmt.Sprint(*last.Status)
		}
		row("Last response", new(answer+" at "+*at(&last.At)))
		if last.Problem != nil {
			row("Problem", new(last.Problem.String()))
		}
	}
	row("Next visit", at(found.NextVisit))
	for _, note := range found.Notes {
		printf("\n! %s\n", terminal.Line(note.String()))
	}
}
