// Package metrics gives Prometheus the figures of every stage.
//
// Counters follow the journal as it is written, so they agree with the reports and no stage knows of them. Gauges are read
// at a scrape, and a scrape never waits long for one. Every label has a small fixed set of values, none says anything
// of a visitor, and a value that is not known is left out.
package metrics

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"freshet/internal/journal"
	"freshet/internal/page"
)

const prefix = "freshet_"

// Counters count what has happened since the process began. They are safe for concurrent use.
type Counters struct {
	registry *prometheus.Registry

	requests, runs, steps, removals, releases, words, calls, checks *prometheus.CounterVec

	bytes, violations, searchFailures, shed prometheus.Counter
	fetch, search                           prometheus.Histogram
	toSearchable                            *prometheus.HistogramVec
}

var statuses = []string{"none", "2xx", "3xx", "4xx", "429", "5xx"}

// NewCounters returns counters that stand at zero, so that Prometheus sees each one's first rise.
func NewCounters() *Counters {
	c := &Counters{registry: prometheus.NewRegistry()}
	add := promauto.With(c.registry)
	counter := func(name, help string) prometheus.Counter {
		return add.NewCounter(prometheus.CounterOpts{Name: prefix + name, Help: help})
	}
	by := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	}
	spread := func(name, help string, seconds ...float64) prometheus.HistogramOpts {
		return prometheus.HistogramOpts{Name: prefix + name, Help: help, Buckets: seconds}
	}

	c.requests = zero(by("crawl_requests_total", "Requests to crawled sites, by status.", "status"), statuses)
	c.bytes = counter("crawl_received_bytes_total", "Bytes received from crawled sites.")
	c.fetch = add.NewHistogram(spread("crawl_request_duration_seconds", "Time that a request to a crawled site took.", .05, .1, .25, .5, 1, 2.5, 5, 10, 30))
	c.runs = zero(by("crawl_events_total", "Runs that were audited, halts, and halts lifted.", "event"),
		[]journal.RunKind{journal.Audited, journal.Halted, journal.Resumed})
	c.violations = counter("crawl_violations_total", "Requests that broke robots.txt or a pause.")
	c.steps = zero(by("page_steps_total", "New or changed pages that took a step of the page path.", "step"),
		[]journal.StepName{journal.Found, journal.Indexed, journal.Searchable})
	c.toSearchable = add.NewHistogramVec(spread("page_latency_seconds", "Time from found to searchable.",
		1, 5, 15, 60, 300, 900, 3600, 6*3600, 24*3600, 48*3600), []string{"path"})
	c.removals = zero(by("page_removals_total", "Pages that left the results, were kept out of them, or returned.", "event"),
		[]journal.RemovalKind{journal.Removed, journal.Reinstated, journal.Quarantined, journal.Accepted})
	c.releases = zero(by("release_events_total", "Builds by outcome, rollbacks, failovers, and versions found unfit.", "event"), []journal.ReleaseKind{
		journal.Released, journal.Forced, journal.Refused, journal.BuildFailed, journal.RolledBack, journal.Failover, journal.Unfit,
	})
	c.search = add.NewHistogram(spread("search_duration_seconds", "Time that a visitor's search took.", .001, .0025, .005, .01, .025, .05, .1, .2, .5, 1, 5))
	c.searchFailures = counter("search_failures_total", "Visitors' searches that failed by a fault of ours.")
	c.shed = counter("search_shed_total", "Requests refused with 503 because too many searches were waiting.")
	c.words = by("control_words_total", "Control words, by path and verdict.", "path", "verdict")
	for _, path := range []journal.ProbePath{journal.NightlyPath, journal.FastPath} {
		zero(c.words, []journal.ProbeVerdict{journal.Kept, journal.Missed, journal.Unmeasured}, string(path))
	}
	c.calls = by("calls_total", "Requests to hubs, subscribers and webhooks, by purpose and status.", "purpose", "status")
	zero(c.calls, statuses, "deliver")
	c.checks = zero(by("outside_checks_total", "Results received from outside checkers.", "result"), []string{"ok", "failed"})
	return c
}

// zero makes a series for each value of the last label.
func zero[T ~string](vec *prometheus.CounterVec, values []T, first ...string) *prometheus.CounterVec {
	for _, value := range values {
		vec.WithLabelValues(append(first, string(value))...)
	}
	return vec
}

// Observe counts a line of the journal.
func (c *Counters) Observe(event journal.Event) {
	switch e := event.(type) {
	case journal.Request:
		if e.Kind == journal.Done && !e.Unsent {
			c.requests.WithLabelValues(statusClass(e.Status)).Inc()
			c.bytes.Add(float64(e.Bytes))
			if !e.Lost {
				c.fetch.Observe(e.Took.Seconds())
			}
		}
	case journal.Run:
		c.runs.WithLabelValues(string(e.Kind)).Inc()
		c.violations.Add(float64(len(e.Violations)))
	case journal.Step:
		c.observeStep(e)
	case journal.Removal:
		if e.Kind != journal.Ordered && e.Kind != journal.Repealed {
			c.removals.WithLabelValues(string(e.Kind)).Inc()
		}
	case journal.Release:
		c.releases.WithLabelValues(string(e.Kind)).Inc()
	case journal.Probe:
		if e.Verdict != "" {
			c.words.WithLabelValues(string(e.Path), string(e.Verdict)).Inc()
		}
	case journal.Call:
		if e.Kind == journal.Done {
			c.calls.WithLabelValues(e.Purpose, statusClass(e.Status)).Inc()
		}
	case journal.OutsideCheck:
		if result := map[bool]string{true: "ok", false: "failed"}[e.OK]; !e.Imported {
			c.checks.WithLabelValues(result).Inc()
		}
	}
}

func (c *Counters) observeStep(e journal.Step) {
	if page.BuiltIn(e.URL) {
		return
	}
	c.steps.WithLabelValues(string(e.Step)).Inc()
	if e.Step == journal.Searchable && !e.Found.IsZero() && !e.At.Before(e.Found) {
		path := journal.NightlyPath
		if e.Version == "" {
			path = journal.FastPath
		}
		c.toSearchable.WithLabelValues(string(path)).Observe(e.At.Sub(e.Found).Seconds())
	}
}

// statusClass keeps a stranger's server from making up label values.
func statusClass(status int) string {
	switch {
	case status == http.StatusTooManyRequests:
		return "429"
	case status < 200 || status > 599:
		return "none"
	}
	return strconv.Itoa(status/100) + "xx"
}

// Searched notes a visitor's search. It takes no lock and allocates nothing.
func (c *Counters) Searched(took time.Duration, failed bool) {
	c.search.Observe(took.Seconds())
	if failed {
		c.searchFailures.Inc()
	}
}

// Shed notes a request that was refused for overload.
func (c *Counters) Shed() { c.shed.Inc() }

// Searches returns how often Searched has been called.
func (c *Counters) Searches() int64 {
	var m dto.Metric
	_ = c.search.Write(&m) // a histogram's cannot fail
	return int64(m.GetHistogram().GetSampleCount())
}

// Handler serves the counters, the figures of the process, and what the readers put.
func (c *Counters) Handler(readers ...Reader) http.Handler {
	present := prometheus.NewRegistry()
	present.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collectors.NewGoCollector())
	for _, read := range readers {
		present.MustRegister(&gauges{read: read})
	}
	return promhttp.HandlerFor(prometheus.Gatherers{c.registry, present}, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}
