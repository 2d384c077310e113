package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"freshet/internal/cluster"
	"freshet/internal/config"
	"freshet/internal/datadir"
	"freshet/serve/replica"
	"freshet/transparency"
	"freshet/web/frontend"
)

const (
	countsSubject = "freshet.searches"
	countsFile    = "searches.json"
)

// replicaParts are all that a replica runs.
type replicaParts struct {
	listeners *listeners
	nats      *cluster.Conn
	follower  *replica.Follower
	pages     *frontend.Pages
	counter   *transparency.ReplicaCounter
	// searches counts those since the start.
	searches atomic.Int64
}

// RunReplica is `freshet replica`. It returns when ctx has ended and everything that it started has stopped.
func RunReplica(ctx context.Context, opts Options) error {
	if !opts.Config.Cluster.On() {
		return fmt.Errorf(`a replica needs the NATS servers of its daemon; write them in %s, such as urls = ["nats://10.0.0.5:4222"] under [cluster]`,
			filepath.Join(opts.Dir, config.FileName))
	}
	folder, err := datadir.Hold(opts.Dir, string(cluster.Replica))
	if err != nil {
		return err
	}
	defer folder.Close()
	used := frontend.OwnSettings
	if opts.Config.HTTPS.ACME {
		used = append(slices.Clone(used), "public_url") // it names the certificate
	}
	WarnUnused(opts.Config, string(cluster.Replica), used...)

	var r replicaParts
	if r.listeners, err = openListeners(opts); err != nil {
		return err
	}
	defer r.listeners.close()
	if r.nats, err = cluster.Connect(opts.Config, cluster.Replica); err != nil {
		return err
	}
	defer r.nats.Close()
	if err := r.open(opts); err != nil {
		return err
	}
	return r.serve(ctx, opts)
}

func (r *replicaParts) open(opts Options) error {
	identity, err := cluster.NewIdentity(opts.Dir, opts.Config.Cluster, Program)
	if err != nil {
		return err
	}
	machine, _ := os.Hostname()
	listening, _, _ := net.SplitHostPort(opts.Listen)
	r.pages = frontend.New(frontend.Options{
		Dir: opts.Dir, Config: opts.Config, Version: Version, Conn: r.nats, Name: identity.Name, Hosts: []string{machine, listening},
		Searched: func() {
			r.searches.Add(1)
			r.counter.Count()
		},
	})
	r.follower, err = replica.Open(replica.Options{
		Dir: opts.Dir, Config: opts.Config, Conn: r.nats, Identity: identity, Report: r.report,
		ApplySite: r.pages.Apply, RequiresSignIn: r.pages.RequiresSignIn,
	})
	if err != nil {
		return err
	}
	r.pages.Show(r.follower)
	r.counter, err = transparency.OpenReplicaCounter(filepath.Join(opts.Dir, countsFile), identity.Name)
	return err
}

func (r *replicaParts) report(report *cluster.Report) {
	report.Replica.Listen, report.Replica.Searches = r.listeners.public.Addr().String(), r.searches.Load()
	report.Replica.Healthy = report.Replica.Healthy && r.pages.Usable()
	notices := slices.Concat(report.Replica.Notices, r.pages.Problems(), []string{r.listeners.certificates.Problem()})
	report.Replica.Notices = slices.DeleteFunc(notices, func(s string) bool { return s == "" })
}

func (r *replicaParts) serve(ctx context.Context, opts Options) error {
	// The loops outlast the listeners, so that the last searches are answered and counted.
	behind, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	if err := r.pages.AnswerProbe(behind); err != nil {
		return err
	}
	var loops sync.WaitGroup
	loops.Go(func() { r.follower.Run(behind) })
	loops.Go(func() { r.pages.Run(behind) })
	loops.Go(func() { r.counter.Run(behind, r.deliverCounts) })

	own, _ := url.Parse(r.listeners.localURL())
	opts.Ready(own.String())
	err := r.listeners.serve(ctx, r.pages, func() *url.URL { return cmp.Or(r.pages.PublicURL(), own) }, opts.Config.Web)
	stop()
	loops.Wait()
	slog.Info("stopped")
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (r *replicaParts) deliverCounts(ctx context.Context, counts transparency.Counts) (transparency.CountsReceipt, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*cluster.Heartbeat)
	defer cancel()
	return cluster.Call[transparency.CountsReceipt](ctx, r.nats, countsSubject, counts)
}
