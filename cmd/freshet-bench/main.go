// Command freshet-bench measures the freshet binary against its peers and its targets, and prints a Markdown table.
// docs/performance.md gives the method of each row.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet-bench/internal/peer"
	"freshet/cmd/freshet-bench/internal/table"
)

// A row measures what one target is about, which may take several lines of the table.
type row struct {
	name, about string
	measure     func(*bench, context.Context) ([]table.Line, error)
}

// rows are in an order in which each finds what the earlier ones have built.
var rows = []row{
	{"build", "build from the store, against Bleve's default mapping", (*bench).build},
	{"queries", "queries per CPU second, against Xapian and Tantivy", at(1, (*bench).queries)},
	{"change", "builds with 1% of the pages changed, against a full one", at(1, (*bench).change)},
	{"http", "the same through HTTP with snippets, against stock Bleve", (*bench).overHTTP},
	{"typing", "each keystroke of 200 queries through HTTP", (*bench).typing},
	{"meaning", "everyday questions and Python's index, with a model against words alone", (*bench).meaning},
	{"sections", "ranking of Python's manual by its own index, against Pagefind", (*bench).sections},
	{"switch", "search during a build and a switch, against search at rest", (*bench).duringSwitch},
	{"folder", "folder of HTML to live version, against omindex", (*bench).folder},
	{"embed", "passages embedded per CPU second, against ONNX Runtime", (*bench).embedding},
	{"build10", "memory and time of a build at ten times the corpus", (*bench).buildTenfold},
	{"queries10", "queries at ten times the corpus", at(tenfold, (*bench).queries)},
	{"change10", "builds with 1% changed at ten times the corpus", at(tenfold, (*bench).change)},
	{"million", "a million generated pages, from import to restore", (*bench).million},
	{"heavy", "requests that look at most pages, at 15 times the corpus", (*bench).heavy},
	{"costly", "other visitors beside a costly one, at 15 times the corpus", (*bench).besideCostlyVisitor},
	{"status", "the first /status and report after a start, at 15 times the corpus", (*bench).firstStatus},
	{"crawl", "crawl of an own site against wget2, and its recrawl", (*bench).ownCrawl},
	{"render", "crawl of a docsify site and a Vite application in a browser", (*bench).renderedCrawl},
	{"polite", "polite crawl of 300 loopback addresses", (*bench).politeCrawl},
	{"workers", "the daemon's CPU while workers crawl an own site, against crawling alone", (*bench).ownWithWorkers},
	{"workers300", "the same for a polite crawl of 300 loopback addresses", (*bench).politeWithWorkers},
	{"frontier", "daemon memory and store size with a million URLs", (*bench).frontier},
	{"soak", "daemon memory while it crawls, searches and releases", (*bench).soak},
}

// at makes a row of a measurement on that many copies of the corpus.
func at(copies int, measure func(*bench, context.Context, int) ([]table.Line, error)) func(*bench, context.Context) ([]table.Line, error) {
	return func(b *bench, ctx context.Context) ([]table.Line, error) { return measure(b, ctx, copies) }
}

func main() {
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	if stop(); err != nil {
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	var b bench
	var skip []string
	cmd := &cobra.Command{
		Use:  "freshet-bench [ROW...]",
		Long: "Measures Freshet and its peers in turn, and prints a Markdown table. Without a ROW it measures all:\n",
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, names []string) error {
			chosen, err := choose(names, skip)
			if err != nil {
				return err
			}
			return b.run(cmd.Context(), chosen)
		},
		SilenceUsage: true, CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	for _, r := range rows {
		cmd.Long += fmt.Sprintf("\n  %-10s %s", r.name, r.about)
	}
	flags := cmd.Flags()
	flags.StringVar(&b.corpus, "corpus", os.Getenv("FRESHET_CORPUS"), "a `folder` with a folder of HTML for each site (or FRESHET_CORPUS)")
	flags.StringVar(&b.work, "work", filepath.Join(os.TempDir(), "freshet-bench"), "the `folder` that keeps pages and indexes between runs")
	flags.StringVar(&b.binary, "freshet", "", "the `binary` to measure (default: freshet, beside this program)")
	flags.StringVar(&b.model, "model", "", "the `folder` of a model, with its ONNX export, for the row embed")
	flags.IntVar(&b.rounds, "rounds", 5, "rounds of the rows queries and queries10")
	flags.IntVar(&b.longRounds, "long-rounds", 3, "rounds of the other rows, but for change, change10, million, frontier and soak, which run once")
	flags.IntVar(&b.generated, "pages", 1_000_000, "how many pages the row million generates")
	flags.DurationVar(&b.soakFor, "soak", time.Hour, "how long the soak lasts")
	flags.StringSliceVar(&skip, "skip", nil, "`rows` to leave out")

	// Bleve gets processes of its own, to be measured as the others are.
	cmd.AddCommand(&cobra.Command{
		Use: bleveBuildRole + " PAGES INDEX", Hidden: true, Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error { return peer.IndexDefault(args[0], args[1]) },
	}, &cobra.Command{
		Use: bleveServeRole + " INDEX", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return peer.Serve(cmd.Context(), args[0]) },
	})
	return cmd
}

func choose(names, skip []string) (chosen []row, err error) {
	var known []string
	for _, r := range rows {
		known = append(known, r.name)
		if (len(names) == 0 || slices.Contains(names, r.name)) && !slices.Contains(skip, r.name) {
			chosen = append(chosen, r)
		}
	}
	for _, name := range slices.Concat(names, skip) {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no row %q; the rows are %s", name, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}

// run prints each row as it ends. One that fails is named, and the others go on.
func (b *bench) run(ctx context.Context, chosen []row) (failures error) {
	if err := b.open(); err != nil {
		return err
	}
	fmt.Printf("%s\n\n%s\n", b.describe(), table.Header)
	for _, r := range chosen {
		start := time.Now()
		lines, err := b.measure(ctx, r)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			log.Printf("%s: %v", r.name, err)
			failures = errors.Join(failures, fmt.Errorf("%s was not measured", r.name))
		}
		for _, line := range lines {
			fmt.Println(line)
		}
		log.Printf("%s took %s", r.name, time.Since(start).Round(time.Second))
	}
	return failures
}
