package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/cmd/freshet/internal/terminal"
	"freshet/crawl"
	"freshet/internal/config"
	"freshet/internal/page"
	"freshet/internal/weburl"
	"freshet/internal/words"
)

func importCommand(a *app) *cobra.Command {
	var base string
	cmd := &cobra.Command{
		Use:   "import FILE... | import DIR --url BASE",
		Short: "Store pages from JSON Lines, WARC or a folder, without crawling",
		Long: "Reads JSON Lines with \"url\", \"title\" and \"text\", and optionally \"lang\" and \"published\"; - is standard input.\n" +
			"A web archive (WARC) is known by its content. Either kind of file may be gzipped.\n" +
			"With --url, reads a folder of HTML, PDF and text files as if it were served there.\n" +
			"Nobody is contacted and no fetch is scheduled. The pages are searchable after the next build.\n" +
			"What cannot be read is named, the rest is kept, and the status is 1.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if base, err = checkImportArgs(args, base); err != nil {
				return err
			}
			cfg, err := config.Load(a.dir)
			if err != nil {
				return err
			}
			im := importer{app: a, client: a.client(), seen: map[string]bool{}, out: map[page.Reason]int{}}
			im.files.Agent = cfg.Bot.Name
			for i := 0; i < len(args) && err == nil; i++ {
				if base != "" {
					err = im.take(cmd.Context(), crawl.ReadFolder(cmd.Context(), args[i], base, cfg.Bot.Name))
				} else {
					err = im.takeFile(cmd.Context(), args[i])
				}
			}
			a.screen.Progress("")
			return im.report(errors.Join(err, im.client.Close()))
		},
	}
	cmd.Flags().StringVar(&base, "url", "", "the `URL` at which the folder is served")
	return cmd
}

// checkImportArgs finds mistakes before anything is stored, and returns base in normal form.
func checkImportArgs(paths []string, base string) (string, error) {
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case path == "-" && base == "":
		case err != nil && strings.Contains(path, "://"):
			return "", usagef("import reads local files; to crawl %s, use `freshet add`", path)
		case err != nil:
			return "", fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
		case info.IsDir() && base == "":
			return "", usagef("%s is a folder; say with --url where it is served, as in --url https://example.org/docs/", path)
		case !info.IsDir() && base != "":
			return "", usagef("--url goes with a folder, and %s is a file, in which each page has its own URL", path)
		}
	}
	if base == "" {
		return "", nil
	}
	base, err := weburl.Complete(base)
	if err != nil {
		return "", usagef("--url %w", err)
	}
	if strings.Contains(base, "?") {
		return "", usagef("--url must name a folder, without a query")
	}
	if strings.HasSuffix(base, "/index.html") {
		base = weburl.Folder(base)
	}
	return base, nil
}

const (
	// A batch is one transaction. Larger ones save little, and hold up the crawler's writes.
	batchPages = 1000
	batchBytes = 2 << 20
	maxNamed   = 100
)

type importer struct {
	*app
	client *daemon.Client
	files  crawl.FileReader
	batch  daemon.ImportBatch
	bytes  int

	seen          map[string]bool
	out           map[page.Reason]int
	bad, repeated int
}

func (im *importer) takeFile(ctx context.Context, path string) error {
	if path == "-" {
		// A read of standard input cannot be interrupted, but one of a pipe can.
		input, feed := io.Pipe()
		defer context.AfterFunc(ctx, func() { input.CloseWithError(ctx.Err()) })()
		go func() {
			_, err := io.Copy(feed, os.Stdin)
			feed.CloseWithError(err)
		}()
		return im.take(ctx, im.files.Read(ctx, "standard input", input))
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return im.take(ctx, im.files.Read(ctx, path, file))
}

func (im *importer) take(ctx context.Context, pages iter.Seq[crawl.Imported]) error {
	for p := range pages {
		if err := ctx.Err(); err != nil {
			return err
		}
		if p.Err != nil {
			if im.bad++; im.bad <= maxNamed {
				im.say("%s", terminal.Line(p.Place+": "+p.Err.Error()))
			}
			continue
		}
		if im.seen[p.URL] {
			im.repeated++
		}
		im.seen[p.URL] = true
		im.out[p.Out]++
		im.batch.Pages, im.bytes = append(im.batch.Pages, p), im.bytes+len(p.Page.Data)
		if len(im.batch.Pages) == batchPages || im.bytes >= batchBytes {
			if err := im.flush(ctx); err != nil {
				return err
			}
			im.screen.Progress("read " + words.Count(len(im.seen), "page"))
		}
	}
	return im.flush(ctx)
}

func (im *importer) flush(ctx context.Context) error {
	if len(im.batch.Pages) == 0 {
		return nil
	}
	tally, err := daemon.Import.Call(ctx, im.client, im.batch)
	if err == nil {
		im.batch, im.bytes = daemon.ImportBatch{Tally: tally}, 0
	}
	return err
}

// report says what was stored, also before an error, and returns the command's result.
func (im *importer) report(err error) error {
	t := im.batch.Tally
	stored := t.Added + t.Changed + t.Unchanged
	if stored > 0 || err == nil && len(im.seen) > 0 {
		printf("Imported %s: %s new, %s changed, %s unchanged\n", words.Count(stored, "page"),
			words.Number(t.Added), words.Number(t.Changed), words.Number(t.Unchanged))
	}
	for _, note := range []struct {
		pages int
		text  string
	}{
		{im.repeated, "Repeated: %s had the URL of an earlier one, and replaced it."},
		{t.Quarantined, "Quarantined: %s failed the page checks; `freshet quarantine` says why."},
		{t.Ordered, "Kept out: %s under a legal or owner's removal; see `freshet remove --list`."},
		{t.Withdrawn, "Kept out: %s that the site itself has deleted or forbidden."},
		{im.out[page.NoIndex], "Left out: %s marked noindex."},
		{im.out[page.Moved], "Left out: %s with only a redirect, or with another file as the canonical one."},
		{im.out[page.Gone] + im.out[page.NotFound], "Left out: %s that answered 404 or 410."},
		{t.Outdated, "Left out: %s of which the store has a later copy."},
	} {
		if note.pages > 0 {
			im.say(note.text, words.Count(note.pages, "page"))
		}
	}
	im.reportPassed()
	if t.Added+t.Changed > 0 {
		im.say("`freshet build` makes the new and changed pages searchable.")
	}
	switch {
	case err != nil:
		return err
	case im.bad > maxNamed:
		return fmt.Errorf("could not use %d lines, records or files; the first %d are named above", im.bad, maxNamed)
	case im.bad > 0:
		return fmt.Errorf("could not use %d of the lines, records or files, as named above; mend them and import again", im.bad)
	case len(im.seen) == 0:
		return errors.New("no page was found: a file must hold JSON Lines or WARC, and a folder .html, .pdf or .txt files")
	}
	return nil
}

func (im *importer) reportPassed() {
	if n := im.files.Passed.Unreadable; n > 0 {
		im.say("Passed over: %s of images, scripts, robots.txt and the like.", words.Count(n, "capture"))
	}
	if n := im.files.Passed.Failed; n > 0 {
		im.say("Passed over: %s with an error or a temporary redirect.", words.Count(n, "capture"))
	}
	if n := im.files.Passed.Orphans; n > 0 {
		im.say("Passed over: %s that only referred to a capture in another file, or far back in this one.", words.Count(n, "revisit"))
	}
}
