// Package crawl turns sources into stored pages. It asks no faster than a site allows and as seldom as it can,
// and after every run it checks its own requests.
package crawl

import (
	"net/netip"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"freshet/crawl/fetch"
	"freshet/internal/cacerts"
	"freshet/internal/config"
	"freshet/internal/guard"
	"freshet/internal/journal"
	"freshet/internal/notify"
	"freshet/internal/store"
)

// Options are what a Crawler needs.
type Options struct {
	Store   *store.Store
	Journal *journal.Journal
	Config  config.Config
	// PublicURL and Version go into the User-Agent.
	PublicURL, Version string
	// Network resolves and dials; nil is the machine's own.
	Network guard.Network
	// Relay is given each document of a feed that is marked for relay, inside the transaction that takes it.
	Relay func(*store.Tx, FeedDocument) error
	// Visited is called once the visit to a page that a feed announced is on the disk. It must not block.
	Visited func()
}

// Crawler crawls the sources of one store. It is safe for concurrent use.
type Crawler struct {
	opts    Options
	store   *store.Store
	guard   *guard.Guard
	wall    func() time.Time
	sources *catalog
	writer  writer
	parsing *semaphore.Weighted
	// attendant knows of the visits that do not wait for a run.
	attendant *attendant
	// running holds a token for the length of a run.
	running chan struct{}
	// followsSelf is set while a daemon serves the control pages.
	followsSelf bool
	// cramped reports whether the disk has no room for new pages.
	cramped func() bool

	// auditMu orders audits, halts and the opening of the fetcher.
	auditMu sync.Mutex
	fetcher *fetch.Fetcher

	// claims are the URLs being visited.
	claimsMu sync.Mutex
	claims   map[string]bool
}

// New returns a crawler. It reads the sources and contacts nobody.
func New(opts Options) (*Crawler, error) {
	var allowed []netip.Prefix
	for _, network := range opts.Config.Crawl.AllowNetworks {
		allowed = append(allowed, network.Prefix)
	}
	c := &Crawler{
		opts: opts, store: opts.Store, guard: guard.New(allowed, opts.Network), wall: time.Now,
		sources: &catalog{}, running: make(chan struct{}, 1), claims: map[string]bool{}, parsing: semaphore.NewWeighted(parseBytes),
		attendant: newAttendant(), cramped: func() bool { return false },
	}
	var err error
	if c.guard.TLS, err = cacerts.Load(guard.CASetting, opts.Config.Path(opts.Config.Crawl.CAFile)); err != nil {
		return nil, err
	}
	c.writer.stirs = notify.New()
	if err := c.store.View(c.sources.load); err != nil {
		return nil, err
	}
	return c, c.migrate()
}

// UserAgent returns the name under which requests are made.
func (c *Crawler) UserAgent() string {
	return c.opts.Config.Bot.UserAgent(c.opts.Version, c.opts.PublicURL)
}

// door returns the one fetcher, which is opened on first use because it reads the latest run's journal.
func (c *Crawler) door() (*fetch.Fetcher, error) {
	c.auditMu.Lock()
	defer c.auditMu.Unlock()
	if c.fetcher != nil {
		return c.fetcher, nil
	}
	halt, err := c.halt()
	if err != nil {
		return nil, err
	}
	bot, pace := c.opts.Config.Bot, c.opts.Config.Crawl
	fetcher, err := fetch.Open(fetch.Options{
		Store: c.store, Journal: c.opts.Journal, Guard: c.guard, Wall: c.wall, UserAgent: c.UserAgent(),
		OwnersDelay: c.sources.ownersDelay,
		Anonymous:   bot.Contact == "", Intranet: len(pace.AllowNetworks) > 0,
		Politeness: journal.Politeness{
			Agent: bot.Name, Delay: pace.Delay.Duration, AddressDelay: pace.AddressDelay.Duration, DelayFactor: pace.DelayFactor,
		},
	})
	if err != nil {
		return nil, err
	}
	fetcher.Halt(halt != "")
	c.fetcher = fetcher
	return fetcher, nil
}

// Close drops the idle connections. Call it after the last run has returned.
func (c *Crawler) Close() {
	c.auditMu.Lock()
	defer c.auditMu.Unlock()
	if c.fetcher != nil {
		c.fetcher.Close()
	}
}
