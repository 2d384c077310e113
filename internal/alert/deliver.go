package alert

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"freshet/internal/textfile"
	"freshet/internal/timeutil"
)

const firstRetry, lastRetry = time.Second, 10 * time.Minute

// Run delivers the alerts until ctx ends. A channel that is down holds up no other.
func (mgr *Manager) Run(ctx context.Context) {
	mgr.mu.Lock()
	mgr.save() // a damaged file is replaced, and channels that are gone are forgotten
	mgr.mu.Unlock()
	var workers sync.WaitGroup
	for _, c := range mgr.channels {
		if _, err := textfile.ReadPrivateSecret(c.secretFile); c.secretFile != "" && err != nil { // better now than with the first alert
			slog.Warn("alerts will not get through", "channel", c.name, "error", err)
			mgr.noteTest([]channel{c}, []Channel{{Problem: err.Error()}})
		}
		workers.Go(func() { mgr.runChannel(ctx, c) })
	}
	workers.Wait()
}

func (mgr *Manager) runChannel(ctx context.Context, c channel) {
	for failures := 0; ctx.Err() == nil; {
		mgr.mu.Lock()
		m, latest, changed := *mgr.state.Cursors[c.key], mgr.state.Changes, mgr.changed
		incidents, due := mgr.state.undelivered(m, mgr.opts.Config.Alerts)
		mgr.mu.Unlock()

		var alarm <-chan time.Time
		switch {
		case len(incidents) == 0:
		case time.Until(due) > 0 && time.Until(due) <= max(mgr.opts.Config.Alerts.Settle.Duration, mgr.opts.Config.Alerts.Digest.Duration):
			alarm = time.After(time.Until(due)) // any longer wait comes from a clock that was set back
		case mgr.deliver(ctx, c, incidents, m.Delivered, latest):
			failures = 0
			continue
		default:
			alarm, changed = time.After(timeutil.Doubled(firstRetry, failures, lastRetry)), nil
			failures++
		}
		select {
		case <-alarm:
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// stopGrace is how long a stop waits for a message that is on its way, which would otherwise be sent again.
const stopGrace = 2 * time.Second

// deliver makes one attempt to send the changes between two numbers.
func (mgr *Manager) deliver(ctx context.Context, c channel, incidents []incident, from, to int) (delivered bool) {
	sending, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })()
	err := c.send(sending, newMessage(mgr.opts.Config.PublicURL, incidents, from, mgr.opts.Config.Timezone.Location))

	mgr.mu.Lock()
	defer mgr.mu.Unlock()
	m := mgr.state.Cursors[c.key]
	failing := m.Problem != ""
	if err != nil {
		if ctx.Err() == nil {
			if m.Tried, m.Problem = true, err.Error(); !failing {
				slog.Warn("an alert cannot be sent, and is tried again", "channel", c.name, "error", err)
				mgr.save()
			}
		}
		return false
	}
	if failing {
		slog.Info("alerts get through again", "channel", c.name)
	}
	if m.Delivered, m.Tried, m.Problem = to, true, ""; slices.ContainsFunc(incidents, func(e incident) bool { return kindInfos[e.Kind].digested }) {
		m.LastDigest = time.Now()
	}
	mgr.save()
	return true
}
