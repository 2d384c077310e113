package daemon

import "context"

type service struct{}

func (d *Daemon) catchUp(context.Context) error { return nil }

func (d *Daemon) crawlSoon() {}
