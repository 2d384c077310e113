package main

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/terminal"
	"freshet/serve/release"
	"freshet/web/admin/describe"
)

// shownAtFirst is how many versions, or pages of one kind of difference, are printed without --all.
const shownAtFirst = 20

func versionsCommand(a *app) *cobra.Command {
	var asJSON, all bool
	cmd := &cobra.Command{
		Use:   "versions [VERSION [LATER]]",
		Short: "List the versions, show one's verdicts, or compare two",
		Long: "Lists every build, newest first. With one version it shows each gate's verdict, and with two the pages\n" +
			"by which they differ. A version is an ID or its beginning, `live` or `standby`.",
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 2 {
				difference, err := get[release.Difference](cmd.Context(), a, "/compare", url.Values{"from": args[:1], "to": args[1:]})
				return present(difference, err, asJSON, func() { printDifference(difference, all) })
			}
			versions, err := getList[release.Version](cmd.Context(), a, "/versions")
			if err != nil || len(args) == 0 {
				return present(versions, err, asJSON, func() { printVersions(a, versions, all) })
			}
			version, err := release.Find(versions, args[0])
			return present(version, err, asJSON, func() { printVersion(version) })
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print everything as JSON")
	cmd.Flags().BoolVar(&all, "all", false, fmt.Sprintf("print more than the first %d", shownAtFirst))
	return cmd
}

func printVersions(a *app, versions []release.Version, all bool) {
	if len(versions) == 0 {
		a.say("There is no version yet; `freshet build` makes one.")
		return
	}
	const row = "%-19s  %-7s  %9s  %8s  %-9s  %s\n"
	printf(row, "VERSION", "STATE", "PAGES", "SIZE", "CAUSE", "GATES")
	hidden := 0
	for i, v := range versions {
		if !all && i >= shownAtFirst && v.Bytes == nil {
			hidden++
			continue
		}
		told := describe.Version{Version: v}
		printf(row, v.ID, v.Status, told.PageCount(), told.Size(), v.Cause, terminal.Line(strings.Join(told.Gates(), "; ")))
	}
	if hidden > 0 {
		a.say("%d older ones are left out; --all shows them.", hidden)
	}
}

func printVersion(v release.Version) {
	printf("Version %s: %s\n", v.ID, terminal.Line(strings.Join(append([]string{string(v.Status)}, describe.Version{Version: v}.Remarks()...), "; ")))
	for _, verdict := range v.Verdicts {
		word := "passed"
		if !verdict.Passed {
			word = "FAILED"
		} else if verdict.Value == nil {
			word = "-"
		}
		printf("  %-11s  %-6s  %s\n", verdict.Gate, word, verdict.Detail)
		for _, url := range verdict.Pages {
			printf("      %s\n", url)
		}
	}
	if v.Error != "" {
		printf("  %s\n", v.Error)
	}
}

func printDifference(d release.Difference, all bool) {
	printf("From %s to %s: %d added, %d changed, %d removed\n", d.From, d.To, len(d.Added), len(d.Changed), len(d.Removed))
	list := func(sign string, lines []string) {
		for i, line := range lines {
			if i == shownAtFirst && !all {
				printf("%s and %d more; --all shows them\n", sign, len(lines)-i)
				break
			}
			printf("%s %s\n", sign, line)
		}
	}
	removed := make([]string, len(d.Removed))
	for i, absent := range d.Removed {
		removed[i] = strings.TrimSpace(absent.URL + "  " + absent.Reason)
	}
	list("+", d.Added)
	list("~", d.Changed)
	list("-", removed)
}
