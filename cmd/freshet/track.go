package main

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/terminal"
	"freshet/freshness/track"
	"freshet/internal/textfile"
	"freshet/web/admin/describe"
)

const logTime = "2006-01-02 15:04:05"

func trackCommand(a *app) *cobra.Command {
	cmd := trackListCommand(a)
	cmd.Use, cmd.Short = "track", "Push new pages that match a query to a webhook, and see the hub's subscribers"
	cmd.Long = "Any query is a feed at /track?q= without this command. Here you add webhooks for queries,\n" +
		"list them with the WebSub subscribers, and read the log of deliveries."
	cmd.AddCommand(trackAddCommand(a), trackListCommand(a), trackPreviewCommand(a), trackLogCommand(a), &cobra.Command{
		Use:   "remove ID",
		Short: "End a webhook or a subscription, with the deliveries that wait for it",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.do(cmd.Context(), "/trackers/remove", url.Values{"id": args})
		},
	})
	return cmd
}

// trackedQuery takes a query, or --all in its place, so that a forgotten one does not track everything.
func trackedQuery(cmd *cobra.Command) func(args []string) (url.Values, error) {
	all := cmd.Flags().Bool("all", false, "every new page, in place of a query")
	groups := cmd.Flags().StringArray("group", nil, "also the pages of this `group`, or with '*' those for all who are signed in; may be repeated")
	return func(args []string) (url.Values, error) {
		query := strings.TrimSpace(strings.Join(args, " "))
		if *all == (query != "") {
			return nil, usagef("give either a query or --all")
		}
		return url.Values{"query": {query}, "all": {strconv.FormatBool(*all)}, "group": *groups}, nil
	}
}

func trackAddCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add QUERY --webhook URL [--secret-file FILE]",
		Short: "Send each new page that matches to a webhook, as signed JSON",
	}
	query := trackedQuery(cmd)
	address := cmd.Flags().String("webhook", "", "the `URL` to POST to")
	secretFile := cmd.Flags().String("secret-file", "", "a `file` that holds the key to sign with; without it, one is made")
	asJSON := cmd.Flags().Bool("json", false, "print the id and the secret as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		fields, err := query(args)
		if err != nil {
			return err
		}
		if strings.TrimSpace(*address) == "" {
			return usagef("give the address to deliver to with --webhook URL")
		}
		fields.Set("webhook", *address)
		if *secretFile != "" {
			secret, err := textfile.ReadSecret(*secretFile)
			if err != nil {
				return err
			}
			fields.Set("secret", secret)
		}
		job, err := post[track.Added](cmd.Context(), a, "/trackers/add", fields)
		if *secretFile == "" {
			job.Lines = append(job.Lines, "Secret "+job.Result.Secret)
		}
		return present(job.Result, err, *asJSON, func() { a.tell(job.Lines, job.Notes) })
	}
	return cmd
}

func trackListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the webhooks and the WebSub subscribers", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		subscribers, err := getList[track.Subscriber](cmd.Context(), a, "/trackers")
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(subscribers)
		case len(subscribers) == 0:
			a.say("Nothing is pushed to anyone. `freshet track add QUERY --webhook URL` starts that.")
		}
		for _, s := range subscribers {
			printf("%s  %s\n%*s  %s\n", s.ID, terminal.Line(describe.Tracked(s)), len(s.ID), "", strings.Join(describe.Receiver(s), "; "))
		}
		return nil
	}
	return cmd
}

func trackPreviewCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "preview QUERY", Short: "Show the latest past pages that a tracker would have sent, and send nothing"}
	query := trackedQuery(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print them as the body that a webhook gets")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		fields, err := query(args)
		if err != nil {
			return err
		}
		job, err := post[track.WebhookBody](cmd.Context(), a, "/trackers/preview", fields)
		body := job.Result
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(body)
		case len(body.Pages) == 0:
			a.say("No page matches so far.")
		}
		for _, p := range body.Pages {
			printf("%s  %s\n%*s  %s\n", p.Searchable.Local().Format(logTime), terminal.Line(cmp.Or(p.Title, "(no title)")), len(logTime), "", p.URL)
		}
		return nil
	}
	return cmd
}

func trackLogCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "log [ID]", Short: "Show the latest attempts at delivery", Args: cobra.MaximumNArgs(1)}
	limit := cmd.Flags().Int("limit", 50, "the most `attempts` to show")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *limit < 1 {
			return usagef("--limit must be 1 or more")
		}
		page, err := get[struct{ Deliveries []track.Attempt }](cmd.Context(), a, "/trackers", url.Values{"id": args, "deliveries": {strconv.Itoa(*limit)}})
		attempts := page.Deliveries
		slices.Reverse(attempts)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(attempts)
		case len(attempts) == 0:
			a.say("No delivery has been attempted%s.", strings.Join(append([]string{""}, args...), " to "))
		}
		for _, at := range attempts {
			details := terminal.Line(strings.Join(describe.Attempt(at), ", "))
			printf("%s  %s  %s  %-9s  %s\n", at.At.Local().Format(logTime), at.To, at.Delivery, at.Outcome, details)
		}
		return nil
	}
	return cmd
}
