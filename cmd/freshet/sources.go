package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/terminal"
	"freshet/crawl"
	"freshet/freshness/websub"
	"freshet/internal/textfmt"
	"freshet/web/admin/api"
	"freshet/web/admin/describe"
)

func sourcesCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "sources",
		Short: "List the sources, with their pages and problems",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			page, err := get[struct {
				Items  []describe.Source
				Advice []string
			}](cmd.Context(), a, "/sources", api.WholeList())
			return present(newSourceList(page.Items, page.Advice), err, asJSON, func() {
				if len(page.Items) == 0 {
					a.say("No sources yet; add one with `freshet add URL`.")
				}
				for _, source := range page.Items {
					printSource(source)
				}
				for _, advice := range page.Advice {
					a.say("Note: %s.", advice)
				}
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// sourceList is what `sources --json` prints. Unlike the API, it lists the hubs apart from their sources.
type sourceList struct {
	crawl.Overview
	Hubs []websub.Status `json:"hubs,omitempty"`
}

func newSourceList(sources []describe.Source, advice []string) sourceList {
	list := sourceList{Overview: crawl.Overview{Sources: []crawl.Source{}, Advice: advice}}
	for _, s := range sources {
		list.Sources, list.Hubs = append(list.Sources, s.Source), append(list.Hubs, s.Hubs...)
	}
	slices.SortStableFunc(list.Hubs, func(a, b websub.Status) int { return strings.Compare(a.Topic, b.Topic) })
	return list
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
