package metrics

import (
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	// A reading that takes longer than scrapeWait goes on in the background, and the scrape gets the one before.
	scrapeWait = 250 * time.Millisecond
	// A reading is kept for cacheFactor times as long as it took, so that each takes a hundredth of a core at most.
	cacheFactor = 100
	// A reading that is older than maxAge and cannot be renewed says nothing of the present.
	maxAge = time.Hour
)

// Reader puts the present values of some gauges. If it fails, none of them is served.
type Reader func(*Readings) error

// Readings takes the values of one reading.
type Readings struct{ metrics []prometheus.Metric }

// Put adds a gauge. Labels are names and values in turn.
func (s *Readings) Put(name, help string, value float64, labels ...string) {
	s.add(prometheus.GaugeValue, name, help, value, labels)
}

// Count adds a counter that another process keeps.
func (s *Readings) Count(name, help string, value int64, labels ...string) {
	s.add(prometheus.CounterValue, name, help, float64(value), labels)
}

func (s *Readings) add(kind prometheus.ValueType, name, help string, value float64, labels []string) {
	pairs := prometheus.Labels{}
	for i := 0; i < len(labels); i += 2 {
		pairs[labels[i]] = labels[i+1]
	}
	s.metrics = append(s.metrics, prometheus.MustNewConstMetric(prometheus.NewDesc(prefix+name, help, nil, pairs), kind, value))
}

// Flag adds a gauge that is 1 or 0.
func (s *Readings) Flag(name, help string, set bool, labels ...string) {
	s.Put(name, help, map[bool]float64{true: 1}[set], labels...)
}

// Time adds a moment, unless it is zero.
func (s *Readings) Time(name, help string, t time.Time, labels ...string) {
	if !t.IsZero() {
		s.Put(name, help, float64(t.UnixMilli())/1000, labels...)
	}
}

// gauges is a Reader that is asked only as often as its cost allows, and by one scrape at a time.
type gauges struct {
	read Reader

	mu             sync.Mutex
	latest         Readings
	taken, expires time.Time
	// reading is closed when the reading under way ends, and nil while there is none.
	reading chan struct{}
}

// Describe sends nothing, since a gauge is absent while its value is not known.
func (*gauges) Describe(chan<- *prometheus.Desc) {}

func (g *gauges) Collect(out chan<- prometheus.Metric) {
	if reading := g.refresh(); reading != nil {
		select {
		case <-reading:
		case <-time.After(scrapeWait):
		}
	}
	g.mu.Lock()
	latest, taken := g.latest, g.taken
	g.mu.Unlock()
	if time.Since(taken) < maxAge {
		for _, m := range latest.metrics {
			out <- m
		}
	}
}

func (g *gauges) refresh() <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.reading == nil && !time.Now().Before(g.expires) {
		g.reading = make(chan struct{})
		go g.collect()
	}
	return g.reading
}

func (g *gauges) collect() {
	var sheet Readings
	began := time.Now()
	if err := g.read(&sheet); err != nil {
		slog.Warn("some metrics cannot be read, and are left out", "error", err)
		sheet = Readings{}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.latest, g.taken, g.expires = sheet, time.Now(), time.Now().Add(min(cacheFactor*time.Since(began), maxAge/2))
	close(g.reading)
	g.reading = nil
}
