package transparency

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/journal"
)

const (
	// ledgerMemory is how far back the daemon remembers which hours it awaits.
	ledgerMemory = 62 * 24 * time.Hour
	// heardLately is how old a replica's last delivery may be for its running total to pass as the present one.
	heardLately = 10 * time.Second
	// maxCounterName and maxQuarters, which is a year's, bound a delivery.
	maxCounterName, maxQuarters = 100, 366 * 24 * 4
)

// replicaLedger journals the replicas' counts. Each hour in which a replica may have answered is awaited until its total has come.
type replicaLedger struct {
	journal *journal.Journal
	zone    *time.Location
	// silence is how long a replica answers without being heard.
	silence time.Duration

	mu sync.Mutex
	// accounts is nil until it is read from the journal.
	accounts map[string]*account
}

type account struct {
	// hours has the last line of each hour, by its Unix time. An awaited one has the running total, which is not journalled.
	hours map[int64]journal.ReplicaQueries
	// heard is the time of the last delivery, and settled is as in that.
	heard, settled time.Time
}

func (a *account) last() (line journal.ReplicaQueries, ok bool) {
	if len(a.hours) == 0 {
		return line, false
	}
	return a.hours[slices.Max(slices.Collect(maps.Keys(a.hours)))], true
}

func (l *replicaLedger) hourOf(t time.Time) time.Time {
	return nextHour(t, l.zone).Add(-time.Hour).UTC().Round(0)
}

func (l *replicaLedger) load() {
	if l.accounts != nil {
		return
	}
	l.accounts = map[string]*account{}
	for line, err := range journal.Read[journal.ReplicaQueries](l.journal.Dir(), time.Now().Add(-ledgerMemory), time.Now().Add(time.Hour)) {
		if err == nil { // the report meets the damage too, and says so
			l.note(line)
		}
	}
}

func (l *replicaLedger) account(counter string) *account {
	if l.accounts[counter] == nil {
		l.accounts[counter] = &account{hours: map[int64]journal.ReplicaQueries{}}
	}
	return l.accounts[counter]
}

func (l *replicaLedger) note(line journal.ReplicaQueries) {
	l.account(line.Counter).hours[line.At.Unix()] = line
}

// record journals the lines that say something new.
func (l *replicaLedger) record(lines []journal.ReplicaQueries) error {
	var events []journal.Event
	for _, line := range lines {
		last, known := l.account(line.Counter).hours[line.At.Unix()]
		if !line.AwaitedUntil.IsZero() && !line.Stopped {
			line.Total, last.Total = 0, 0
		}
		if !known || !line.AwaitedUntil.Equal(last.AwaitedUntil) || line.Total != last.Total || line.Short != last.Short || line.Stopped != last.Stopped {
			events = append(events, line)
		}
	}
	if len(events) > 0 {
		if err := l.journal.Append(events...); err != nil {
			return err
		}
	}
	for _, line := range lines {
		l.note(line)
	}
	return nil
}

// ReceiveCounts journals a replica's counts, each once however often it comes.
func (r *Reporter) ReceiveCounts(c Counts) (CountsReceipt, error) {
	if len(c.Counter) > maxCounterName || len(c.Quarters) > maxQuarters {
		return CountsReceipt{}, errors.New("these are no replica's counts")
	}
	l := &r.replicas
	l.mu.Lock()
	defer l.mu.Unlock()
	l.load()
	now := time.Now().Round(0)
	var lines []journal.ReplicaQueries
	if l.account(c.Counter).heard.IsZero() { // the replica may have been given a new folder
		lines = l.closingLines(nameOf(c.Counter), c.Counter)
	}
	own, err := l.linesFor(c, now)
	if err == nil {
		err = l.record(append(lines, own...))
	}
	if err == nil {
		a := l.account(c.Counter)
		a.heard, a.settled = now, c.Settled
	}
	return CountsReceipt{Now: now, Hour: l.hourOf(now)}, err
}

// ForgetReplica takes the counts of one that was stopped in good order as final, since it will not start again.
func (r *Reporter) ForgetReplica(name string) error {
	l := &r.replicas
	l.mu.Lock()
	defer l.mu.Unlock()
	l.load()
	return l.record(l.closingLines(name, ""))
}

func nameOf(counter string) string {
	name, _, _ := strings.Cut(counter, "/")
	return name
}

