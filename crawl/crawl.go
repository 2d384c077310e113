// Package crawl turns sources into stored pages. It asks no faster than a site allows and as seldom as it can,
// and after every run it checks its own requests.
//
// The Scheduler takes a URL that is due from the frontier. Package record makes a Job of it, package visit turns that into
// a Result, and record writes the Result to the store.
package crawl

import (
	"fmt"
	"time"

	"freshet/crawl/extract"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/folder"
	"freshet/crawl/internal/record"
	"freshet/crawl/render"
	"freshet/crawl/signin"
	"freshet/crawl/visit"
	"freshet/internal/config"
	"freshet/internal/datadir"
	"freshet/internal/disk"
	"freshet/internal/guard"
	"freshet/internal/journal"
	"freshet/internal/store"
)

// Options are what a Crawler needs.
type Options struct {
	Store   *store.Store
	Journal *journal.Journal
	Config  config.Config
	// PublicURL and Version go into the User-Agent.
	PublicURL, Version string
	// SourceList, if set, is the file in which a copy of the sources' settings is kept.
	SourceList string
	// Network resolves and dials, and Now is the wall clock. Nil is the machine's own.
	Network guard.Network
	Now     func() time.Time

	// DiskLow, if set, is asked before each visit and must not write to the store. While it reports true, pages that were never
	// visited wait. Known pages and feeds are still visited, so a site can change or withdraw what we hold.
	DiskLow func() bool
	// Relay, if set, is given each document of a feed that is marked for relay, in order, once that is on the disk.
	// After a crash it may be given the last one again.
	Relay func(FeedDocument) error
	// Visited, if set, is called once the visit to a page that a feed announced is on the disk. It must not block.
	Visited func()
}

// Crawler holds the components that crawl the sources of one store. Each is safe for concurrent use.
type Crawler struct {
	Sources   *Sources
	Scheduler *Scheduler
	Priority  *PriorityQueue
	Auditor   *Auditor
	Status    *Status
	Feeds     *Feeds
	Origins   *Origins
	Redactor  *Redactor
	Secrecy   *Secrecy
	Client    *Client

	// Guard and UserAgent are for the requests to hubs and webhooks too.
	Guard     *guard.Guard
	UserAgent string

	fetcher *lazyFetcher
}

// New returns a crawler. It reads the sources and contacts nobody.
func New(opts Options) (*Crawler, error) {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.DiskLow == nil {
		opts.DiskLow = func() bool { return false }
	}
	cfg := opts.Config
	addressGuard, err := newGuard(cfg, opts.Network)
	if err != nil {
		return nil, err
	}
	db, err := crawldb.Open(opts.Store, crawldb.Options{PageBudget: cfg.Crawl.PageBudget, Now: opts.Now, Relay: opts.Relay})
	if err != nil {
		return nil, err
	}
	if err := migrate(opts.Store, db, cfg); err != nil {
		return nil, err
	}

	userAgent, parser := cfg.Bot.UserAgent(opts.Version, opts.PublicURL), visit.NewParser(extract.NewReader(cfg.Tika))
	if err := rereadForConverter(db, parser.Converter()); err != nil {
		return nil, err
	}
	fetcher := newLazyFetcher(opts, addressGuard, userAgent, db.Sources)
	auditor := &Auditor{store: opts.Store, journal: opts.Journal, fetcher: fetcher, now: opts.Now}
	keyring := signin.OpenKeyring(cfg.Path(datadir.Credentials))
	renderer := render.New(cfg.Render, opts.Now)
	running := make(chan struct{}, 1)
	status := &Status{db: db, keyring: keyring, config: cfg, fetcher: fetcher, auditor: auditor, running: running}
	return &Crawler{
		Sources: &Sources{db: db, keyring: keyring, store: opts.Store, config: cfg, guard: addressGuard, listFile: opts.SourceList},
		Scheduler: &Scheduler{
			folders: &folder.Syncer{DB: db, Parser: parser, Agent: cfg.Bot.Name, DiskLow: opts.DiskLow},
			opts:    opts, db: db, fetcher: fetcher, parser: parser, auditor: auditor, status: status, guard: addressGuard,
			keyring: keyring, renderer: renderer, running: running, claims: claims{urls: map[string]bool{}},
		},
		Priority: &PriorityQueue{db},
		Auditor:  auditor,
		Status:   status,
		Feeds:    &Feeds{db: db, fetcher: fetcher, pushes: record.Pushes{DB: db, Parser: parser, Agent: cfg.Bot.Name, DiskLow: opts.DiskLow}},
		Origins:  &Origins{db: db, fetcher: fetcher},
		Redactor: &Redactor{db},
		Secrecy:  &Secrecy{db: db, guard: addressGuard, intranet: len(cfg.Crawl.AllowNetworks) > 0},
		Client:   &Client{db: db, keyring: keyring, fetcher: fetcher, parser: parser, renderer: renderer, auditor: auditor},
		Guard:    addressGuard, UserAgent: userAgent, fetcher: fetcher,
	}, nil
}

// Close drops the idle connections and ends the browsers. Call it after the last run has returned.
func (c *Crawler) Close() {
	c.Scheduler.renderer.Close()
	c.fetcher.close()
}

func explainFullDisk(err error) error {
	if disk.IsFull(err) {
		return fmt.Errorf("the disk is full, so the crawl has stopped; free some space and the next run goes on from here (%w)", err)
	}
	return err
}
