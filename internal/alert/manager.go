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

// Options are what a Manager works with.
type Options struct {
	// Dir is the data folder. Only the process that holds it may run a Manager.
	Dir string
	// Config has the public URL filled in, which tells one installation's alerts from another's.
	Config config.Config
	Client outbound.Client
}

// Manager keeps the alerts and sends them. It is safe for concurrent use.
type Manager struct {
	opts     Options
	channels []channel

	mu    sync.Mutex
	state *state
	// unsaved is set while the disk refuses the state.
	unsaved bool
	// changed is closed when an alert starts or ends.
	changed chan struct{}
}

// Open loads the state. It writes and sends nothing.
func Open(opts Options) (*Manager, error) { return open(opts, opts.channels()) }

func open(opts Options, channels []channel) (*Manager, error) {
	l, err := readState(filepath.Join(opts.Dir, fileName))
	if err != nil {
		return nil, err
	}
	cursors := map[string]*cursor{}
	for _, c := range channels {
		if cursors[c.key] = l.Cursors[c.key]; cursors[c.key] == nil {
			cursors[c.key] = &cursor{Joined: l.Changes} // it hears of what is open, but not of the past
		}
		if m := cursors[c.key]; m.Settings != c.settings {
			m.Settings, m.Tried, m.Problem = c.settings, false, ""
		}
	}
	l.Cursors = cursors
	return &Manager{opts: opts, channels: channels, state: l, changed: make(chan struct{})}, nil
}

// Observe takes in what is wrong now, and logs the alerts that start or end by it.
func (mgr *Manager) Observe(conditions Conditions) {
	mgr.mu.Lock()
	defer mgr.mu.Unlock()
	before := mgr.state.Changes
	if mgr.state.observe(conditions, time.Now().Round(0), mgr.opts.Config.Alerts) || mgr.unsaved {
		mgr.save()
	}
	if mgr.state.Changes == before {
		return
	}
	close(mgr.changed)
	mgr.changed = make(chan struct{})
	incidents, _ := mgr.state.undelivered(cursor{Delivered: before}, mgr.opts.Config.Alerts)
	m := newMessage(mgr.opts.Config.PublicURL, incidents, before, mgr.opts.Config.Timezone.Location)
	for _, g := range Groups(m.started) {
		slog.Warn("trouble: "+g.Title(), "kind", g[0].Kind, "id", g[0].ID, "detail", g.details(), "advice", g[0].Advice)
	}
	for _, g := range Groups(m.ended) {
		slog.Info("over: "+g.Title(), "kind", g[0].Kind, "id", g[0].ID)
	}
}

// save writes the state to its file. The caller holds mgr.mu.
func (mgr *Manager) save() {
	err := atomicfile.WriteJSON(filepath.Join(mgr.opts.Dir, fileName), mgr.state)
	if err != nil && !mgr.unsaved {
		slog.Warn("the record of alerts cannot be saved, so a restart may repeat some", "error", err)
	}
	mgr.unsaved = err != nil
}

// Overview is the alerts, and the state of each channel.
type Overview struct {
	// Open are oldest first. Recent are those that were gone in the past 30 days, the latest first.
	Open     []Alert   `json:"open"`
	Recent   []Alert   `json:"recent"`
	Channels []Channel `json:"channels"`
}

// Overview reads nothing from the disk. An alert is Recent as soon as its condition is gone, though its end is sent later.
func (mgr *Manager) Overview() Overview {
	mgr.mu.Lock()
	defer mgr.mu.Unlock()
	o := Overview{Open: []Alert{}, Recent: []Alert{}, Channels: []Channel{}}
	for _, e := range mgr.state.Incidents {
		if e.started() && e.Gone.IsZero() {
			o.Open = append(o.Open, e.alert(mgr.opts.Config.Timezone.Location))
		} else if e.started() {
			o.Recent = append(o.Recent, e.alert(mgr.opts.Config.Timezone.Location))
		}
	}
	slices.SortStableFunc(o.Recent, func(a, b Alert) int { return b.Until.Compare(*a.Until) })
	for _, c := range mgr.channels {
		m := *mgr.state.Cursors[c.key]
		incidents, _ := mgr.state.undelivered(m, mgr.opts.Config.Alerts)
		o.Channels = append(o.Channels, Channel{Name: c.name, Waiting: len(incidents), Tried: m.Tried, Problem: m.Problem})
	}
	return o
}
