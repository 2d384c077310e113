package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/cmd/freshet/internal/sourcelist"
	"freshet/cmd/freshet/internal/terminal"
	"freshet/crawl"
	"freshet/internal/weburl"
	"freshet/internal/words"
)

func addCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add URL... [--from FILE] [--trusted] [--own] [--aggregate]",
		Short: "Follow sites, feeds or sitemaps",
		Long: "Adds sources without fetching them. A site's scope is its URL's folder; a feed's is its entries,\n" +
			"wherever they are. Adding a source again replaces its flags.",
	}
	flags := addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		additions, err := flags.additions(args)
		if err != nil {
			return err
		}
		if len(additions) == 0 {
			return usagef("give the URL of a site, a feed or a sitemap, or a list of them with --from FILE")
		}
		results, err := ask(cmd.Context(), a, daemon.Add, additions)
		if err == nil {
			printAdded(a, results)
		}
		return err
	}
	return cmd
}

func printAdded(a *app, results []crawl.Added) {
	advice := ""
	for _, added := range results {
		switch {
		case !added.Known:
			printf("Added %s\n", added.URL)
		case added.Changed:
			printf("Updated %s\n", added.URL)
		default:
			printf("Already following %s\n", added.URL)
		}
		if added.Warning != "" {
			advice = "Note: " + added.Warning + "."
		} else if advice == "" && (!added.Known || added.Changed) {
			advice = "Nothing is fetched until the daemon's next run, or `freshet crawl`."
		}
	}
	if advice != "" {
		a.say("%s", advice)
	}
}

// additionFlags are the flags that `add` and `run` share.
type additionFlags struct {
	settings crawl.Addition
	from     []string
}

func addFlags(cmd *cobra.Command) *additionFlags {
	f, flags := &additionFlags{}, cmd.Flags()
	flags.StringArrayVar(&f.from, "from", nil, "also add the URLs in a `file`: a list, CSV or OPML; - is standard input")
	flags.BoolVar(&f.settings.Trusted, "trusted", false, "make its pages searchable at once, by the fast path")
	flags.BoolVar(&f.settings.Own, "own", false, "it is your own server: no pause but those that it asks for")
	flags.BoolVar(&f.settings.Aggregate, "aggregate", false, "it is one feed for all the blogs of a server, to poll in their place")
	flags.BoolVar(&f.settings.Relay, "relay", false, "pass its feed's new entries on to the subscribers of our WebSub hub")
	flags.StringArrayVar(&f.settings.Include, "include", nil, "take only pages that match a `pattern`, such as /manual/; may be repeated")
	flags.StringArrayVar(&f.settings.Exclude, "exclude", nil, "leave out pages that match a `pattern`, such as *.pdf$; may be repeated")
	flags.StringVar(&f.settings.Select, "select", "", "a CSS `selector` for the main text")
	flags.StringVar(&f.settings.Omit, "omit", "", "a CSS `selector` for what to leave out of the text")
	flags.IntVar(&f.settings.Budget, "budget", 0, "the most `pages` to take (default crawl.page_budget)")
	return f
}

// additions returns the URLs of the command line and of the files, each with the flags.
func (f *additionFlags) additions(args []string) (additions []crawl.Addition, err error) {
	seen := map[string]bool{}
	add := func(url string) {
		if addition := f.settings; !seen[url] {
			addition.URL, seen[url] = url, true
			additions = append(additions, addition)
		}
	}
	for _, arg := range args {
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() {
			return nil, usagef("%s is a file; to add the URLs in it, give it with --from", arg)
		}
		url, err := weburl.Complete(arg)
		if err != nil {
			return nil, usageError{err}
		}
		add(url)
	}
	for _, path := range f.from {
		list, err := readList(path)
		if err != nil {
			return nil, err
		}
		for _, entry := range list.Entries {
			add(entry.URL)
		}
	}
	return additions, nil
}

// readList reads a file of sources, and names the lines that it cannot use.
func readList(path string) (list sourcelist.List, err error) {
	var data []byte
	if path == "-" {
		path = "standard input"
		data, err = io.ReadAll(os.Stdin)
	} else {
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return list, fmt.Errorf("read the list of sources: %w", err)
	}
	if list, err = sourcelist.Read(data); err != nil {
		return list, fmt.Errorf("%s: %w", path, err)
	}
	for _, skipped := range list.Skipped {
		fmt.Fprintln(os.Stderr, terminal.Line(fmt.Sprintf("%s, line %d: skipped %.120q: %s", path, skipped.Line, skipped.Text, skipped.Reason)))
	}
	if len(list.Entries) == 0 {
		return list, fmt.Errorf("%s has no web address that can be used (%s skipped); write one URL on each line",
			path, words.Count(len(list.Skipped), "line"))
	}
	return list, nil
}
