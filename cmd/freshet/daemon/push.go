package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"freshet/crawl"
	"freshet/freshness/indexnow"
	"freshet/freshness/owners"
	"freshet/freshness/websub"
	"freshet/internal/store"
	"freshet/internal/textfmt"
	"freshet/internal/weburl"
)

// The operations on owners' proofs and on the sites that have submitted themselves.
var (
	Verify = operation("verify", func(d *Daemon, ctx context.Context, url string, _ Progress) (owners.Verification, error) {
		return d.push.owners.Verify(ctx, url)
	})
	Submissions = operation("submissions", func(d *Daemon, _ context.Context, _ None, _ Progress) ([]indexnow.Proposal, error) {
		return d.push.indexNow.Proposals()
	})
	Approve = operation("approve", func(d *Daemon, ctx context.Context, site string, _ Progress) (None, error) {
		if err := d.push.indexNow.Approve(ctx, site); err != nil {
			return None{}, err
		}
		return None{}, d.noteSourceChange()
	})
	Reject = operation("reject", func(d *Daemon, _ context.Context, sites Scope, _ Progress) (int, error) {
		return d.push.indexNow.Reject(sites.URL, sites.Prefix)
	})
)

// push is the ways by which a site tells us of its changes.
type push struct {
	subscriber *websub.Subscriber
	indexNow   *indexnow.Endpoint
	owners     *owners.Registry
}

func (d *Daemon) openPush() error {
	subscriber, err1 := websub.New(websub.Options{Store: d.store, Journal: d.journal, Crawler: d.crawler, PublicURL: d.config.PublicURL})
	indexNow, err2 := indexnow.New(d.store, d.crawler, d.config.IndexNow.Open)
	registry := owners.New(owners.Options{
		Store: d.store, Crawler: d.crawler, JournalDir: d.journal.Dir(), CatchUp: d.releaser.CatchUp,
		Remove: func(ctx context.Context, order store.Order) (pages int, err error) {
			err = d.house.reserve.Spend(func() error {
				done, err := d.remove(ctx, order, nil)
				pages += done.Pages
				return err
			})
			return pages, err
		},
	})
	d.push = push{subscriber, indexNow, registry}
	return errors.Join(err1, err2)
}

func (d *Daemon) runPush(ctx context.Context) {
	var loops sync.WaitGroup
	for _, loop := range []func(context.Context){d.crawler.RunPriorityQueue, d.push.subscriber.Run, d.push.indexNow.Run, d.push.owners.Run} {
		loops.Go(func() { loop(ctx) })
	}
	loops.Wait()
}

// SourceList is the sources, and how the subscriptions to their hubs stand.
type SourceList struct {
	crawl.Overview
	Hubs []websub.Standing `json:"hubs,omitempty"`
}

func (d *Daemon) sources(context.Context, None, Progress) (SourceList, error) {
	overview, err1 := d.crawler.Sources()
	hubs, err2 := d.push.subscriber.Standings()
	for i, hub := range hubs {
		if hub.Until != nil {
			hubs[i].Until = d.localTime(*hub.Until)
		}
	}
	return SourceList{overview, hubs}, cmp.Or(err1, err2)
}

// pushNotices are for the status, which is public. They name each silent hub once, however many feeds it fails.
func (d *Daemon) pushNotices() ([]string, error) {
	standings, err1 := d.push.subscriber.Silent()
	notices, err2 := d.push.owners.Notices()
	silent := map[string]int{}
	for _, s := range standings {
		silent[weburl.Origin(s.Hub)]++
	}
	for _, hub := range slices.Sorted(maps.Keys(silent)) {
		notices = append(notices, fmt.Sprintf("The WebSub hub at %s is silent: polling found news in %s that it did not push", hub, textfmt.Count(silent[hub], "feed")))
	}
	return notices, cmp.Or(err1, err2)
}
