package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"

	"freshet/crawl/remote"
	"freshet/internal/cluster"
	"freshet/internal/cluster/queue"
	"freshet/internal/config"
	"freshet/internal/datadir"
	"freshet/serve/embedding"
)

// workerSettings are those that describe a worker's machine. The daemon tells it the others.
var workerSettings = []string{
	"cluster", "render.browser", "render.browsers", "crawl.proxy", "crawl.proxy_username", "crawl.proxy_password_file", "crawl.proxy_bypass",
}

// Work is `freshet worker`. It calls ready once it has started, and returns when ctx has ended and its jobs are done or handed back.
func Work(ctx context.Context, dir string, ready func(name string, trusted bool, abilities []cluster.Ability)) error {
	cfg, err := config.Load(dir)
	if err != nil {
		return err
	}
	if !cfg.Cluster.On() {
		return fmt.Errorf("a worker needs to know the NATS servers; set urls under [cluster] in %s, as on the daemon", filepath.Join(dir, config.FileName))
	}
	folder, err := datadir.Hold(dir, "worker")
	if err != nil {
		return err
	}
	defer folder.Close()
	WarnUnused(cfg, "worker", workerSettings...)
	identity, err := cluster.NewIdentity(dir, cfg.Cluster, Program)
	if err != nil {
		return err
	}
	role := cluster.Worker
	if cfg.Cluster.Trusted {
		role = cluster.TrustedWorker
	}
	conn, err := cluster.Connect(cfg, role)
	if err != nil {
		return err
	}
	defer conn.Close()
	visits, err := remote.NewWorker(ctx, conn, identity.Name, cfg)
	if err != nil {
		return err
	}
	vectors := embedding.NewWorker(dir, conn)

	membership := &cluster.Membership{Conn: conn, Identity: identity}
	jobs := &queue.Worker{
		Conn: conn, Program: Program, Tick: cluster.Heartbeat, Handlers: append(visits.Handlers(), vectors.Handler()),
		Welcome: func() bool { return membership.Problem() == nil },
	}
	membership.Report = func() cluster.Report {
		report := cluster.Report{Worker: &cluster.WorkerReport{Visits: visits.Visits.Load(), Passages: vectors.Passages.Load()}}
		report.Worker.Abilities, report.Worker.Jobs = jobs.Report()
		if problem := conn.Problem(); problem != nil {
			report.Problem = problem.Error()
		}
		return report
	}
	ready(identity.Name, cfg.Cluster.Trusted, membership.Report().Worker.Abilities)

	// It stays listed until its last job has ended.
	listed, leave := context.WithCancel(context.WithoutCancel(ctx))
	var greeting sync.WaitGroup
	greeting.Go(func() { membership.Run(listed) })
	jobs.Run(ctx)
	visits.Close()
	vectors.Close()
	leave()
	greeting.Wait()
	slog.Info("stopped")
	return nil
}
