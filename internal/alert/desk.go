package alert

import (
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"freshet/internal/atomicfile"
	"freshet/internal/config"
	"freshet/internal/outbound"
)

// Options are what a Desk works with.
type Options struct {
	// Dir is the data folder. Only the process that holds it may run a Desk.
	Dir string
	// Config has the public URL filled in, which tells one installation's alerts from another's.
	Config config.Config
	Client outbound.Client
}

// Desk keeps the troubles and tells of them. It is safe for concurrent use.
type Desk struct {
	opts     Options
	channels []channel

	mu     sync.Mutex
	ledger *ledger
	// unsaved is set while the disk refuses the ledger.
	unsaved bool
	// stirred is closed when a trouble starts or ends.
	stirred chan struct{}
}

// Open recalls the troubles. It writes and sends nothing.
func Open(opts Options) (*Desk, error) { return open(opts, opts.channels()) }

func open(opts Options, channels []channel) (*Desk, error) {
	l, err := readLedger(filepath.Join(opts.Dir, FileName))
	if err != nil {
		return nil, err
	}
	marks := map[string]*mark{}
	for _, c := range channels {
		if marks[c.key] = l.Marks[c.key]; marks[c.key] == nil {
			marks[c.key] = &mark{Joined: l.Changes} // it hears of what is open, but not of the past
		}
		if m := marks[c.key]; m.Settings != c.settings {
			m.Settings, m.Tried, m.Problem = c.settings, false, ""
		}
	}
	l.Marks = marks
	return &Desk{opts: opts, channels: channels, ledger: l, stirred: make(chan struct{})}, nil
}

// Observe takes in what is wrong now, and logs the troubles that start or end by it.
func (d *Desk) Observe(survey Survey) {
	d.mu.Lock()
	defer d.mu.Unlock()
	before := d.ledger.Changes
	if d.ledger.observe(survey, time.Now().Round(0), d.opts.Config.Alerts) || d.unsaved {
		d.save()
	}
	if d.ledger.Changes == before {
		return
	}
	close(d.stirred)
	d.stirred = make(chan struct{})
	news, _ := d.ledger.untold(mark{Told: before}, d.opts.Config.Alerts)
	m := newMessage(d.opts.Config.PublicURL, news, before, d.opts.Config.Timezone.Location)
	for _, g := range Groups(m.started) {
		slog.Warn("trouble: "+g.Title(), "kind", g[0].Kind, "id", g[0].ID, "detail", g.details(), "advice", g[0].Advice)
	}
	for _, g := range Groups(m.ended) {
		slog.Info("over: "+g.Title(), "kind", g[0].Kind, "id", g[0].ID)
	}
}

// save needs d.mu.
func (d *Desk) save() {
	err := atomicfile.WriteJSON(filepath.Join(d.opts.Dir, FileName), d.ledger)
	if err != nil && !d.unsaved {
		slog.Warn("the record of alerts cannot be saved, so a restart may repeat some", "error", err)
	}
	d.unsaved = err != nil
}

// Overview is the troubles, and how the channels stand.
type Overview struct {
	// Open are oldest first. Recent are those that were gone in the past 30 days, the latest first.
	Open     []Trouble `json:"open"`
	Recent   []Trouble `json:"recent"`
	Channels []Channel `json:"channels"`
}

// Overview reads nothing from the disk. A trouble is recent as soon as it is gone, though its end is told later.
func (d *Desk) Overview() Overview {
	d.mu.Lock()
	defer d.mu.Unlock()
	o := Overview{Open: []Trouble{}, Recent: []Trouble{}, Channels: []Channel{}}
	for _, e := range d.ledger.Episodes {
		if e.started() && e.Gone.IsZero() {
			o.Open = append(o.Open, e.trouble(d.opts.Config.Timezone.Location))
		} else if e.started() {
			o.Recent = append(o.Recent, e.trouble(d.opts.Config.Timezone.Location))
		}
	}
	slices.SortStableFunc(o.Recent, func(a, b Trouble) int { return b.Until.Compare(*a.Until) })
	for _, c := range d.channels {
		m := *d.ledger.Marks[c.key]
		news, _ := d.ledger.untold(m, d.opts.Config.Alerts)
		o.Channels = append(o.Channels, Channel{Name: c.name, Waiting: len(news), Tried: m.Tried, Problem: m.Problem})
	}
	return o
}
