package daemon

type service struct{}

func (d *Daemon) crawlSoon() {}
