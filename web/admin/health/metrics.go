package health

import (
	"cmp"
	"net/http"
	"time"

	"freshet/freshness/probe"
	"freshet/internal/alert"
	"freshet/internal/journal"
	"freshet/internal/timeutil"
	"freshet/web/admin/metrics"
)

// Metrics serves Prometheus. Call it once, after Start. Each reader is paced by its own cost, so a slow one holds up no other.
func (m *Monitor) Metrics() http.Handler {
	return m.counters.Handler(
		m.readCrawl, m.readStore, m.readDisk, m.readVersions, m.readLastBuild, m.readFreshness, m.readPush, m.readReports, m.readAlerts,
		m.readCluster,
	)
}

func (m *Monitor) readCrawl(s *metrics.Readings) error {
	state, err := m.Crawler.Status.State()
	if err != nil {
		return err
	}
	failing, err := m.Crawler.Status.Failing()
	s.Put("sources", "Sources that are followed.", float64(state.Sources))
	s.Put("sources_failing", "Sources whose last visit came to nothing.", float64(len(failing)))
	s.Flag("crawl_running", "Whether a crawl run is under way.", state.Running)
	s.Flag("crawl_halted", "Whether the audit has halted the crawler.", !state.Halt.IsZero())
	if last := m.Runs.Last(); last != nil {
		s.Put("crawl_failed_runs", "Scheduled runs in a row that have failed.", float64(last.Failures))
		s.Time("crawl_last_run_timestamp_seconds", "When the last scheduled run ended.", last.Ended)
		s.Flag("crawl_backlog", "Whether the last scheduled run left something due.", last.Backlog)
	}
	return err
}

func (m *Monitor) readStore(s *metrics.Readings) error {
	census, err := m.census.get(m.Store, nil)
	s.Put("store_pages", "Pages that are stored and not removed.", float64(census.Pages))
	s.Put("store_quarantined_pages", "Pages that fail the page checks.", float64(census.Quarantined))
	s.Put("store_waiting_pages", "Pages that wait for a build.", float64(census.Waiting))
	return err
}

func (m *Monitor) readDisk(s *metrics.Readings) error {
	u, err := m.Disk.Usage()
	for part, bytes := range map[string]int64{
		"store": u.Store, "versions": u.Versions, "journal": u.Journal, "reports": u.Reports,
		"other": u.Total - u.Store - u.Versions - u.Journal - u.Reports,
	} {
		s.Put("disk_used_bytes", "Size of the data folder, by part.", float64(bytes), "part", part)
	}
	s.Put("disk_reclaimable_bytes", "What a compaction of the store would give back.", float64(u.StoreFree))
	s.Put("disk_needed_bytes", "What the data folder comes to during a build, which the budget bounds.", float64(u.Needed()))
	s.Put("disk_free_bytes", "Room left on the disk.", float64(u.Free))
	s.Put("disk_min_free_bytes", "Room that must stay free for new pages to be taken.", float64(u.Floor))
	if u.Budget > 0 {
		s.Put("disk_budget_bytes", "The setting disk.budget.", float64(u.Budget))
	}
	return err
}

func (m *Monitor) readVersions(s *metrics.Readings) error {
	state := m.Releaser.State()
	s.Put("info", "The program's version and the engine of its next build.", 1, "version", m.Version, "engine", string(m.Config.Index.Engine))
	s.Flag("search_up", "Whether a version answers.", m.Releaser.Searcher().Answering() != "")
	s.Flag("standby_present", "Whether there is a version to roll back to.", state.Standby != "")
	s.Flag("build_running", "Whether a build is under way.", state.Building)
	s.Flag("releases_held", "Whether scheduled releases are held after a rollback.", state.Held)
	if state.Live != "" {
		s.Put("searchable_pages", "Pages that a search can find.", float64(state.Pages))
		s.Time("live_version_timestamp_seconds", "When the live version was built.", state.Built)
	}
	return nil
}

