package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync"

	"freshet/crawl/source"
	"freshet/internal/config"
	"freshet/internal/store"
	"freshet/transparency"
	"freshet/web"
	"freshet/web/admin"
	"freshet/web/admin/api"
	"freshet/web/auth"
	"freshet/web/brand"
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
	Progress func(string)
}

// Run is the daemon. It returns when ctx has ended and everything that it started has stopped.
func Run(ctx context.Context, opts Options) (err error) {
	if err := refuseSecondDaemon(ctx, opts.Dir); err != nil {
		return err
	}
	listeners, err := openListeners(opts)
	if err != nil {
		return err
	}
	defer listeners.close()
	opts.Config.PublicURL = cmp.Or(opts.Config.PublicURL, listeners.localURL())
	var s *stages
	err = whileLocked(ctx, opts.Dir, func() error {
		if s, err = open(opts.Dir, opts.Config); errors.Is(err, store.ErrLocked) {
			if refusal := refuseSecondDaemon(ctx, opts.Dir); refusal != nil {
				return refusal
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	if s.rival != nil {
		return s.rival
	}
	if err := s.serve(ctx, listeners, opts); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func (s *stages) serve(ctx context.Context, listeners *listeners, opts Options) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	public, err := url.Parse(s.config.PublicURL)
	if err != nil {
		return err
	}
	visitors, err := auth.New(s.config, public, s.keys, s.crawler.Sources.Rights)
	if err != nil {
		return err
	}
	s.monitor.SignIn, s.monitor.Certificates = visitors.SignIn, listeners.certificates
	operator, err := s.newAdmin(ctx)
	if err != nil {
		return err
	}
	if _, err := operator.AddSources(ctx, opts.Add); err != nil {
		return err
	}
	for _, problem := range s.monitor.SignInProblems() {
		slog.Warn(problem)
	}

	s.monitor.Start()
	if s.roster != nil {
		if err := errors.Join(s.roster.Listen(ctx, s.nats), s.monitor.Rivals.Watch(ctx, s.nats), s.receiveCounts(ctx)); err != nil {
			return err
		}
	}
	stopJobs, err := s.startJobs()
	if err != nil {
		return err
	}
	defer stopJobs()
	if err := s.releaser.Start(ctx); err != nil {
		return err
	}
	stopBuilds, err := s.builds.Start()
	if err != nil {
		return err
	}
	defer stopBuilds()
	defer s.runs.Start()()
	defer s.reporter.StartCounting()()
	if err := s.openProbe(listeners.dialSelf); err != nil {
		return err
	}
	pages, err := s.publicPages(public, visitors, operator)
	if err != nil {
		return err
	}
	commands := api.NewHost(ctx, operator.Local())
	if err := commands.Listen(s.dir); err != nil {
		return errors.Join(err, commands.Close())
	}
	opts.Ready(s.config.PublicURL)

	var loops sync.WaitGroup
	for _, loop := range s.loops(opts.Progress) {
		loops.Go(func() { loop(ctx) })
	}
	err = listeners.serve(ctx, pages, func() *url.URL { return public }, s.config.Web)
	stop()
	loops.Wait()
	operator.Wait()
	slog.Info("stopped")
	return errors.Join(err, commands.Close())
}

// loops is all that the daemon does by itself. Each returns when its context has ended.
func (s *stages) loops(progress func(string)) []func(context.Context) {
	return []func(context.Context){
		func(ctx context.Context) { s.runs.Run(ctx, progress) },
		func(ctx context.Context) { s.builds.Run(ctx, progress) },
		func(ctx context.Context) { s.disk.Run(ctx, s.runs.Wake) },
		func(ctx context.Context) {
			if err := s.hub.Run(ctx); err != nil { // the search goes on without it
				slog.Error("the hub has stopped, and nothing is pushed; see `freshet doctor`", "error", err)
			}
		},
		s.crawler.Scheduler.RunPriorityQueue, s.subscriber.Run, s.indexNow.Run, s.owners.Run, s.probe.Run, s.reporter.Run, s.monitor.Run,
		s.reporter.KeepSummaries, s.embedding.Run, s.replicas.Run, s.shareSignOuts,
	}
}

func (s *stages) publicPages(public *url.URL, visitors *auth.Authenticator, operator *admin.Server) (http.Handler, error) {
	branding, err := brand.Load(s.config)
	if err != nil {
		return nil, err
	}
	return s.probe.MarkOwnRequests(web.New(web.Options{
		BrandFiles: branding.Files,
		PublicURL:  public,
		Config:     s.config,
		Version:    Version,
		Auth:       visitors,
		Rights:     s.crawler.Sources.Rights,
		Reports:    transparency.NewPublic(s.reporter),
		Searcher:   s.releaser.Searcher(),
		Trackers:   s.hub,
		Exposure:   s.store,
		Status:     s.monitor.PublicStatus,
		Fresh:      s.probe.Report,
		Inspect:    s.inspector.Public,
		IsOwn:      s.crawler.Sources.IsOwn,
		Subscriber: s.subscriber,
		IndexNow:   s.indexNow,
		Owners:     s.owners.Handle,
		Searched:   s.monitor.Searched,
		Shed:       s.monitor.Shed,
		Unanswered: s.unanswered,
		Proxies:    &s.monitor.Proxies,
		Operator:   operator.Routes(),
	})), nil
}

// holder asks which process holds a data folder. It misses a process that does not answer, but the store's lock still protects that
// one.
func holder(ctx context.Context, dir string) (api.Process, bool) {
	process, err := api.Get[api.Process](ctx, api.Client{Transport: api.Socket(dir)}, "/process", nil)
	return process, err == nil
}

func refuseSecondDaemon(ctx context.Context, dir string) error {
	switch other, found := holder(ctx, dir); {
	case !found:
		return nil
	case other.Address == "":
		return fmt.Errorf("another freshet command (process %d) is working in %s; start again when it has ended", other.PID, dir)
	default:
		return fmt.Errorf("a daemon is already running on %s (process %d, at %s); use `freshet add` to give it sources, or --data for another folder", dir, other.PID, other.Address)
	}
}
