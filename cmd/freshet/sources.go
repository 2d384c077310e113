package main

import (
	"strings"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/daemon"
	"freshet/cmd/freshet/internal/terminal"
	"freshet/internal/textfmt"
	"freshet/web/admin/describe"
)

func sourcesCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "sources",
		Short: "List the sources, with their pages and problems",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			overview, err := ask(cmd.Context(), a, daemon.Sources, daemon.None{})
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(overview)
			case len(overview.Sources) == 0:
				a.say("No sources yet; add one with `freshet add URL`.")
			}
			for _, source := range describe.Sources(overview) {
				printSource(source)
			}
			for _, advice := range overview.Advice {
				a.say("Note: %s.", advice)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printSource(s describe.Source) {
	facts := []string{s.KindName(), textfmt.Count(s.Pages, "page")}
	if s.Visited != nil {
		facts = append(facts, "visited "+s.Visited.Format("2006-01-02 15:04"))
	}
	printf("%s  %s\n", s.URL, strings.Join(append(facts, s.Flags()...), ", "))
	for _, fact := range s.Health() {
		if fact.Fault {
			fact.Label = "! " + fact.Label
		}
		printf("    %s\n", terminal.Line(fact.Label+" "+fact.Text))
	}
}
