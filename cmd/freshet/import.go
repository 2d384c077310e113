package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/cmd/freshet/internal/terminal"
	"freshet/crawl/archive"
	"freshet/crawl/extract"
	"freshet/crawl/source"
	"freshet/internal/config"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
	"freshet/web/admin/api"
)

func importCommand(a *app) *cobra.Command {
	var base, collection string
	var force, keep bool
	cmd := &cobra.Command{
		Use:   "import FILE... | import DIR --url BASE [--collection NAME] [--force | --keep]",
		Short: "Store pages from JSON Lines, WARC or a folder, without crawling",
		Long: "Reads JSON Lines with \"url\", \"title\" and \"text\", and optionally \"lang\", \"published\" and \"collection\"; - is standard input.\n" +
			"A web archive (WARC) is known by its content. Either kind of file may be gzipped.\n" +
			"With --url, reads a folder of pages and documents as if it were served there.\n" +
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
			im := &importer{app: a, base: base, force: force, keep: keep}
			im.sender.Reader.Agent, im.sender.Reader.Documents = cfg.Bot.Name, extract.NewReader(cfg.Tika)
			if cmd.Flag("collection").Changed {
				if im.sender.Collection, err = importCollection(collection); err != nil {
					return err
				}
			}
			a.ifMissing = daemon.Create
			return im.report(a.withAPI(func(c api.Client) error { return im.run(cmd.Context(), c, args) }))
		},
	}
	cmd.Flags().StringVar(&base, "url", "", "the `URL` at which the folder is served")
	cmd.Flags().StringVar(&collection, "collection", "", "file the pages under a collection with this `name`; without it they stay in the one that they have")
	cmd.Flags().BoolVar(&force, "force", false, "remove the pages whose files are gone even if they are more than half")
	cmd.Flags().BoolVar(&keep, "keep", false, "keep the pages whose files are gone")
	cmd.MarkFlagsMutuallyExclusive("force", "keep")
	return cmd
}

// importCollection takes an empty name for no collection.
func importCollection(typed string) (*string, error) {
	name, err := page.CollectionName(typed)
	if err != nil && typed != "" {
		return nil, usagef("--collection %w", err)
	}
	return &name, nil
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

// maxNamed is how many unusable lines, records or files are named.
const maxNamed = 100

type importer struct {
	*app
	// base is the URL at which the folders are served. Without one, the paths are files.
	base        string
	force, keep bool

	sender   archive.Sender
	unusable int
}

func (im *importer) run(ctx context.Context, c api.Client, paths []string) (err error) {
	// An import makes much garbage and keeps little, so Go would collect all the time. This ballast is never touched.
	defer runtime.KeepAlive(make([]byte, 64<<20))
	im.sender.Progress = im.screen.Progress
	im.sender.Send = func(ctx context.Context, batch archive.Batch) (archive.BatchResult, error) {
		job, err := api.PostJSON[archive.BatchResult](ctx, c, "/import", batch)
		return job.Result, err
	}
	im.sender.Unusable = func(item archive.Item) {
		if im.unusable++; im.unusable <= maxNamed {
			im.say("%s", terminal.Line(item.Place+": "+item.Err.Error()))
		}
	}
	if im.sender.Reader.Sites, err = api.Get[source.Sites](ctx, c, "/sources/sites", nil); err != nil {
		return err
	}
	if im.base == "" {
		return im.files(ctx, paths)
	}
	stored, err := api.Get[[]store.Listing](ctx, c, "/imports", url.Values{"url": {archive.FolderURL(im.base)}})
	if err != nil {
		return err
	}
	im.sender.Collection = cmp.Or(im.sender.Collection, archive.FolderCollection(im.base, stored)) // so new files join the others
	if im.keep {
		return im.sender.Folders(ctx, paths, im.base)
	}
	return im.sender.SyncFolders(ctx, paths, im.base, stored, im.force)
}

func (im *importer) files(ctx context.Context, paths []string) error {
	for _, path := range paths {
		if err := im.file(ctx, path); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) file(ctx context.Context, path string) error {
	if path == "-" {
		// A read of standard input cannot be interrupted, but one of a pipe can.
		input, feed := io.Pipe()
		defer context.AfterFunc(ctx, func() { input.CloseWithError(ctx.Err()) })()
		go func() {
			_, err := io.Copy(feed, os.Stdin)
			feed.CloseWithError(err)
		}()
		return im.sender.File(ctx, "standard input", input)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return im.sender.File(ctx, path, file)
}
