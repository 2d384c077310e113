package daemon

import (
	"cmp"
	"context"

	"freshet/crawl"
)

// Check fetches a URL as the crawler would, and indexes nothing.
var Check = operation("check", (*Daemon).checkURL)

func (d *Daemon) checkURL(ctx context.Context, check crawl.Check, progress Progress) (crawl.Reading, error) {
	check.Agent = cmp.Or(check.Agent, d.config.Bot.Name)
	progress("fetching " + check.Target + ", after robots.txt and the site's pause")
	return d.crawler.CheckURL(ctx, check)
}
