package main

import (
	"context"
	"fmt"
	"net/url"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/crawl/archive"
	"freshet/internal/page"
	"freshet/internal/textfmt"
	"freshet/web/admin/api"
)

func exportCommand(a *app) *cobra.Command {
	var format string
	var limited bool
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write every page to standard output as JSON Lines or WARC",
		Long: "Writes the latest content of every page that is not removed, in the order of their URLs.\n" +
			"`freshet import` reads it back. Sources, removals and history are not in it; `freshet backup` keeps those.\n" +
			"Nor are rights, so the pages that not everyone may see are left out unless you give --limited.\n" +
			"The store keeps a page's text and links but not its markup, so WARC holds conversion records, not responses.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			out, err := newPageWriter(format)
			if err != nil {
				return err
			}
			var pages, withheld int
			err = a.withAPI(func(c api.Client) error {
				pages, withheld, err = export(cmd.Context(), a, c, out, limited)
				return err
			})
			if flushErr := out.Flush(); err == nil { // what was read before an error is kept
				err = flushErr
			}
			if err == nil {
				a.say("Exported %s.", textfmt.Count(pages, "page"))
			}
			if err == nil && withheld > 0 {
				a.say("Left out %s that not everyone may see. Give --limited to export those too.", textfmt.Count(withheld, "page"))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&limited, "limited", false, "also write the pages that not everyone may see; the file does not say who may")
	cmd.Flags().StringVar(&format, "format", "jsonl", "jsonl, warc or warc.gz")
	return cmd
}

type pageWriter interface {
	Write(page.Page) error
	Flush() error
}

func newPageWriter(format string) (pageWriter, error) {
	switch {
	case format == "jsonl":
		return lineWriter{}, nil
	case format != "warc" && format != "warc.gz":
		return nil, usagef("--format is %q; choose jsonl, warc or warc.gz", format)
	case term.IsTerminal(int(os.Stdout.Fd())):
		return nil, usagef("send the archive to a file, as in `freshet export --format %[1]s > pages.%[1]s`", format)
	}
	return archive.NewWARCWriter(os.Stdout, format == "warc.gz", daemon.Version)
}

type lineWriter struct{}

func (lineWriter) Write(p page.Page) error {
	return printJSON(struct {
		URL        string `json:"url"`
		Collection string `json:"collection,omitempty"`
		page.Content
	}{p.URL, p.Collection, p.Content})
}

func (lineWriter) Flush() error { return nil }

func export(ctx context.Context, a *app, c api.Client, out pageWriter, limited bool) (pages, withheld int, err error) {
	for after := ""; ctx.Err() == nil; {
		batch, err := api.Get[[]page.Page](ctx, c, "/export", url.Values{"after": {after}})
		if err != nil || len(batch) == 0 {
			return pages, withheld, err
		}
		for _, p := range batch {
			if after = p.URL; p.Limited && !limited {
				withheld++
				continue
			}
			if err := out.Write(p); err != nil {
				return pages, withheld, fmt.Errorf("write the pages: %w", err)
			}
			pages++
		}
		if !term.IsTerminal(int(os.Stdout.Fd())) {
			a.screen.Progress("exported " + textfmt.Count(pages, "page"))
		}
	}
	return pages, withheld, ctx.Err()
}
