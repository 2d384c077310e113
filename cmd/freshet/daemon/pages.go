package daemon

import (
	"context"
	"net/http"
	"net/url"

	"freshet/transparency"
	"freshet/web"
)

// pages returns the handler of every route.
func (d *Daemon) pages(context.Context) (http.Handler, error) {
	public, err := url.Parse(d.config.PublicURL)
	if err != nil {
		return nil, err
	}
	return d.service.probe.Recognize(web.New(web.Options{
		PublicURL:  public,
		Config:     d.config,
		Version:    Version,
		Reports:    transparency.NewPublic(d.reporter),
		Searcher:   countingSearcher{d.releaser.Searcher(), d},
		Trackers:   d.hub,
		Exposure:   d.store,
		Status:     d.publicStatus,
		Fresh:      d.service.probe.Report,
		Inspect:    d.publicInspection,
		Subscriber: d.push.subscriber,
		IndexNow:   d.push.indexNow,
		Owners:     d.push.owners.Serve,
		Shed:       d.service.counters.Shed,
		Proxies:    &d.service.proxies,
		Operator:   d.console.routes,
	})), nil
}
