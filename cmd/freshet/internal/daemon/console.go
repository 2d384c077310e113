package daemon

type consoleState struct{}

func (d *Daemon) openConsole() error { return nil }
