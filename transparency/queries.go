package transparency

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"freshet/internal/journal"
)

// meter journals the daemon's count of searches by the hour.
type meter struct {
	journal *journal.Journal
	zone    *time.Location

	mu sync.Mutex
	// total is nil while nothing is being counted. It was base when the open period began, at since.
	total func() int64
	since time.Time
	base  int64
	// waiting are lines that the journal has not taken yet.
	waiting []journal.Event
}

func (m *meter) start(total func() int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.total, m.since, m.base = total, time.Now().Round(0), total()
	m.waiting = append(m.waiting, journal.Queries{At: m.since})
	return m.flush()
}

// tick begins a new period if the hour has turned.
func (m *meter) tick() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if now := time.Now().Round(0); m.total != nil && !now.Before(nextHour(m.since, m.zone)) {
		// The new period is opened first, so that a crash between the two lines leaves a gap and not a silence.
		closing := m.closing(now)
		m.waiting = append(m.waiting, journal.Queries{At: now}, closing)
		m.since, m.base = now, m.base+closing.Total
	}
	return m.flush()
}

func (m *meter) stop() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.waiting = append(m.waiting, m.closing(time.Now()))
	m.total = nil
	return m.flush()
}

func (m *meter) closing(now time.Time) journal.Queries {
	return journal.Queries{At: m.since, Until: now, Total: m.total() - m.base}
}

func (m *meter) flush() error {
	if len(m.waiting) == 0 {
		return nil
	}
	if err := m.journal.Append(m.waiting...); err != nil {
		return fmt.Errorf("record the number of searches: %w", err)
	}
	m.waiting = nil
	return nil
}

// nextHour goes by the local clock, so that no period spans two days in a zone that is half an hour off UTC.
func nextHour(t time.Time, zone *time.Location) time.Time {
	_, seconds := t.In(zone).Zone()
	offset := time.Duration(seconds) * time.Second
	return t.Add(offset).Truncate(time.Hour).Add(time.Hour - offset)
}

// unwritten is what a running meter knows and the journal does not, as closed periods.
type unwritten []journal.Queries

func (m *meter) unwritten() (lines unwritten) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, line := range m.waiting {
		lines = append(lines, line.(journal.Queries))
	}
	if m.total != nil {
		lines = append(lines, m.closing(time.Now()))
	}
	return lines
}

func (r *reading) readQueries(live func() unwritten) {
	periods := map[int64]journal.Queries{}
	note := func(line journal.Queries) {
		if key := line.At.UnixNano(); periods[key].Until.IsZero() {
			periods[key] = line
		}
	}
	// The meter is asked on both sides of the reading, since the hour may turn meanwhile.
	before := live()
	c := examine(r, note)
	for _, line := range append(live(), before...) {
		if !line.At.Before(r.from) && line.At.Before(r.to) {
			note(line)
		}
	}

	var total Count
	var days daily[Count]
	starts := slices.Sorted(maps.Keys(periods))
	for i, start := range starts {
		p := periods[start]
		total += Count(p.Total)
		days[r.day(p.At)] += Count(p.Total)
		if !p.Until.IsZero() {
			continue
		}
		end := nextHour(p.At, r.zone)
		if i+1 < len(starts) && starts[i+1] < end.UnixNano() {
			end = periods[starts[i+1]].At
		}
		c = append(c, journal.Gap{From: p.At, To: end, Reason: fmt.Sprintf(
			"Freshet stopped without warning between %s and %s, which left a gap in the count of searches",
			p.At.In(r.zone).Format("2 January 2006, 15:04:05"), end.In(r.zone).Format("15:04:05 MST"))})
	}
	r.Queries = figure(c, total)
	r.eachDay(c, func(d *Day, number int, c coverage) { d.Queries = figure(c, days[number]) })
}
