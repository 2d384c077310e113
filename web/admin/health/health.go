// Package health reads every stage to say how the installation is doing: the status, the conditions that raise alerts,
// the metrics, and the doctor's checks.
package health

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"freshet/crawl"
	"freshet/crawl/runs"
	"freshet/freshness/owners"
	"freshet/freshness/probe"
	"freshet/freshness/track"
	"freshet/freshness/websub"
	"freshet/internal/alert"
	"freshet/internal/cluster"
	"freshet/internal/cluster/queue"
	"freshet/internal/config"
	"freshet/internal/diskbudget"
	"freshet/internal/journal"
	"freshet/internal/store"
	"freshet/internal/weburl"
	"freshet/serve/embedding"
	"freshet/serve/release"
	"freshet/serve/release/schedule"
	"freshet/serve/removal"
	"freshet/serve/replica"
	"freshet/transparency"
	"freshet/web"
	"freshet/web/admin/metrics"
	"freshet/web/auth"
	"freshet/web/https"
)

// Options are the stages that a Monitor reads.
type Options struct {
	Config config.Config
	// Version is the program's.
	Version    string
	Store      *store.Store
	Journal    *journal.Journal
	Disk       *diskbudget.Keeper
	Crawler    *crawl.Crawler
	Runs       *runs.Runner
	Releaser   *release.Releaser
	Builds     *schedule.Scheduler
	Embedding  *embedding.Keeper
	Removals   *removal.Manager
	Reporter   *transparency.Reporter
	Hub        *track.Hub
	Subscriber *websub.Subscriber
	Owners     *owners.Registry
	Alerts     *alert.Manager
	// These are nil without a cluster.
	Jobs     *queue.Queue
	Replicas *replica.Publisher
	NATS     *cluster.Conn
	Roster   *cluster.Roster
	// VisitorKeys are the keys for scripts that search.
	VisitorKeys *auth.Keys
	// Freshness is asked only after Start.
	Freshness func() probe.Report
}

// Monitor is safe for concurrent use. Without Start it tells only what is stored, as for a command with no daemon.
type Monitor struct {
	Options
	// Proxies is fed by the public pages, to detect a reverse proxy that is not in the settings.
	Proxies web.ProxyDetector
	// Rivals hears of other daemons in the cluster, once the daemon has it watch.
	Rivals cluster.Rivals
	// The daemon sets these before Start, if it uses them.
	SignIn       *auth.SignIn
	Certificates *https.Certificates

	census censusCache
	// natsProblem is what JetStream last said, for the readers that must not wait for it.
	natsProblem atomic.Pointer[string]
	// recheck carries a channel that is closed once the alerts have been checked.
	recheck chan chan struct{}

	// The rest is set by Start.
	started  time.Time
	counters *metrics.Counters
	history  history
}

// New returns a Monitor that is not started.
func New(o Options) *Monitor { return &Monitor{Options: o, recheck: make(chan chan struct{})} }

// Start marks this process as the daemon, and follows the journal from now on.
func (m *Monitor) Start() {
	m.started, m.counters = time.Now(), metrics.NewCounters()
	m.Journal.Observe(m.counters.Observe)
	m.Journal.Observe(m.history.observe)
}

// Started returns when the daemon started, or the zero time if this process is only a command.
func (m *Monitor) Started() time.Time { return m.started }

// Running reports whether this process is the daemon.
func (m *Monitor) Running() bool { return !m.started.IsZero() }

// Searched counts a visitor's search. Nothing else is kept of it.
func (m *Monitor) Searched(took time.Duration, failed bool) {
	m.Reporter.CountQuery()
	m.counters.Searched(took, failed)
}

// Shed counts a request that was refused for overload.
func (m *Monitor) Shed() { m.counters.Shed() }

// Run checks for conditions and sends the alerts, until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	if err := m.history.load(m.Journal.Dir(), m.Reporter); err != nil {
		slog.Warn("troubles from before this start may be missed", "error", err)
	}
	var sending sync.WaitGroup
	defer sending.Wait()
	sending.Go(func() { m.Alerts.Run(ctx) })
	ticks := time.Tick(min(m.Config.Alerts.Settle.Duration/10, 15*time.Second))
	for checked := make(chan struct{}); ; {
		conditions := m.conditions(ctx)
		if ctx.Err() != nil { // stages that are stopping would look as if they had failed
			return
		}
		m.Alerts.Observe(conditions)
		close(checked)
		checked = make(chan struct{})
		select {
		case <-ticks:
		case checked = <-m.recheck:
		case <-ctx.Done():
		}
	}
}

// Recheck lets the operator see at once that an action has ended an alert or raised one. It waits two seconds at most.
func (m *Monitor) Recheck(ctx context.Context) {
	if !m.Running() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	checked := make(chan struct{})
	select {
	case m.recheck <- checked:
	case <-ctx.Done():
	}
	select {
	case <-checked:
	case <-ctx.Done():
	}
}

// clusterTimeout keeps a cluster that does not answer from holding up `status` or `doctor`.
const clusterTimeout = 10 * time.Second

// openSearchProblem says in a sentence what is wrong with the OpenSearch cluster, if one is in use. It may name nodes, so it is not public.
func (m *Monitor) openSearchProblem(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, clusterTimeout)
	defer cancel()
	err := m.Releaser.ClusterTrouble(ctx)
	if err == nil {
		return ""
	}
	if rest, ok := strings.CutPrefix(err.Error(), "the "); ok {
		return "The " + rest + "."
	}
	return err.Error() + "."
}

// silentHubs counts the feeds that each silent hub has failed to push, by the hub's origin.
func (m *Monitor) silentHubs() (map[string]int, error) {
	silent, err := m.Subscriber.Silent()
	feeds := map[string]int{}
	for _, s := range silent {
		feeds[weburl.Origin(s.Hub)]++
	}
	return feeds, err
}