// closingLines ends the wait for the hours in which a replica was stopped, but for those of one counter.
func (l *replicaLedger) closingLines(name, except string) (lines []journal.ReplicaQueries) {
	for counter, a := range l.accounts {
		if nameOf(counter) != name || counter == except {
			continue
		}
		for _, at := range slices.Sorted(maps.Keys(a.hours)) {
			if line := a.hours[at]; line.Stopped {
				line.AwaitedUntil, line.Stopped = time.Time{}, false
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// linesFor returns the state of each hour that a delivery has a count for or that is awaited, the earliest first.
func (l *replicaLedger) linesFor(c Counts, now time.Time) (lines []journal.ReplicaQueries, err error) {
	beginning, err := l.journal.Beginning()
	if err != nil {
		return nil, err
	}
	known, thisHour := l.account(c.Counter).hours, l.hourOf(now)
	hours := map[int64]journal.ReplicaQueries{thisHour.Unix(): {}}
	for at, line := range known {
		if !line.AwaitedUntil.IsZero() && !line.At.Before(c.Settled) {
			hours[at] = journal.ReplicaQueries{}
		}
	}
	// After a restore, the journal lacks hours that the replica has delivered and dropped. They stay awaited, and are never zero.
	if last, ok := l.account(c.Counter).last(); ok {
		for at := nextHour(last.At, l.zone); at.Before(c.Settled) && at.Before(thisHour); at = nextHour(at, l.zone) {
			hours[at.Unix()] = journal.ReplicaQueries{}
		}
	}
	for _, q := range c.Quarters {
		if q.At.After(now) { // it comes again, once the replica has corrected its clock
			c.Stopped = false
			continue
		}
		at := l.hourOf(q.At).Unix()
		hours[at] = journal.ReplicaQueries{Total: hours[at].Total + max(0, q.Total), Short: hours[at].Short || q.Short}
	}
	for _, at := range slices.Sorted(maps.Keys(hours)) {
		line := journal.ReplicaQueries{
			At: time.Unix(at, 0).UTC(), Counter: c.Counter, Total: max(hours[at].Total, known[at].Total), Short: hours[at].Short || known[at].Short,
		}
		// One that is stopped may start again where it cannot be heard, and answer from its copy.
		if line.Stopped = c.Stopped && line.At.Equal(thisHour); line.Stopped || line.At.Before(c.Settled) || !c.Stopped && !line.At.Before(c.Floor) {
			line.AwaitedUntil = thisHour.Add(time.Hour + l.silence)
		}
		pruned, err := l.journal.Pruned(line.At, line.At.Add(time.Nanosecond))
		if err != nil {
			return nil, err
		}
		if !pruned && line.At.Add(time.Hour).After(beginning.Began) {
			lines = append(lines, line)
		}
	}
	return lines, nil
}

// overdue returns a line for each hour since a replica fell silent, for as long as it may have gone on answering.
func (l *replicaLedger) overdue(now time.Time) (lines []journal.ReplicaQueries) {
	for _, a := range l.accounts {
		last, ok := a.last()
		for at := nextHour(last.At, l.zone); ok && !at.After(now) && at.Before(last.AwaitedUntil); at = nextHour(at, l.zone) {
			lines = append(lines, journal.ReplicaQueries{At: at, Counter: last.Counter, AwaitedUntil: last.AwaitedUntil, Stopped: last.Stopped})
		}
	}
	return lines
}

// tick journals the overdue hours, so that a report that is frozen next can be verified from the journal alone.
func (l *replicaLedger) tick() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.load()
	for counter, a := range l.accounts {
		if maps.DeleteFunc(a.hours, func(_ int64, line journal.ReplicaQueries) bool { return time.Since(line.At) > ledgerMemory }); len(a.hours) == 0 {
			delete(l.accounts, counter)
		}
	}
	return l.record(l.overdue(time.Now()))
}

// unwritten returns the overdue hours, and the running totals of the replicas that are in touch as if they were final.
func (l *replicaLedger) unwritten() (overdue, running []journal.ReplicaQueries) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.load()
	for _, line := range l.overdue(time.Now()) {
		if time.Since(l.accounts[line.Counter].heard) > heardLately {
			overdue = append(overdue, line)
		}
	}
	for _, a := range l.accounts {
		for _, line := range a.hours {
			if !line.AwaitedUntil.IsZero() && time.Since(a.heard) <= heardLately && !line.At.Before(a.settled) {
				line.AwaitedUntil = time.Time{}
				running = append(running, line)
			}
		}
	}
	return overdue, running
}

// readReplicaQueries passes add the total of each replica's hours, and returns the gaps in the journal and in the deliveries.
func (r *computation) readReplicaQueries(ledger *replicaLedger, add func(at time.Time, total int64)) (unread, missing gaps) {
	type key struct {
		at      int64
		counter string
	}
	hours := map[key]journal.ReplicaQueries{}
	overdue, running := ledger.unwritten()
	for _, line := range overdue {
		hours[key{line.At.Unix(), line.Counter}] = line
	}
	unread = readStream(r, func(line journal.ReplicaQueries) { hours[key{line.At.Unix(), line.Counter}] = line })
	for _, line := range running {
		if k := (key{line.At.Unix(), line.Counter}); r.Preliminary && !hours[k].AwaitedUntil.IsZero() {
			hours[k] = line
		}
	}

	var awaited, short []time.Time
	for _, line := range slices.SortedFunc(maps.Values(hours), func(a, b journal.ReplicaQueries) int { return cmp.Compare(a.At.Unix(), b.At.Unix()) }) {
		switch {
		case line.At.Before(r.from) || !line.At.Before(r.to):
		case !line.AwaitedUntil.IsZero():
			awaited = append(awaited, line.At)
		case line.Short:
			short = append(short, line.At)
		default:
			add(line.At, line.Total)
		}
	}
	return unread, slices.Concat(r.hourGaps("gap.replica_silent", awaited), r.hourGaps("gap.replica_crash", short))
}

// hourGaps makes one gap of each run of hours, which are in order.
func (r *computation) hourGaps(code string, hours []time.Time) (c gaps) {
	for _, at := range hours {
		if len(c) == 0 || at.After(c[len(c)-1].To) {
			c = append(c, journal.Gap{From: at})
		}
		gap := &c[len(c)-1]
		from := gap.From.In(r.zone)
		gap.To, gap.Reason = nextHour(at, r.zone), i18n.New(code, "from", i18n.At(i18n.LongDate(from), from.Format("15:04 MST")))
	}
	return c
}
