package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"freshet/cmd/freshet/internal/control"
	"freshet/cmd/freshet/internal/schedule"
	"freshet/crawl/source"
	"freshet/freshness/probe"
	"freshet/internal/config"
	"freshet/internal/notify"
	"freshet/internal/store"
	"freshet/web"
	"freshet/web/admin/metrics"
)

// Options are what `freshet run` gives the daemon.
type Options struct {
	Dir    string
	Config config.Config
	Listen string
	// Add are the sources to add before the first run.
	Add []source.Config
	// Ready is called with the public address once it answers.
	Ready    func(url string)
	Progress Progress
	// Console, unless nil, makes the operator's routes.
	Console func(context.Context, Host) Console
}

// service is what only a running daemon has.
type service struct {
	started  time.Time
	progress Progress
	probe    *probe.Probe

	crawlNow, buildTick    notify.Signal
	crawlTicks, buildTicks *schedule.Timetable
	builds                 buildRecord

	counters *metrics.Counters
	history  history
	proxies  web.ProxyWatch
	// lastRun is nil until a scheduled run has ended.
	lastRun atomic.Pointer[lastRun]
}

// Run is the daemon. It returns when ctx has ended and everything it started has stopped.
func Run(ctx context.Context, opts Options) (err error) {
	if err := refuseSecondDaemon(ctx, opts.Dir); err != nil {
		return err
	}
	listener, err := listen(opts.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	opts.Config.PublicURL = cmp.Or(opts.Config.PublicURL, localURL(listener))

	var d *Daemon
	err = whileLocked(ctx, opts.Dir, func() error {
		if d, err = open(opts.Dir, opts.Config); errors.Is(err, store.ErrLocked) {
			return cmp.Or(refuseSecondDaemon(ctx, opts.Dir), err)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.close()) }()
	if _, err := d.addSources(ctx, opts.Add, nil); err != nil {
		return err
	}
	if err := d.serve(ctx, listener, opts); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func (d *Daemon) serve(ctx context.Context, listener net.Listener, opts Options) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &service{
		started: time.Now(), progress: d.console.activity.watch(opts.Progress),
		crawlNow: notify.New(), buildTick: notify.New(), counters: metrics.NewCounters(),
	}
	d.journal.Tap(s.counters.See)
	d.journal.Tap(s.history.see)
	s.crawlTicks = schedule.Start(d.config.Schedule.Crawl.In(d.config.Timezone), s.crawlNow)
	defer s.crawlTicks.Stop()
	s.buildTicks = schedule.Start(d.config.Schedule.Build.In(d.config.Timezone), s.buildTick)
	defer s.buildTicks.Stop()
	d.service = s

	if err := d.releaser.Start(ctx); err != nil {
		return err
	}
	if err := d.recallBuilds(); err != nil {
		return err
	}
	defer d.reporter.StartCounting()()
	var err error
	if s.probe, err = d.openProbe(listener); err != nil {
		return err
	}
	consoleEnded, err := d.startConsole(ctx, opts.Console)
	if err != nil {
		return err
	}
	commands, err := control.Listen(ctx, d.dir, d.handle)
	if err != nil {
		return err
	}
	opts.Ready(d.config.PublicURL)

	var loops sync.WaitGroup
	loops.Go(func() {
		schedule.Crawls(ctx, s.crawlTicks, s.crawlNow, func(until time.Time) { d.scheduledRun(ctx, until) })
	})
	loops.Go(func() { d.runPush(ctx) })
	loops.Go(func() { d.buildWhenDue(ctx) })
	loops.Go(func() { d.reporter.Run(ctx) })
	loops.Go(func() { d.runHub(ctx) })
	loops.Go(func() { d.buildWhenFull(ctx) })
	loops.Go(func() { s.probe.Run(ctx) })
	loops.Go(func() { d.keepHouse(ctx) })
	loops.Go(func() { d.runAlerts(ctx) })
	err = d.servePages(ctx, listener)
	stop()
	loops.Wait()
	consoleEnded()
	slog.Info("stopped")
	return errors.Join(err, commands.Close())
}

// holder describes the process that has a data folder open.
type holder struct {
	PID int
	// Address is empty for a command that holds the folder while no daemon is up.
	Address string
}

var whoHolds = operation("holder", func(d *Daemon, _ context.Context, _ None, _ Progress) (holder, error) {
	h := holder{PID: os.Getpid()}
	if d.service != nil {
		h.Address = d.config.PublicURL
	}
	return h, nil
})

func refuseSecondDaemon(ctx context.Context, dir string) error {
	h, err := whoHolds.callWith(ctx, control.Remote(dir), None{}, func(string) {})
	switch {
	case err != nil:
		return nil // the store's lock has the last word
	case h.Address == "":
		return fmt.Errorf("another freshet command (process %d) is working in %s; start again when it has ended", h.PID, dir)
	}
	return fmt.Errorf("a daemon is already running on %s (process %d, at %s); use `freshet add` to give it sources, or --data for another folder", dir, h.PID, h.Address)
}
