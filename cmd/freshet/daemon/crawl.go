package daemon

import (
	"cmp"
	"context"
	"errors"
	"time"

	"freshet/crawl"
	"freshet/crawl/check"
	"freshet/crawl/source"
)

// The operations on the sources and the crawler.
var (
	Add     = operation("add", (*Daemon).addSources)
	Sources = operation("sources", (*Daemon).sources)
	Sites   = operation("sites", func(d *Daemon, _ context.Context, _ None, _ Progress) (source.Sites, error) {
		return d.crawler.Sites(), nil
	})
	Drop  = operation("drop", (*Daemon).drop)
	Crawl = operation("crawl", (*Daemon).crawlNow)
	Audit = operation("audit", func(d *Daemon, _ context.Context, _ None, _ Progress) (crawl.Report, error) {
		return d.crawler.Audit()
	})
	Resume = operation("resume", func(d *Daemon, _ context.Context, note string, _ Progress) (bool, error) {
		return d.crawler.Resume(note)
	})
)

// CrawlOrder asks for one run.
type CrawlOrder struct {
	All bool
	For time.Duration
}

func (d *Daemon) drop(ctx context.Context, url string, _ Progress) (crawl.Dropped, error) {
	dropped, err := d.crawler.Drop(url)
	if err != nil {
		return dropped, err
	}
	d.push.subscriber.Review()
	return dropped, d.releaser.CatchUp(ctx)
}

// crawlNow returns once searches show the run's removals and its fast-path pages.
// A run that left public sites alone for want of a contact has failed.
func (d *Daemon) crawlNow(ctx context.Context, order CrawlOrder, progress Progress) (crawl.Summary, error) {
	defer d.stirProbe()
	d.makeRoom(ctx)
	began := time.Now()
	summary, err := d.crawler.Run(ctx, crawl.RunOptions{
		All: order.All, Until: time.Now().Add(order.For), Progress: func(p crawl.Progress) { progress(p.String()) },
	})
	d.noteRun(began, summary.Backlog || err != nil)
	if trouble := d.diskTrouble(); trouble != "" {
		summary.Problems = append(summary.Problems, trouble)
	}
	if err != nil {
		return summary, err
	}
	if err = d.releaser.CatchUp(ctx); err == nil && summary.NeedsContact { // that is then the first problem
		err, summary.Problems = errors.New(summary.Problems[0]), summary.Problems[1:]
	}
	return summary, err
}

// Check fetches a URL as the crawler would, and indexes nothing.
var Check = operation("check", (*Daemon).checkURL)

func (d *Daemon) checkURL(ctx context.Context, request check.Request, progress Progress) (check.Result, error) {
	request.Agent = cmp.Or(request.Agent, d.config.Bot.Name)
	progress("fetching " + request.Target + ", after robots.txt and the site's pause")
	return d.crawler.CheckURL(ctx, request)
}
