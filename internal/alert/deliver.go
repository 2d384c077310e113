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

// Run tells the channels what they have not been told, until ctx ends. One that is down holds up no other.
func (d *Desk) Run(ctx context.Context) {
	d.mu.Lock()
	d.save() // a damaged file is replaced, and channels that are gone are forgotten
	d.mu.Unlock()
	var workers sync.WaitGroup
	for _, c := range d.channels {
		if _, err := textfile.ReadPrivateSecret(c.secretFile); c.secretFile != "" && err != nil { // better now than with the first trouble
			slog.Warn("alerts will not get through", "channel", c.name, "error", err)
			d.noteTest([]channel{c}, []Channel{{Problem: err.Error()}})
		}
		workers.Go(func() { d.serve(ctx, c) })
	}
	workers.Wait()
}

func (d *Desk) serve(ctx context.Context, c channel) {
	for failures := 0; ctx.Err() == nil; {
		d.mu.Lock()
		m, latest, stirred := *d.ledger.Marks[c.key], d.ledger.Changes, d.stirred
		news, due := d.ledger.untold(m, d.opts.Config.Alerts)
		d.mu.Unlock()

		var alarm <-chan time.Time
		switch {
		case len(news) == 0:
		case time.Until(due) > 0 && time.Until(due) <= max(d.opts.Config.Alerts.Settle.Duration, d.opts.Config.Alerts.Digest.Duration):
			alarm = time.After(time.Until(due)) // any longer wait comes from a clock that was set back
		case d.tell(ctx, c, news, m.Told, latest):
			failures = 0
			continue
		default:
			alarm, stirred = time.After(timeutil.Doubled(firstRetry, failures, lastRetry)), nil
			failures++
		}
		select {
		case <-alarm:
		case <-stirred:
		case <-ctx.Done():
		}
	}
}

// lastWord is how long a stop waits for a message that is on its way, which would otherwise be told again.
const lastWord = 2 * time.Second

// tell makes one attempt to bring a channel from one change to a later one.
func (d *Desk) tell(ctx context.Context, c channel, news []episode, from, to int) (told bool) {
	sending, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastWord, cancel) })()
	err := c.send(sending, newMessage(d.opts.Config.PublicURL, news, from, d.opts.Config.Timezone.Location))

	d.mu.Lock()
	defer d.mu.Unlock()
	m := d.ledger.Marks[c.key]
	failing := m.Problem != ""
	if err != nil {
		if ctx.Err() == nil {
			if m.Tried, m.Problem = true, err.Error(); !failing {
				slog.Warn("an alert cannot be sent, and is tried again", "channel", c.name, "error", err)
				d.save()
			}
		}
		return false
	}
	if failing {
		slog.Info("alerts get through again", "channel", c.name)
	}
	if m.Told, m.Tried, m.Problem = to, true, ""; slices.ContainsFunc(news, func(e episode) bool { return natures[e.Kind].crowd }) {
		m.Crowd = time.Now()
	}
	d.save()
	return true
}
