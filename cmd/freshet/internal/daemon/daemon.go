// Package daemon makes the stages, connects them and starts their loops. It decides nothing.
//
// Run does all of that. A Session is a command's way to a data folder: with no daemon up, it makes the same stages and starts no loop.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"strings"

	"freshet/crawl"
	"freshet/crawl/archive"
	"freshet/crawl/runs"
	"freshet/freshness/indexnow"
	"freshet/freshness/owners"
	"freshet/freshness/probe"
	"freshet/freshness/track"
	"freshet/freshness/websub"
	"freshet/index"
	"freshet/internal/alert"
	"freshet/internal/atomicfile"
	"freshet/internal/cluster"
	"freshet/internal/cluster/queue"
	"freshet/internal/config"
	"freshet/internal/datadir"
	"freshet/internal/diskbudget"
	"freshet/internal/journal"
	"freshet/internal/outbound"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/serve/curation"
	"freshet/serve/embedding"
	"freshet/serve/inspect"
	"freshet/serve/release"
	"freshet/serve/release/schedule"
	"freshet/serve/removal"
	"freshet/serve/replica"
	"freshet/transparency"
	"freshet/web/admin"
	"freshet/web/admin/access"
	"freshet/web/admin/health"
	"freshet/web/auth"
	"freshet/web/unanswered"
)

// Version is the program's version, which the crawler gives in its User-Agent.
const Version = "0.1"

// stages holds an open data folder and every component that works on it.
type stages struct {
	dir       string
	config    config.Config
	publicURL page.PublicURL

	journal *journal.Journal
	store   *store.Store
	disk    *diskbudget.Keeper
	alerts  *alert.Manager
	keys    *auth.Keys

	// These are nil without a cluster.
	nats     *cluster.Conn
	roster   *cluster.Roster
	jobs     *queue.Queue
	replicas *replica.Publisher
	// rival is set if another daemon has the cluster. A command then works without it, and a daemon does not start.
	rival error

	crawler *crawl.Crawler
	runs    *runs.Runner

	curation  *curation.Manager
	releaser  *release.Releaser
	builds    *schedule.Scheduler
	embedding *embedding.Keeper
	removals  *removal.Manager
	inspector *inspect.Inspector

	hub        *track.Hub
	subscriber *websub.Subscriber
	indexNow   *indexnow.Endpoint
	owners     *owners.Registry
	probe      *probe.Probe // nil unless this process is the daemon

	reporter   *transparency.Reporter
	monitor    *health.Monitor
	unanswered *unanswered.Counter // nil unless the settings ask for it
}

// open takes the data folder, or fails at once with store.ErrLocked.
func open(dir string, cfg config.Config) (*stages, error) {
	if err := datadir.Create(dir); err != nil {
		return nil, err
	}
	s := &stages{dir: dir, config: cfg}
	if cfg.Web.CountUnanswered {
		s.unanswered = unanswered.New()
	}
	for _, step := range []func() error{s.openStore, s.openCluster, s.openCrawl, s.openServe, s.connect, s.openReplicas, s.openFreshness, s.openMonitor} {
		if err := step(); err != nil {
			return nil, errors.Join(datadir.Explain(dir, err), s.close())
		}
	}
	// This comes after the releaser has opened, which must see the store's revision as it was found.
	if recovered, err := s.store.RecoverOrders(); err != nil {
		slog.Warn("could not hold the store's removals against the journal", "error", err)
	} else if recovered.Orders > 0 {
		slog.Warn("the store lacked removals that the journal has, so they were made again", "removals", recovered.Orders)
	}
	return s, nil
}

// lastAddress remembers the daemon's public URL, for the commands that run while it is down.
var lastAddress = store.NewTable[string]("address")

func (s *stages) openStore() (err error) {
	if s.journal, err = datadir.OpenJournal(s.dir); err != nil {
		return err
	}
	s.store, err = store.Open(filepath.Join(s.dir, store.FileName), store.Options{
		Journal: s.journal, Grace: s.config.Quarantine.Grace.Duration, MaxOverlay: s.config.FastPath.MaxOverlay, Duplicates: index.Duplicates{},
	})
	if err != nil {
		return err
	}
	last, _ := lastAddress.Load(s.store, "public") // without it, the default is shown
	s.publicURL = page.PublicURL(strings.TrimRight(cmp.Or(s.config.PublicURL, last, "http://"+DefaultListen), "/"))
	return atomicfile.Sweep(s.dir)
}

func (s *stages) openCrawl() (err error) {
	public := cmp.Or(s.config.PublicURL, "http://"+DefaultListen)
	s.crawler, err = crawl.New(crawl.Options{
		Store: s.store, Journal: s.journal, Config: s.config, PublicURL: public, Version: Version, SourceList: filepath.Join(s.dir, sourceListName),
		Relay:   func(document crawl.FeedDocument) error { return s.hub.Relay(document) },
		DiskLow: func() bool { return s.disk.Full() },
		Visited: func() { s.hub.Visited() },
	})
	return err
}

