package main

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/terminal"
	"freshet/internal/i18n"
	"freshet/internal/textfmt"
	"freshet/transparency"
	"freshet/web"
)

func reportCommand(a *app) *cobra.Command {
	var asJSON, asCSV, verify, revise bool
	var exportTo, note string
	cmd := &cobra.Command{
		Use:   "report [YYYY-MM]",
		Short: "Show, verify, correct or export the transparency report",
		Long: "Shows a month's transparency report, by default this month so far. A month that is frozen\n" +
			"is shown in its latest revision; YYYY-MM-r1 names an earlier one.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var name transparency.Name
			if len(args) == 1 {
				if name, err = transparency.ParseName(strings.TrimSpace(args[0])); err != nil {
					return usageError{err}
				}
			}
			exporting := cmd.Flags().Changed("export")
			switch {
			case exporting && (len(args) > 0 || exportTo == ""):
				return usagef("--export writes every month; give it a folder and no month")
			case revise && (name.Month == "" || name.Revision > 0 || strings.TrimSpace(note) == ""):
				return usagef("--revise takes a month, and a --note that says what is corrected; it goes on the public record")
			case note != "" && !revise:
				return usagef("--note goes with --revise")
			case exporting:
				return exportReports(cmd, a, exportTo)
			case verify:
				return verifyReports(cmd, a, name)
			case revise:
				return a.do(cmd.Context(), "/reports/revise", url.Values{"name": {name.String()}, "note": {note}})
			}
			report, err := get[transparency.Report](cmd.Context(), a, "/reports", url.Values{"name": {name.String()}})
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(report)
			case asCSV:
				printf("%s", report.CSV())
			default:
				printReport(report)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print the report as CSV")
	cmd.Flags().BoolVar(&verify, "verify", false, "compute a frozen month again and compare; without a month, all of them")
	cmd.Flags().BoolVar(&revise, "revise", false, "compute a finished month again and publish it as a new revision")
	cmd.Flags().StringVar(&note, "note", "", "what the revision corrects, for the public record")
	cmd.Flags().StringVar(&exportTo, "export", "", "write all reports and the record of removals into this `folder`, as a static site")
	cmd.MarkFlagsMutuallyExclusive("json", "csv", "verify", "revise", "export")
	return cmd
}

func exportReports(cmd *cobra.Command, a *app, dir string) error {
	job, err := post[web.Publication](cmd.Context(), a, "/reports/export", nil)
	if err != nil {
		return err
	}
	files, err := job.Result.Export(dir)
	if err == nil {
		printf("Wrote %s to %s: transparency.html, and the archive in reports/monthly/.\n", textfmt.Count(files, "file"), dir)
	}
	return err
}

func verifyReports(cmd *cobra.Command, a *app, name transparency.Name) error {
	job, err := post[[]transparency.Verification](cmd.Context(), a, "/reports/verify", url.Values{"name": {name.String()}})
	if err == nil && len(job.Result) == 0 {
		a.say("There is no frozen report with journals to verify. A month is frozen when it is over.")
	}
	for _, v := range job.Result {
		if len(v.Differences) == 0 {
			printf("%s: verified against %s\n", v.Name, textfmt.Count(v.Journals, "journal file"))
			continue
		}
		printf("%s: differs from the journals\n  %s\n", v.Name, strings.Join(v.Differences, "\n  "))
		advice := "restore what is lost, or publish a correction with `freshet report %s --revise --note TEXT`"
		if v.Superseded {
			advice = "it has been corrected since, and `freshet report %s --verify` checks the latest revision"
		}
		err = errors.Join(err, fmt.Errorf("the journals no longer give the report %s; "+advice, v.Name, v.Name.Month))
	}
	return err
}

func printReport(r transparency.Report) {
	edition := "not frozen"
	if r.Revision > 0 {
		edition = fmt.Sprintf("revision %d of %s", r.Revision, r.Moment(r.Made))
	} else if r.Preliminary {
		edition = "preliminary"
	}
	printf("Transparency report for %s (%s; %s)\n", r.Month.Name(), r.Timezone, edition)
	if scope := strings.TrimSpace(r.Correction + " " + r.Scope().String()); scope != "" {
		printWrapped("", scope)
	}
	for _, paragraph := range r.Summary() {
		printf("\n")
		printWrapped("", paragraph.String())
	}
	for _, s := range r.Sections() {
		printf("\n%s\n", strings.ToUpper(s.Title.String()))
		for _, t := range s.Tables {
			printReportTable(t)
		}
		for _, incident := range s.Incidents {
			printWrapped("  ", fmt.Sprintf("%s: %s", r.Moment(incident.At), incident.What))
			printWrapped("    ", incident.Note)
		}
	}
	if absences := r.Missing(); len(absences) > 0 {
		printf("\nNUMBERS WE DON’T HAVE\n")
		for _, absence := range absences {
			printWrapped("  ", strings.Join(i18n.Strings(absence.Figures), "; ")+":")
			printWrapped("    ", absence.Reason.String())
		}
	}
}

func printReportTable(t transparency.Table) {
	headings := i18n.Strings(t.Headings())
	line := func(label string, cells []string) {
		printf("    %-40s", label)
		for i, cell := range cells {
			width := 12
			if i < len(headings) {
				width = max(width, len([]rune(headings[i])))
			}
			printf("  %*s", width, cell)
		}
		printf("\n")
	}
	if !t.Caption.IsZero() {
		printf("  %s:\n", t.Caption)
	}
	if len(headings) > 0 {
		line("", headings)
	}
	for _, row := range t.Rows {
		var texts []string
		for _, c := range row.Cells {
			texts = append(texts, c.Text.String())
		}
		line(row.Label.String(), texts)
	}
}

func printWrapped(indent, text string) {
	const width = 90
	var line string
	for word := range strings.FieldsSeq(terminal.Line(text)) {
		if line != "" && len(indent+line+word) >= width {
			printf("%s%s\n", indent, line)
			line = ""
		}
		line = strings.TrimSpace(line + " " + word)
	}
	if line != "" {
		printf("%s%s\n", indent, line)
	}
}
