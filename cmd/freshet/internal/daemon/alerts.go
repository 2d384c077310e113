package daemon

import "context"

type alerting struct{}

func (d *Daemon) openAlerts() error { return nil }

func (d *Daemon) runAlerts(context.Context) {}
