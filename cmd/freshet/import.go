package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/daemon"
	"freshet/cmd/freshet/internal/terminal"
	"freshet/crawl/archive"
	"freshet/internal/config"
	"freshet/internal/page"
	"freshet/internal/textfmt"
	"freshet/internal/weburl"
)

func importCommand(a *app) *cobra.Command {
	var base string
	var force, keep bool
	cmd := &cobra.Command{
		Use:   "import FILE... | import DIR --url BASE [--force | --keep]",
		Short: "Store pages from JSON Lines, WARC or a folder, without crawling",
		Long: "Reads JSON Lines with \"url\", \"title\" and \"text\", and optionally \"lang\" and \"published\"; - is standard input.\n" +
			"A web archive (WARC) is known by its content. Either kind of file may be gzipped.\n" +
			"With --url, reads a folder of HTML, PDF and text files as if it were served there.\n" +
			"Pages of an earlier import of that folder whose files are gone are removed at once.\n" +
			"Nobody is contacted and no fetch is scheduled. The pages are searchable after the next build.\n" +
			"What cannot be read is named, the rest is kept, and the status is 1.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if base, err = checkImportArgs(args, base); err != nil {
				return err
			}
			if base == "" && (force || keep) {
				return usagef("--force and --keep go with a folder and its --url; an import of a file only adds")
			}
			cfg, err := config.Load(a.dir)
			if err != nil {
				return err
			}
			im := importer{
				app: a, client: a.client(),
				seen: map[string]bool{}, out: map[page.Reason]int{}, skipped: map[string][]string{}, unread: map[string]bool{},
			}
			im.files.Agent = cfg.Bot.Name
			im.files.Sites, err = daemon.Sites.Call(cmd.Context(), im.client, daemon.None{})
			switch {
			case err != nil:
			case base != "":
				err = im.takeFolders(cmd.Context(), folderImport{args, base, force, keep})
			default:
				err = im.takeFiles(cmd.Context(), args)
			}
			a.screen.Progress("")
			return im.report(errors.Join(err, im.client.Close()))
		},
	}
	cmd.Flags().StringVar(&base, "url", "", "the `URL` at which the folder is served")
	cmd.Flags().BoolVar(&force, "force", false, "remove the pages whose files are gone even if they are more than half")
	cmd.Flags().BoolVar(&keep, "keep", false, "keep the pages whose files are gone")
	cmd.MarkFlagsMutuallyExclusive("force", "keep")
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
	files  archive.Reader
	batch  daemon.ImportBatch
	bytes  int

	seen          map[string]bool
	out           map[page.Reason]int
	bad, repeated int
	// skipped lists a folder's files by why they were not read, and unread has the JSON keys that were not.
	skipped map[string][]string
	unread  map[string]bool
	// earlier is nil unless pages whose files are gone are to be removed.
	earlier *archive.FolderDiff
	gone    []string
	// refusal says why the disk took no pages.
	refusal string
}

type folderImport struct {
	dirs        []string
	base        string
	force, keep bool
}

func (im *importer) takeFolders(ctx context.Context, f folderImport) error {
	if !f.keep {
		if err := im.recall(ctx, f); err != nil {
			return err
		}
	}
	for _, dir := range f.dirs {
		if err := im.take(ctx, im.files.Folder(ctx, dir, f.base)); err != nil {
			return err
		}
	}
	if f.keep {
		return nil
	}
	for urls := range slices.Chunk(im.earlier.Gone(), batchPages) {
		for _, url := range urls {
			im.batch.Pages = append(im.batch.Pages, archive.Item{URL: url, Out: page.Dropped})
		}
		if err := im.flush(ctx); err != nil {
			return err
		}
		im.gone = append(im.gone, urls...)
	}
	return nil
}

// recall finds the folders' earlier pages, and stops an import that looks like one of the wrong folder.
func (im *importer) recall(ctx context.Context, f folderImport) error {
	stored, err := daemon.Imports.Call(ctx, im.client, archive.FolderURL(f.base))
	if err != nil {
		return err
	}
	earlier := archive.CompareFolders(f.dirs, f.base, stored)
	if f.force {
		earlier.ClaimDoubtful()
	} else if 2*earlier.Missing > earlier.Pages {
		return fmt.Errorf("nothing was imported: %s of the %s that came from a folder at %s would be removed, since their files are not in this one; "+
			"if that is right, add --force, or --keep to leave them", textfmt.Number(earlier.Missing), textfmt.Count(earlier.Pages, "page"), f.base)
	}
	im.earlier = earlier
	return nil
}

func (im *importer) takeFiles(ctx context.Context, paths []string) error {
	for _, path := range paths {
		if err := im.takeFile(ctx, path); err != nil {
			return err
		}
	}
	return nil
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
		return im.take(ctx, im.files.File(ctx, "standard input", input))
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return im.take(ctx, im.files.File(ctx, path, file))
}

func (im *importer) take(ctx context.Context, pages iter.Seq[archive.Item]) error {
	for p := range pages {
		if err := ctx.Err(); err != nil {
			return err
		}
		if p.Skipped != "" {
			im.skipped[p.Skipped] = append(im.skipped[p.Skipped], p.Place)
			continue
		}
		if im.earlier != nil {
			im.earlier.Saw(p)
		}
		for _, key := range p.Unread {
			im.unread[key] = true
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
			im.screen.Progress("read " + textfmt.Count(len(im.seen), "page"))
		}
	}
	return im.flush(ctx)
}

func (im *importer) flush(ctx context.Context) error {
	if len(im.batch.Pages) == 0 {
		return nil
	}
	done, err := daemon.Import.Call(ctx, im.client, im.batch)
	if err == nil {
		im.batch, im.bytes, im.refusal = daemon.ImportBatch{Tally: done.Tally}, 0, cmp.Or(im.refusal, done.Refusal)
	}
	return err
}