func (m *Monitor) readLastBuild(s *metrics.Readings) error {
	build := m.history.releases().build
	if build.At.IsZero() {
		return nil
	}
	s.Time("build_last_timestamp_seconds", "When the last build ended.", build.At)
	s.Put("build_last_duration_seconds", "Time that the last build took, gates included.", build.Seconds)
	for _, v := range build.Verdicts {
		s.Flag("gate_passed", "Whether the last build passed a gate.", v.Passed, "gate", string(v.Gate))
		if v.Value != nil {
			s.Put("gate_value", "What a gate measured in the last build.", *v.Value, "gate", string(v.Gate), "unit", string(v.Unit))
			s.Put("gate_limit", "What a gate allowed in the last build.", v.Limit, "gate", string(v.Gate), "unit", string(v.Unit))
		}
	}
	return nil
}

func (m *Monitor) readFreshness(s *metrics.Readings) error {
	for name, path := range m.controlPaths() {
		var took time.Duration
		for _, w := range path.Words {
			took = cmp.Or(took, w.Took())
		}
		if took > 0 {
			s.Put("control_word_latency_seconds", "Time from published to searchable of the last word that was found.", took.Seconds(), "path", string(name))
		}
	}
	full, err := m.Builds.OverlayFull()
	s.Flag("fast_path_full", "Whether the fast path is full, so that pages wait for a build.", full)
	return err
}

func (m *Monitor) controlPaths() map[journal.ProbePath]probe.Path {
	report := m.Freshness()
	return map[journal.ProbePath]probe.Path{journal.NightlyPath: report.Nightly, journal.FastPath: report.Fast}
}

func (m *Monitor) readPush(s *metrics.Readings) error {
	statuses, err := m.Subscriber.Statuses()
	if err != nil {
		return err
	}
	topics := map[string]float64{"subscribed": 0, "silent": 0, "polled": 0}
	for _, status := range statuses {
		switch {
		case status.Silent:
			topics["silent"]++
		case status.Until != nil:
			topics["subscribed"]++
		default:
			topics["polled"]++
		}
	}
	for state, n := range topics {
		s.Put("websub_topics", "Followed feeds that name a hub, by how they stand.", n, "state", state)
	}
	subscribers, err := m.Hub.Subscribers()
	var waiting, failing float64
	for _, sub := range subscribers {
		waiting, failing = waiting+float64(sub.Waiting), failing+float64(min(sub.Failures, 1))
	}
	s.Put("hub_subscribers", "Subscriptions to our hub, and trackers' webhooks.", float64(len(subscribers)))
	s.Put("hub_failing_subscribers", "Subscribers whose last delivery failed.", failing)
	s.Put("hub_waiting_deliveries", "Deliveries in the queue.", waiting)
	return err
}

func (m *Monitor) readReports(s *metrics.Readings) error {
	frozen, err := m.Reporter.Frozen()
	s.Put("reports_verifiable", "Frozen monthly reports that still have their journals.", float64(len(frozen)))
	watchers := m.history.watchers()
	s.Put("outside_checkers", "Places that hold a token.", float64(len(watchers)))
	var last time.Time
	for _, c := range watchers {
		last = timeutil.Later(last, c.last)
	}
	s.Time("outside_check_last_timestamp_seconds", "When the latest outside check was made.", last)
	return err
}

func (m *Monitor) readAlerts(s *metrics.Readings) error {
	overview, open := m.Alerts.Overview(), map[alert.Kind]float64{}
	for _, t := range overview.Open {
		open[t.Kind]++
	}
	for _, kind := range alert.Kinds {
		s.Put("troubles", "Open troubles, by kind.", open[kind], "kind", string(kind))
	}
	for _, c := range overview.Channels {
		s.Flag("alert_channel_failing", "Whether a channel's last attempt failed.", c.Problem != "", "channel", c.Name)
	}
	return nil
}
