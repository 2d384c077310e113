package transparency

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/timeutil"
)

// queryCounter journals the daemon's count of searches, hour by hour.
type queryCounter struct {
	journal *journal.Journal
	zone    *time.Location

	mu sync.Mutex
	// open is the period that is being counted, and zero while none is.
	open journal.Queries
	// waiting are lines that the journal has not taken yet.
	waiting []journal.Queries
}

func (m *queryCounter) start() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.open = journal.Queries{At: time.Now().Round(0)}
	m.waiting = append(m.waiting, m.open)
	return m.flush()
}

// count looks at the clock itself, so that a search in an hour's first moment is not put into the hour before.
func (m *queryCounter) count() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rollOver() {
		logFailure(m.flush())
	}
	m.open.Total++
}

func (m *queryCounter) tick() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rollOver()
	return m.flush()
}

func (m *queryCounter) stop() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.waiting, m.open = append(m.waiting, m.closingLine()), journal.Queries{}
	return m.flush()
}

// rollOver begins a new period if the hour is over.
func (m *queryCounter) rollOver() bool {
	next := journal.Queries{At: time.Now().Round(0)}
	if m.open.At.IsZero() || next.At.Before(nextHour(m.open.At, m.zone)) {
		return false
	}
	// Open the new period before closing the old. A crash between the two lines then shows as a gap, and not as an hour with no searches.
	m.waiting, m.open = append(m.waiting, next, m.closingLine()), next
	return true
}

func (m *queryCounter) closingLine() journal.Queries {
	return journal.Queries{At: m.open.At, Until: time.Now(), Total: m.open.Total}
}

func (m *queryCounter) flush() error {
	for ; len(m.waiting) > 0; m.waiting = m.waiting[1:] {
		if err := m.journal.Append(m.waiting[0]); err != nil {
			return fmt.Errorf("record the number of searches: %w", err)
		}
	}
	return nil
}

// nextHour goes by the local clock, so that no period spans two days in a zone that is half an hour off UTC.
func nextHour(t time.Time, zone *time.Location) time.Time {
	_, seconds := t.In(zone).Zone()
	offset := time.Duration(seconds) * time.Second
	return t.Add(offset).Truncate(time.Hour).Add(time.Hour - offset)
}

// unwritten returns the lines that are not in the journal yet, with the open period as if it ended now.
func (m *queryCounter) unwritten() []journal.Queries {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.open.At.IsZero() {
		return slices.Clone(m.waiting)
	}
	return append(slices.Clone(m.waiting), m.closingLine())
}

// readQueries sums the searches of the daemon and its replicas, and reports whether the journal's files were whole.
func (r *computation) readQueries(live func() []journal.Queries, replicas *replicaLedger) bool {
	periods := map[int64]journal.Queries{}
	note := func(line journal.Queries) {
		if key := line.At.UnixNano(); periods[key].Until.IsZero() {
			periods[key] = line
		}
	}
	// Ask the counter both before and after the journal is read, since the hour may end meanwhile.
	before := live()
	c := readStream(r, note)
	for _, line := range append(live(), before...) {
		if !line.At.Before(r.from) && line.At.Before(r.to) {
			note(line)
		}
	}

	var total Count
	var days daily[Count]
	add := func(at time.Time, searches int64) {
		total += Count(searches)
		days[r.day(at)] += Count(searches)
	}
	unread, missing := r.readReplicaQueries(replicas, add)
	for _, gap := range unread {
		if !slices.ContainsFunc(c, func(g journal.Gap) bool { return g.Reason.String() == gap.Reason.String() }) { // such as the whole journal's loss
			c = append(c, gap)
		}
	}
	whole := len(c) == 0
	starts := slices.Sorted(maps.Keys(periods))
	for i, start := range starts {
		p := periods[start]
		add(p.At, p.Total)
		if !p.Until.IsZero() {
			continue
		}
		end := timeutil.Later(p.At.Add(time.Nanosecond), timeutil.Earlier(nextHour(p.At, r.zone), r.Made))
		if i+1 < len(starts) && starts[i+1] < end.UnixNano() {
			end = periods[starts[i+1]].At
		}
		c = append(c, journal.Gap{From: p.At, To: end, Reason: i18n.New("gap.crash",
			"from", i18n.At(i18n.LongDate(p.At.In(r.zone)), p.At.In(r.zone).Format(time.TimeOnly)), "to", end.In(r.zone).Format("15:04:05 MST"))})
	}
	c = append(c, missing...)
	r.Queries = figure(c, total)
	r.eachDay(c, func(d *Day, number int, c gaps) { d.Queries = figure(c, days[number]) })
	return whole
}
