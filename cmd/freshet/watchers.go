package main

import (
	"fmt"
	"net/url"
	"os"
	"time"

	"github.com/spf13/cobra"

	"freshet/internal/config"
	"freshet/internal/textfmt"
	"freshet/transparency"
	"freshet/web/admin/api"
)

func watchersCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watchers",
		Short: "List the outside checkers, issue their tokens, or import another monitor's results",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			watchers, err := get[[]transparency.Watcher](cmd.Context(), a, "/watchers", nil)
			if err == nil && len(watchers) == 0 {
				a.say("No place holds a token. `freshet watchers add NAME` issues one.")
			}
			for _, w := range watchers {
				last := "no check in the past month"
				if outcome := map[bool]string{true: "succeeded", false: "failed"}[w.LastOK]; !w.LastCheck.IsZero() {
					last = "last check " + outcome + " at " + w.LastCheck.Format("2006-01-02 15:04 MST")
				}
				printf("%-20s token of %s, %s\n", w.Place, w.Issued.Format(time.DateOnly), last)
			}
			return err
		},
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "add NAME",
		Short: "Print a new token for an outside checker, replacing any that it had",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			place, err := transparency.PlaceName(args[0])
			if err != nil {
				return usageError{err}
			}
			job, err := post[string](cmd.Context(), a, "/watchers/add", url.Values{"place": {place}})
			if err == nil {
				printf("%s\n", job.Result)
				a.say("The token is shown only now. On the other machine, keep it in a file that only you can read, and run:\n"+
					"  freshet watch URL --from %q --token-file FILE", place)
			}
			return err
		},
	}, &cobra.Command{
		Use:   "revoke NAME",
		Short: "Revoke an outside checker's token, and expect no more checks from it",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.do(cmd.Context(), "/watchers/revoke", url.Values{"place": args})
		},
	}, importChecksCommand(a))
	return cmd
}

func importChecksCommand(a *app) *cobra.Command {
	var export transparency.MonitorFile
	var zone config.Zone
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Import another monitor's results from a CSV file",
		Long: "Reads a row for each check, under a header such as \"time,result,place\". A result is up or down,\n" +
			"true or false, 1 or 0, or an HTTP status. Nothing is imported if any row cannot be read,\n" +
			"and a check counts once however often it is imported.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if export.Dates != "" && export.Dates != transparency.DayFirst && export.Dates != transparency.MonthFirst {
				return usagef("--dates is dmy or mdy")
			}
			if export.Every != 0 && export.Every < time.Second {
				return usagef("--every must be 1s or more")
			}
			export.Zone = zone.Location
			return importChecks(cmd, a, export, args[0])
		},
	}
	cmd.Flags().StringVar(&export.Place, "from", "", "the `name` of the place, for rows that have none")
	cmd.Flags().Func("zone", "the time `zone` of times that have none, such as UTC or Europe/Prague", func(name string) error {
		return zone.UnmarshalText([]byte(name))
	})
	cmd.Flags().StringVar((*string)(&export.Dates), "dates", "", "dmy or mdy, for dates such as 03/04/2026")
	cmd.Flags().DurationVar(&export.Every, "every", 0, "how often the monitor checks; without it, the report cannot say how many checks were expected")
	return cmd
}

func importChecks(cmd *cobra.Command, a *app, export transparency.MonitorFile, file string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	deliveries, unmade, err := export.Read(data)
	if err != nil {
		return fmt.Errorf("%s: %w; nothing was imported", file, err)
	}
	var receipt transparency.Receipt
	err = a.withAPI(func(c api.Client) error {
		job, err := api.PostJSON[transparency.Receipt](cmd.Context(), c, "/watchers/import", deliveries)
		receipt = job.Result
		return err
	})
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	began := receipt.Began.Format("2006-01-02 15:04 MST")
	if receipt.Added+receipt.Known == 0 {
		return fmt.Errorf("every check in %s is from before this installation began, at %s; nothing was imported", file, began)
	}
	printf("Imported %s from %s.\n", textfmt.Count(receipt.Added, "check"), textfmt.Count(len(deliveries), "place"))
	for _, left := range []struct {
		rows int
		why  string
	}{{receipt.Known, "already imported"}, {receipt.Early, "from before this installation began, at " + began}, {unmade, "without a result"}} {
		if left.rows > 0 {
			printf("Left out %s %s.\n", textfmt.Count(left.rows, "row"), left.why)
		}
	}
	return nil
}
