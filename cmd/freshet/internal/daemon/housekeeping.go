package daemon

import "context"

type housekeeping struct{}

func (d *Daemon) openHousekeeping() error { return nil }

func (d *Daemon) keepHouse(context.Context) {}

func (d *Daemon) diskTrouble() string { return "" }