func (s *stages) openServe() (err error) {
	if s.curation, err = curation.Open(s.store, s.config.Search.Defaults()); err != nil {
		return err
	}
	s.releaser, err = release.Open(release.Options{
		Dir: s.dir, Store: s.store, Journal: s.journal, Config: s.config, Log: slog.Default(), Curation: s.curation.Current,
		Rights: s.crawler.Sources.Rights,
	})
	return err
}

// connect makes the parts that stand between the crawler, the releaser and the reporter.
func (s *stages) connect() error {
	s.reporter = s.newReporter()
	s.disk = diskbudget.New(diskbudget.Options{
		Dir: s.dir, Store: s.store, Config: s.config,
		Building:            func() bool { return s.releaser.State().Building },
		DeleteSpareVersions: s.releaser.DeleteSpareVersions, ShrinkJournal: s.reporter.ShrinkJournal,
	})
	s.keys = auth.NewKeys(s.dir, s.disk.Reserve)
	s.removals = &removal.Manager{
		Store: s.store, Crawler: s.crawler, Releaser: s.releaser, Reserve: s.disk.Reserve, Config: s.config, PublicURL: s.publicURL,
		Relayed: func() (map[string]bool, error) { return s.hub.RelayedURLs() },
	}
	s.inspector = &inspect.Inspector{Crawler: s.crawler, Releaser: s.releaser, Removals: s.removals, PublicURL: s.publicURL}
	s.builds = schedule.New(schedule.Options{
		Dir: s.dir, Store: s.store, Releaser: s.releaser, Config: s.config, Changed: s.wakeProbe, Prune: s.removals.PruneRecords,
	})
	s.embedding = embedding.New(embedding.Options{
		Dir: s.dir, Store: s.store, Releaser: s.releaser, Build: s.builds.BuildForModel, DiskLow: s.disk.Full, Workers: s.embeddingWorkers(),
	})
	s.runs = runs.New(runs.Options{
		Crawler: s.crawler, Schedule: s.config.Schedule.Crawl.In(s.config.Timezone), Disk: s.disk,
		CatchUp: s.releaser.CatchUp, Publish: s.builds.Publish,
		Ended: func(run runs.Run) {
			s.builds.RunEnded(run)
			s.wakeProbe()
		},
	})
	return nil
}

func (s *stages) newReporter() *transparency.Reporter {
	return transparency.New(transparency.Options{
		Dir: s.dir, Journal: s.journal, Zone: s.config.Timezone.Location, Feeds: s.crawler.Redactor,
		Freeze: s.config.Schedule.Report.In(s.config.Timezone).Next, KeepJournals: s.config.Journal.Keep.Duration,
		CountsUnanswered: s.config.Web.CountUnanswered, ShowTotals: s.config.Auth.ShowTotals, MaxSilence: s.config.Cluster.MaxSilence.Duration,
		Sight: func(ctx context.Context) transparency.Sight {
			sight := s.crawler.Sources.Sight(ctx)
			return transparency.Sight{Hidden: sight.Hidden, Shows: sight.Shows}
		},
	})
}

func (s *stages) openMonitor() (err error) {
	cfg := s.config
	cfg.PublicURL = string(s.publicURL)
	s.alerts, err = alert.Open(alert.Options{
		Dir: s.dir, Config: cfg, Client: outbound.Client{Guard: s.crawler.Guard, Journal: s.journal, UserAgent: s.crawler.UserAgent},
	})
	s.monitor = health.New(health.Options{
		Config: s.config, Version: Version, Store: s.store, Journal: s.journal, Disk: s.disk, Alerts: s.alerts,
		Crawler: s.crawler, Runs: s.runs, Releaser: s.releaser, Builds: s.builds, Embedding: s.embedding, Removals: s.removals, Reporter: s.reporter,
		NATS: s.nats, Roster: s.roster, Jobs: s.jobs, Replicas: s.replicas,
		VisitorKeys: s.keys, Hub: s.hub, Subscriber: s.subscriber, Owners: s.owners, Freshness: func() probe.Report { return s.probe.Report() },
	})
	return err
}

// newAdmin returns the operator's API, whose actions are stopped when ctx ends.
func (s *stages) newAdmin(ctx context.Context) (*admin.Server, error) {
	return admin.New(ctx, admin.Options{
		Monitor: s.monitor, Dir: s.dir, PublicURL: s.publicURL, IndexNow: s.indexNow, Inspector: s.inspector, Curation: s.curation,
		Importer: archive.Receiver{Store: s.store, Disk: s.disk, CatchUp: s.releaser.CatchUp},
		Keys:     access.NewKeyring(s.dir, s.disk.Reserve), Unanswered: s.unanswered,
	})
}

func (s *stages) close() (err error) {
	if s.crawler != nil {
		s.crawler.Close()
	}
	if s.releaser != nil {
		err = s.releaser.Close()
	}
	if s.nats != nil {
		s.nats.Close()
	}
	if s.journal != nil {
		err = errors.Join(err, s.journal.Close())
	}
	if s.store != nil {
		err = errors.Join(err, s.store.Close())
	}
	return err
}
