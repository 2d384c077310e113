package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/terminal"
	"freshet/index"
	"freshet/internal/textfmt"
	"freshet/serve/release"
	"freshet/web"
)

func searchCommand(a *app) *cobra.Command {
	var req index.Request
	var asJSON, stranger bool
	var collections, groups []string
	var batch batchOptions
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Search the live version",
		Example: "  freshet search 'otter \"fish scales\" site:example.org'\n" +
			"  freshet search -- otter -sea\n" +
			"  freshet search --batch queries.txt --limit 100 > run.trec",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			switch {
			case (batch.path == "") == (len(args) == 0):
				return usagef("give either a query or --batch FILE")
			case req.Limit < 1 || req.Offset < 0:
				return usagef("--limit must be at least 1, and --offset at least 0")
			case batch.path == "" && batch != batchOptions{}:
				return usagef("--timings and --warm go with --batch")
			case stranger && len(groups) > 0:
				return usagef("a stranger is in no group; give either --stranger or --group")
			case batch.path != "" && (stranger || len(groups) > 0):
				return usagef("--batch searches every page, and takes neither --stranger nor --group")
			case batch.path != "" && (asJSON || req.Explain):
				return usagef("--batch prints a TREC run, which has no place for --json or --explain")
			}
			if req.Filter, err = index.CollectionFilter(collections); err != nil {
				return usagef("--collection %w", err)
			}
			if err := a.upgradeIndex(cmd.Context()); err != nil {
				return err
			}
			if batch.path != "" {
				return searchBatch(cmd.Context(), a, batch, req)
			}
			query := flagFields(cmd, "limit", "offset", "explain", "stranger", "words-only")
			query["group"] = groups
			query.Set("q", strings.Join(args, " "))
			query.Set("filter", req.Filter)
			result, err := get[index.Result](cmd.Context(), a, "/search", query)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(web.NewSearchAnswer(result))
			}
			printHits(result.Hits, req.Offset)
			summarise(a, result)
			return nil
		},
	}
	cmd.Flags().IntVar(&req.Limit, "limit", 10, "how many hits to show")
	cmd.Flags().IntVar(&req.Offset, "offset", 0, "how many hits to skip")
	cmd.Flags().StringArrayVar(&collections, "collection", nil, "search the collection with this `name` in place of the default ones, or all pages with '*'; may be repeated")
	cmd.Flags().BoolVar(&stranger, "stranger", false, "find only what a visitor who is not signed in would")
	cmd.Flags().StringArrayVar(&groups, "group", nil, "find only what a signed-in visitor of this `group` would, or with '*' one of no group; may be repeated")
	cmd.Flags().BoolVar(&req.Explain, "explain", false, "show the parts of each hit's score")
	cmd.Flags().BoolVar(&req.WordsOnly, "words-only", false, "leave out search by meaning")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print what /api/v1/search serves")
	cmd.Flags().StringVar(&batch.path, "batch", "", "search for each line of `FILE` (- for standard input) and print a TREC run")
	cmd.Flags().StringVar(&batch.timings, "timings", "", "with --batch, write to `FILE` each query's line, its time and the CPU time so far, in nanoseconds")
	cmd.Flags().BoolVar(&batch.warm, "warm", false, "with --batch, first warm the version as the daemon does, so that the timings are those of a running server")
	return cmd
}

// upgradeIndex is for commands that need the index. If an earlier Freshet built it, they wait for the daemon's rebuild, or make one.
func (a *app) upgradeIndex(ctx context.Context) error {
	if !release.NeedsUpgrade(a.dir) {
		return nil
	}
	a.say("Freshet was upgraded, so the index is first rebuilt from the stored pages.")
	return a.do(ctx, "/upgrade", nil)
}

func printHits(hits []index.Hit, offset int) {
	for i, hit := range hits {
		if hit.Collection != "" {
			hit.Title += " [" + hit.Collection + "]"
		}
		if hit.Pinned {
			hit.Title += " (pinned)"
		}
		if hit.ByMeaning {
			hit.Title += " (by meaning)"
		}
		printf("%2d. %s\n", offset+i+1, terminal.Line(hit.Title))
		if hit.Section == nil {
			printf("    %s\n", hit.URL)
		} else {
			printf("    § %s\n    %s\n", terminal.Line(hit.Section.Title), hit.Section.URL)
		}
		if hit.Snippet != "" {
			printf("    %s\n", terminal.Line(hit.Snippet))
		}
		for _, section := range hit.MoreSections {
			printf("    Also: %s  %s\n", terminal.Line(section.Title), section.URL)
		}
		if len(hit.Missing) > 0 {
			printf("    Missing: %s\n", strings.Join(hit.Missing, " "))
		}
		if len(hit.Explanation) > 0 {
			printf("    %8.3f  score\n", hit.Score)
		}
		for _, factor := range hit.Explanation {
			printf("    %8.3f    %s  %s\n", factor.Value, terminal.Line(factor.Name), terminal.Line(factor.Detail))
		}
		printf("\n")
	}
}

func summarise(a *app, result index.Result) {
	switch {
	case result.Version == "":
		a.say("No version has been released yet; `freshet status` shows how things stand.")
	case result.Listed() == 0:
		a.say("No page matches.")
	case result.ByWords() == 0:
		a.say("No page has these words.")
	case result.PartialTotal > 0 && result.PartialIsLowerBound:
		a.say("%s in full, and at least %s in part.", textfmt.Count(result.Total, "page"), textfmt.Number(result.PartialTotal))
	case result.PartialTotal > 0:
		a.say("%s in full, and %s in part.", textfmt.Count(result.Total, "page"), textfmt.Number(result.PartialTotal))
	case result.TotalIsLowerBound:
		a.say("At least %s.", textfmt.Count(result.Total, "page"))
	default:
		a.say("%s.", textfmt.Count(result.Total, "page"))
	}
	if result.MeaningTotal > 0 {
		a.say("%s found by meaning alone.", textfmt.Count(result.MeaningTotal, "page"))
	}
	for _, part := range result.ReadAsWords {
		a.say("%s", readAsWords(part))
	}
	if result.Correction != "" {
		a.say("Did you mean: %s", result.Correction)
	}
}

func readAsWords(part string) string {
	return terminal.Line(part) + " was searched for as words: that filter cannot take this value."
}
