package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/cmd/freshet/internal/terminal"
	"freshet/crawl/check"
	"freshet/crawl/extract"
	"freshet/crawl/source"
	"freshet/internal/config"
	"freshet/internal/parallel"
	"freshet/internal/store"
	"freshet/internal/weburl"
	"freshet/web/admin/api"
	"freshet/web/admin/describe"
)

func checkCommand(a *app) *cobra.Command {
	var request check.Request
	var asJSON bool
	var login credentialsFile
	cmd := &cobra.Command{
		Use:   "check TARGET... [--url URL] [--agent NAME] [--render] [--json]",
		Short: "Show how a URL or a local file is read, and index nothing",
		Long: "Reads a page, document, feed, sitemap or robots.txt as the crawler would. A URL is fetched under robots.txt\n" +
			"and the usual pauses. A file may be gzipped, and needs no data folder; without --url, its relative\n" +
			"links are shown under http://localhost/. The status is 1 if a target could not be read.",
		Example: "  freshet check https://example.org/feed.xml\n  freshet check robots.txt --url https://example.org/private/",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, targets []string) (err error) {
			if strings.HasPrefix(request.URL, "/") && !strings.HasPrefix(request.URL, "//") {
				request.URL = "http://localhost" + request.URL // robots.txt tests only the path
			}
			if request.URL != "" {
				if request.URL, err = weburl.Complete(request.URL); err != nil {
					return usagef("--url %w", err)
				}
			}
			cfg, err := config.Load(a.dir)
			if err != nil {
				return err
			}
			request.Agent, request.Reader = cmp.Or(request.Agent, cfg.Bot.Name), extract.NewReader(cfg.Tika)
			if request.Credentials, err = login.read(cmd.Flag("credentials").Changed); err != nil {
				return err
			} else if request.Credentials != nil && len(targets) > 1 {
				return usagef("--credentials takes one URL, so that a wrong password is tried once")
			}
			a.ifMissing = daemon.UseScratch
			return a.withAPI(func(client api.Client) error {
				return checkAll(cmd.Context(), a, client, request, login, targets, asJSON)
			})
		},
	}
	cmd.Flags().StringVar(&request.URL, "url", "", "the `URL` that a file came from or, for robots.txt, the one to test")
	cmd.Flags().StringVar(&request.Agent, "agent", "", "show the rules for the crawler of this `name` (default: bot.name)")
	cmd.Flags().StringVar(&login.path, "credentials", "", "try the credentials in a `file`, as add takes them (default: those of the URL's source)")
	cmd.Flags().BoolVar(&request.Render, "render", false, "read a URL's page in a browser, as for a source that was added with --render")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a line of JSON for each target")
	return cmd
}

// checked is a target with its result, or with the URL that is still to be fetched.
type checked struct {
	check.Result
	target, url string
	err         error
}

func checkAll(ctx context.Context, a *app, client api.Client, request check.Request, login credentialsFile, targets []string, asJSON bool) error {
	var site source.Config
	if _, missing := os.Stat(filepath.Join(a.dir, store.FileName)); request.URL != "" && missing == nil { // a file needs no data folder
		sites, err := api.Get[source.Sites](ctx, client, "/sources/sites", nil)
		if err != nil {
			return err
		}
		site = sites.For(request.URL)
	}
	const filesAhead = 16
	failed, shown := 0, 0
	for c := range parallel.Map(slices.Values(targets), filesAhead, func(target string) checked { return checkLocally(ctx, request, site, target) }) {
		if c.url != "" {
			job, err := api.Post[check.Result](ctx, client, "/check", login.addTo(url.Values{
				"url": {weburl.WithRoute(c.url, c.target)}, "test": {request.URL}, "agent": {request.Agent}, "render": {strconv.FormatBool(request.Render)},
			}))
			c.Result, c.err = job.Result, err
			a.screen.Progress("")
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if c.err != nil {
			failed++
		}
		switch {
		case asJSON:
			if err := printJSON(c.line()); err != nil {
				return err
			}
		case c.err != nil && len(targets) == 1:
			return fmt.Errorf("%s: %w", c.target, c.err)
		case c.err != nil:
			a.say("%s: %v", c.target, c.err)
		default:
			if shown++; shown > 1 {
				printf("\n")
			}
			c.show()
		}
	}
	if failed > 0 {
		return fmt.Errorf("could not read %d of %d", failed, len(targets))
	}
	return nil
}

// checkLocally reads a file. A target is a URL only if it plainly is one, so that a mistyped file name contacts nobody.
func checkLocally(ctx context.Context, request check.Request, site source.Config, target string) checked {
	c := checked{target: target}
	if _, statErr := os.Stat(target); statErr != nil {
		url, err := weburl.Complete(target)
		switch {
		case strings.Contains(target, "://"):
			c.url, c.err = url, errors.Unwrap(err)
			return c
		case strings.HasPrefix(url, "https://www.") || strings.HasPrefix(url, "http://"):
			c.url = url
			return c
		case errors.Is(statErr, os.ErrNotExist):
			c.err = errors.New("no such file; a web address must start with https:// or http://")
			return c
		}
	}
	if request.Render {
		c.err = errors.New("--render needs a URL, since a file has no server for its scripts and data")
		return c
	}
	request.Target = target
	c.Result, c.err = check.File(ctx, request, site)
	return c
}

// line is the target's line of JSON. Each kind has a type of its own, since they share field names.
func (c checked) line() any {
	type head struct {
		Target   string          `json:"target"`
		Kind     string          `json:"kind,omitempty"`
		Error    string          `json:"error,omitempty"`
		Response *check.Response `json:"response,omitempty"`
	}
	h := head{Target: c.target, Response: c.Response}
	switch {
	case c.err != nil:
		h.Error = c.err.Error()
		return h
	case c.Feed != nil:
		h.Kind = "feed"
		return struct {
			head
			*check.Feed
		}{h, c.Feed}
	case c.Sitemap != nil:
		h.Kind = "sitemap"
		return struct {
			head
			*check.Sitemap
		}{h, c.Sitemap}
	case c.Robots != nil:
		h.Kind = "robots"
		return struct {
			head
			*check.Robots
		}{h, c.Robots}
	}
	h.Kind = "page"
	return struct {
		head
		*check.Page
	}{h, c.Page}
}

// show prints the result for people.
func (c checked) show() {
	printf("%s\n", terminal.Line(c.target))
	for _, fact := range describe.Reading(c.Result, c.url) {
		printf("  %-12s %s\n", fact.Label, terminal.Line(fact.Text))
	}
	if c.Page != nil && c.Page.Text != "" {
		printf("\n%s\n", c.Page.Text)
	}
}
