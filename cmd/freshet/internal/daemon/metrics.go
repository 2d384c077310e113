package daemon

import "net/http"

func (d *Daemon) metricsHandler() http.Handler { return http.NotFoundHandler() }
