package main

import (
	"net/url"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/cmd/freshet/internal/demo"
	"freshet/crawl/source"
	"freshet/freshness/track"
	"freshet/internal/config"
	"freshet/web/admin"
)

func demoCommand(a *app) *cobra.Command {
	var listen string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run everything on a built-in sample web, offline",
		Long:  "Serves a few sample sites on loopback and runs the real pipeline over them on a quick schedule.\nIt works in a temporary folder, which it deletes at the end.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := os.MkdirTemp("", "freshet-demo-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(dir)
			// In a file, so that other commands on the demo's folder see the same settings.
			if err := os.WriteFile(filepath.Join(dir, config.FileName), []byte(demo.Settings), 0o600); err != nil {
				return err
			}
			cfg, err := config.Load(dir)
			if err != nil {
				return err
			}
			sample, err := demo.Start(cmd.Context())
			if err != nil {
				return err
			}
			defer sample.Close()
			a.dir = dir
			if _, err := post[track.Added](cmd.Context(), a, "/trackers/add", url.Values{"query": {demo.TrackedQuery}, "webhook": {sample.Webhook}}); err != nil {
				return err
			}

			link, err := post[string](cmd.Context(), a, "/credentials/link", nil)
			if err != nil {
				return err
			}

			opts := daemon.Options{Dir: dir, Config: cfg, Listen: listen, Progress: a.screen.Progress}
			opts.Ready = func(url string) { printTour(url, dir, link.Result, sample) }
			for _, site := range sample.Sites {
				opts.Add = append(opts.Add, source.Config{URL: site.URL, Own: site.Own, Trusted: site.Trusted, Relay: site.Relay})
			}
			return daemon.Run(cmd.Context(), opts)
		},
	}
	cmd.Flags().StringVar(&listen, "listen", daemon.DefaultListen, "the `address` of the public pages")
	return cmd
}

func printTour(url, dir, code string, sample *demo.Web) {
	announce(url)
	printf("\nWhere to look\n")
	for _, stop := range demo.Tour {
		printf("  %-46s %s\n", url+stop.Path, stop.About)
	}
	printf("\nThe sample web\n")
	for _, site := range sample.Sites {
		printf("  %-46s %s\n", site.URL, site.About)
	}
	printf("  %-46s %s\n", sample.Webhook, "a webhook that a tracker tells of the blog's posts; leave it open")
	printf("\nAs the operator\n  %s\n  signs in to the console once; `freshet admin` prints another link\n", admin.Link(url, code))
	owner := sample.Owner
	printf("\nAs the blog's owner\n  %s/owners?site=%s  with the key %s\n", url, owner.Site, owner.Key)
	printf("  %s/indexnow?url=%s/notes/1&key=%s\n", url, owner.Site, owner.IndexNowKey)
	printf("\nIn another terminal, with FRESHET_DATA=%s\n  %s\n\n", dir, demo.Commands)
}
