package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"sync"
	"time"

	"freshet/internal/alert"
	"freshet/internal/cacerts"
	"freshet/internal/config"
	"freshet/internal/guard"
	"freshet/internal/outbound"
	"freshet/internal/textfmt"
)

// The operations on troubles.
var (
	Alerts = operation("alerts", func(d *Daemon, _ context.Context, _ None, _ Progress) (AlertList, error) {
		return AlertList{d.alerts.Overview(), d.service != nil}, nil
	})
	TestAlerts = operation("test alerts", (*Daemon).testAlerts)
)

// ErrNoChannel says what to do if nobody would be told of a trouble.
var ErrNoChannel = errors.New("no alert is sent; set webhooks under [alerts], or a server under [alerts.email], in freshet.toml")

// AlertList is the troubles. Unless a daemon is Watching, they are those of when one last ran.
type AlertList struct {
	alert.Overview
	Watching bool `json:"watching"`
}

// AlertTrial is how a test went. NeedsRestart says that the daemon has other settings than those that were tested.
type AlertTrial struct {
	Channels     []alert.Channel
	NeedsRestart bool
}

func (d *Daemon) openAlerts() (err error) {
	d.alerts, err = alert.Open(d.alertOptions(d.config))
	return err
}

func (d *Daemon) alertOptions(cfg config.Config) alert.Options {
	cfg.PublicURL = d.publicAddress()
	return alert.Options{
		Dir: d.dir, Config: cfg,
		Client: outbound.Client{Guard: d.crawler.Guard(), Journal: d.journal, UserAgent: d.crawler.UserAgent()},
	}
}

// troubles returns those that are open, oldest first.
func (d *Daemon) troubles() []alert.Trouble { return d.alerts.Overview().Open }

// testAlerts goes by the settings as they are on the disk, since the operator has most likely just written them.
func (d *Daemon) testAlerts(ctx context.Context, _ None, _ Progress) (AlertTrial, error) {
	cfg, err := config.Load(d.dir)
	if err != nil {
		return AlertTrial{}, err
	}
	opts := d.alertOptions(cfg)
	opts.Client.Guard = new(*opts.Client.Guard)
	if opts.Client.Guard.TLS, err = cacerts.Load(guard.CASetting, cfg.Path(cfg.Crawl.CAFile)); err != nil {
		return AlertTrial{}, err
	}
	changed := !reflect.DeepEqual(cfg.Alerts, d.config.Alerts) || cfg.Crawl.CAFile != d.config.Crawl.CAFile
	trial := AlertTrial{d.alerts.Test(ctx, opts), changed && d.service != nil}
	return trial, trial.verdict()
}

// verdict is nil only if there is a channel, and every one took the test.
func (t AlertTrial) verdict() error {
	failed := 0
	for _, c := range t.Channels {
		if c.Problem != "" {
			failed++
		}
	}
	switch {
	case len(t.Channels) == 0:
		return ErrNoChannel
	case failed > 0:
		return fmt.Errorf("%d of %s failed", failed, textfmt.Count(len(t.Channels), "channel"))
	}
	return nil
}

// runAlerts looks for troubles and tells of them, until ctx ends.
func (d *Daemon) runAlerts(ctx context.Context) {
	if err := d.service.history.recall(d.journal.Dir(), d.reporter); err != nil {
		slog.Warn("troubles from before this start may be missed", "error", err)
	}
	var telling sync.WaitGroup
	defer telling.Wait()
	telling.Go(func() { d.alerts.Run(ctx) })

	looks := time.NewTicker(min(d.config.Alerts.Settle.Duration/10, 15*time.Second))
	defer looks.Stop()
	for looked := make(chan struct{}); ; {
		survey := d.survey(ctx)
		if ctx.Err() != nil { // what a stop does to the stages is no trouble
			return
		}
		d.alerts.Observe(survey)
		close(looked)
		looked = make(chan struct{})
		select {
		case <-looks.C:
		case looked = <-d.console.acted:
		case <-ctx.Done():
		}
	}
}

// lookAgain lets the operator see at once that an action has ended a trouble or started one. It waits for no slow look.
func (d *Daemon) lookAgain(ctx context.Context) {
	if d.service == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	looked := make(chan struct{})
	select {
	case d.console.acted <- looked:
	case <-ctx.Done():
	}
	select {
	case <-looked:
	case <-ctx.Done():
	}
}
