// Package daemon wires the stages together, runs the schedule and does the CLI's operations.
package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"freshet/crawl"
	"freshet/freshness/track"
	"freshet/index"
	"freshet/internal/alert"
	"freshet/internal/atomicfile"
	"freshet/internal/config"
	"freshet/internal/disk"
	"freshet/internal/journal"
	"freshet/internal/store"
	"freshet/serve/release"
	"freshet/transparency"
)

// Version is the program's version, which the crawler gives in its User-Agent.
const Version = "0.1"

// journalFolder is the journal's place in the data folder.
const journalFolder = "journal"

// serviceFolder is the data folder of the packaged service.
const serviceFolder = "/var/lib/freshet"

// Daemon holds a data folder. The CLI opens one too, without its service, when no daemon is up.
type Daemon struct {
	dir      string
	config   config.Config
	journal  *journal.Journal
	store    *store.Store
	crawler  *crawl.Crawler
	releaser *release.Releaser
	reporter *transparency.Reporter
	hub      *track.Hub
	push     push
	census   censusCache
	alerts   *alert.Desk
	console  consoleState
	house    housekeeping
	// service is nil unless this process is `freshet run`.
	service *service
}

// open takes the data folder, or fails at once with store.ErrLocked.
func open(dir string, cfg config.Config) (_ *Daemon, err error) {
	if err := disk.CheckOwner(dir); err != nil {
		return nil, err
	}
	createFolder(dir)
	d := &Daemon{dir: dir, config: cfg}
	defer func() {
		if err != nil {
			err = errors.Join(explainFolder(dir, err), d.close())
		}
	}()
	if d.journal, err = openJournal(dir); err != nil {
		return nil, err
	}
	d.store, err = store.Open(filepath.Join(dir, store.FileName), store.Options{
		Journal: d.journal, Grace: cfg.Quarantine.Grace.Duration, MaxOverlay: cfg.FastPath.MaxOverlay, Duplicates: index.Duplicates{},
	})
	if err != nil {
		return nil, err
	}
	if err := atomicfile.Sweep(dir); err != nil {
		return nil, err
	}
	d.crawler, err = crawl.New(crawl.Options{
		Store: d.store, Journal: d.journal, Config: cfg, PublicURL: cmp.Or(cfg.PublicURL, "http://"+DefaultListen), Version: Version,
		Relay: d.relay, Visited: func() { d.hub.Visited() },
	})
	if err != nil {
		return nil, err
	}
	d.reporter, d.hub = d.newReporter(), d.newHub()
	d.releaser, err = release.Open(release.Options{Dir: dir, Store: d.store, Journal: d.journal, Config: cfg, Log: slog.Default()})
	if err != nil {
		return nil, err
	}
	for _, open := range []func() error{d.openPush, d.openHousekeeping, d.openAlerts, d.openConsole} {
		if err := open(); err != nil {
			return nil, err
		}
	}
	// This follows the releaser, which must see the store's revision as it was found.
	if recovered, err := d.store.RecoverOrders(); err != nil {
		slog.Warn("could not hold the store's removals against the journal", "error", err)
	} else if recovered.Orders > 0 {
		slog.Warn("the store lacked removals that the journal has, so they were made again", "removals", recovered.Orders)
	}
	return d, nil
}

// createFolder says what it did, since the usual cause is a forgotten --data. Its failure is met again, and explained, by open.
func createFolder(dir string) {
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) || os.MkdirAll(dir, 0o700) != nil {
		return
	}
	slog.Info("created a new data folder", "path", dir)
	if _, err := os.Stat(serviceFolder); err == nil && dir != serviceFolder {
		slog.Info("to reach the installed service instead, add --data " + serviceFolder)
	}
}

func explainFolder(dir string, err error) error {
	if cause, ok := errors.AsType[*os.PathError](err); ok && !disk.IsFull(err) {
		return fmt.Errorf("cannot write to the data folder %s (%w); make it writable, or choose another with --data", dir, cause)
	}
	return err
}

func (d *Daemon) close() (err error) {
	if d.crawler != nil {
		d.crawler.Close()
	}
	if d.releaser != nil {
		err = d.releaser.Close()
	}
	if d.journal != nil {
		err = errors.Join(err, d.journal.Close())
	}
	if d.store != nil {
		err = errors.Join(err, d.store.Close())
	}
	return err
}

// openJournal must come before the store is created: a store without a journal shows that the journal was lost.
func openJournal(dir string) (*journal.Journal, error) {
	open := journal.Open
	if _, err := os.Stat(filepath.Join(dir, store.FileName)); err == nil {
		open = journal.Reopen
	}
	return open(filepath.Join(dir, journalFolder))
}
