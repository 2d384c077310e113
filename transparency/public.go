package transparency

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"
)

// Index lists the reports that there are, newest first.
type Index struct {
	// Began is the journal's beginning, which tells this installation's feed from another's.
	Began time.Time
	// Open are the months that are not frozen yet.
	Open []Month
	// Frozen has every revision of the others.
	Frozen []Report
}

// index reads the archive. A damaged revision is logged and left out, so that it hides no other.
func (r *Reporter) index(context.Context) (Index, error) {
	b, err := r.opts.Journal.Beginning()
	months, monthsErr := r.months()
	names, namesErr := r.archive.names()
	index := Index{Began: b.Began, Open: months}
	for _, name := range slices.Backward(names) {
		index.Open = slices.DeleteFunc(index.Open, func(m Month) bool { return m == name.Month })
		if report, err := r.archive.load(name); err != nil {
			slog.Warn("a frozen report is left out of the archive", "error", err)
		} else {
			index.Frozen = append(index.Frozen, report)
		}
	}
	slices.Reverse(index.Open)
	return index, errors.Join(err, monthsErr, namesErr)
}

// Public is a Reporter for visitors, who cannot make it read a large journal more than a twentieth of the time.
type Public struct {
	*Reporter
	record cache[Record]
	index  cache[Index]

	mu     sync.Mutex
	months map[Month]*cache[Report]
}

// NewPublic returns the visitors' view of a Reporter.
func NewPublic(r *Reporter) *Public { return &Public{Reporter: r, months: map[Month]*cache[Report]{}} }

// Record is Reporter.Record.
func (p *Public) Record(ctx context.Context) (Record, error) {
	return p.record.get(ctx, p.Reporter.Record)
}

// Index lists the reports, without the URL of any legal removal.
func (p *Public) Index(ctx context.Context) (Index, error) {
	index, err := p.index.get(ctx, p.Reporter.index)
	record, recordErr := p.Record(ctx)
	index.Frozen = slices.Clone(index.Frozen)
	for i, report := range index.Frozen {
		index.Frozen[i] = record.redactNotes(report)
	}
	return index, errors.Join(err, recordErr)
}

// Report is Reporter.Report, without the URL of any legal removal.
func (p *Public) Report(ctx context.Context, name Name) (Report, error) {
	report, err := p.report(ctx, name)
	record, recordErr := p.Record(ctx)
	return record.redactNotes(report), errors.Join(err, recordErr)
}

func (p *Public) report(ctx context.Context, name Name) (Report, error) {
	report, err := p.archive.load(name)
	if !errors.Is(err, ErrNotFrozen) || name.Revision > 0 {
		return report, err
	}
	read := func(ctx context.Context) (Report, error) { return p.compute(ctx, name.Month, p.opts.Zone) }
	if months, err := p.Reporter.months(); err != nil || !slices.Contains(months, name.Month) {
		return read(ctx) // there is no journal to read, and no end to such months
	}
	p.mu.Lock()
	if p.months[name.Month] == nil {
		p.months[name.Month] = &cache[Report]{}
	}
	c := p.months[name.Month]
	p.mu.Unlock()
	return c.get(ctx, read)
}

const (
	// restFactor is how many times as long as a reading took its result is kept.
	restFactor = 19
	// cheap is a reading that costs no more than a slow search. Its result is not kept.
	cheap = 100 * time.Millisecond
	// briefWait is how long a visitor waits for a new result when there is an older one to show.
	briefWait = time.Second
)

// cache shares one reading among all who ask.
type cache[T any] struct {
	mu sync.Mutex
	// reading is closed when the reading that is under way ends.
	reading chan struct{}
	value   T
	err     error
	expires time.Time
}

func (c *cache[T]) get(ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	c.mu.Lock()
	if c.reading == nil && !time.Now().Before(c.expires) {
		c.reading = make(chan struct{})
		go c.refresh(context.WithoutCancel(ctx), read) // or a visitor could start it over and over by hanging up
	}
	reading, hasOlder := c.reading, !c.expires.IsZero()
	c.mu.Unlock()

	if reading != nil {
		var impatient <-chan time.Time
		if hasOlder {
			impatient = time.After(briefWait)
		}
		select {
		case <-reading:
		case <-impatient:
		case <-ctx.Done():
			return *new(T), ctx.Err()
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.value, c.err
}

func (c *cache[T]) refresh(ctx context.Context, read func(context.Context) (T, error)) {
	start := time.Now()
	value, err := read(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.reading)
	c.value, c.err, c.reading, c.expires = value, err, nil, time.Now()
	if took := time.Since(start); took > cheap {
		c.expires = c.expires.Add(restFactor * took)
	}
}
