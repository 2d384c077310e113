package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/cmd/freshet/internal/terminal"
	"freshet/crawl"
	"freshet/freshness/websub"
	"freshet/internal/words"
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
			hubs := map[string][]websub.Standing{}
			for _, hub := range overview.Hubs {
				hubs[hub.Source] = append(hubs[hub.Source], hub)
			}
			for _, source := range overview.Sources {
				printSource(source, hubs[source.URL])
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

func printSource(s crawl.Source, hubs []websub.Standing) {
	facts := []string{cmp.Or(s.Kind, "not read yet"), words.Count(s.Pages, "page")}
	if s.Visited != nil {
		facts = append(facts, "visited "+s.Visited.Format("2006-01-02 15:04"))
	}
	printf("%s  %s\n", s.URL, strings.Join(append(facts, describeFlags(s.Addition)...), ", "))

	detail := func(label, text string) {
		if text != "" {
			printf("    %s %s\n", label, terminal.Line(text))
		}
	}
	detail("now at", s.Location)
	for _, feed := range s.Feeds {
		if feed.URL != cmp.Or(s.Location, s.URL) {
			detail("feed", feed.URL)
		}
		if feed.Covered {
			detail("polled", "daily, because an aggregated feed carries its entries")
		}
		detail("! the feed cannot be found within 15 minutes of posting:", feed.Slow)
		detail("! the feed:", feed.Problem)
	}
	for _, hub := range hubs {
		if hub.Until != nil {
			detail("hub", hub.Hub+", subscribed until "+hub.Until.Format("2006-01-02 15:04"))
		} else {
			detail("hub", hub.Hub+", not subscribed")
		}
		detail("! the hub:", hub.Problem)
	}
	detail("!", s.Problem)
}

func describeFlags(a crawl.Addition) (flags []string) {
	flag := func(set bool, text string) {
		if set {
			flags = append(flags, text)
		}
	}
	flag(a.Trusted, "trusted")
	flag(a.Own, "own")
	flag(a.Aggregate, "aggregate")
	flag(a.Relay, "relay")
	flag(len(a.Include) > 0, "include "+strings.Join(a.Include, " "))
	flag(len(a.Exclude) > 0, "exclude "+strings.Join(a.Exclude, " "))
	flag(a.Select != "", fmt.Sprintf("select %q", a.Select))
	flag(a.Omit != "", fmt.Sprintf("omit %q", a.Omit))
	flag(a.Budget > 0, fmt.Sprint("budget ", a.Budget))
	return flags
}
