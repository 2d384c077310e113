package daemon

import "context"

func (d *Daemon) clusterTrouble(context.Context) string { return "" }
