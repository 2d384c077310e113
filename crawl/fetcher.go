package crawl

import (
	"sync"

	"freshet/crawl/fetch"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/pace"
	"freshet/internal/guard"
	"freshet/internal/journal"
	"freshet/internal/store"
)

// lazyFetcher opens the one fetcher on first use, because that reads the latest run's journal.
type lazyFetcher struct {
	opts  fetch.Options
	store *store.Store

	mu      sync.Mutex
	fetcher *fetch.Fetcher
	halted  bool
}

func newLazyFetcher(opts Options, addressGuard *guard.Guard, userAgent string, sources *crawldb.Catalog) *lazyFetcher {
	bot, cfg := opts.Config.Bot, opts.Config.Crawl
	return &lazyFetcher{store: opts.Store, opts: fetch.Options{
		Saved: savedState{opts.Store}, Journal: opts.Journal, Guard: addressGuard, Now: opts.Now, UserAgent: userAgent,
		OwnersDelay: sources.OwnersDelay, Anonymous: bot.Contact == "", Intranet: len(cfg.AllowNetworks) > 0,
		Politeness: journal.Politeness{
			Agent: bot.Name, Delay: cfg.Delay.Duration, AddressDelay: cfg.AddressDelay.Duration, DelayFactor: cfg.DelayFactor,
		},
	}}
}

func (l *lazyFetcher) get() (*fetch.Fetcher, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fetcher != nil {
		return l.fetcher, nil
	}
	halt, err := loadHalt(l.store)
	if err != nil {
		return nil, err
	}
	if l.fetcher, err = fetch.Open(l.opts); err != nil {
		return nil, err
	}
	l.fetcher.Halt(l.halted || !halt.IsZero())
	return l.fetcher, nil
}

// rules returns an origin's robots.txt as last read, if it was.
func (l *lazyFetcher) rules(origin string) (rules fetch.Rules, known bool, err error) {
	fetcher, err := l.get()
	if err != nil {
		return rules, false, err
	}
	rules, known = fetcher.Rules(origin)
	return rules, known, nil
}

// halt stops all requests, without opening the fetcher for that.
func (l *lazyFetcher) halt() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.halted = true; l.fetcher != nil {
		l.fetcher.Halt(true)
	}
}

func (l *lazyFetcher) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fetcher != nil {
		l.fetcher.Close()
	}
}

var (
	savedCheckpoint = store.NewTable[fetch.Checkpoint]("crawl.fetcher")
	savedPauses     = store.NewLenientTable[pace.State]("crawl.pauses")
	savedRobots     = store.NewLenientTable[fetch.RobotsFile]("crawl.robots")
)

const checkpointKey = "bookmark"

// savedState keeps the fetcher's snapshots in the store.
type savedState struct{ store *store.Store }

func (s savedState) Checkpoint() (fetch.Checkpoint, error) {
	return savedCheckpoint.Load(s.store, checkpointKey)
}

func (s savedState) Pause(key string) (pace.State, error) { return savedPauses.Load(s.store, key) }

func (s savedState) Robots(origin string) (fetch.RobotsFile, error) {
	return savedRobots.Load(s.store, origin)
}

func saveSnapshot(tx *store.Tx, snapshot fetch.Snapshot) error {
	if err := savedPauses.PutAll(tx, snapshot.Pauses); err != nil {
		return err
	}
	if err := savedRobots.PutAll(tx, snapshot.Robots); err != nil {
		return err
	}
	return savedCheckpoint.Put(tx, checkpointKey, snapshot.Checkpoint)
}
