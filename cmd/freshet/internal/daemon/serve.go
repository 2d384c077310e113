package daemon

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"net/url"

	"golang.org/x/sync/errgroup"

	"freshet/internal/config"
	"freshet/internal/memnet"
	"freshet/web"
	"freshet/web/https"
	"freshet/web/httpserver"
)

// listeners are the ways to the public pages.
type listeners struct {
	public net.Listener
	// own is for our crawler and probe. It is in memory, so they need neither a certificate nor a sign-in, and nobody else can use it.
	own *memnet.Listener
	// certificates is nil without HTTPS, and plain without https.redirect_from.
	certificates *https.Certificates
	plain        net.Listener
}

func openListeners(opts Options) (l *listeners, err error) {
	l = &listeners{own: memnet.Listen()}
	if l.certificates, err = https.New(opts.Config, opts.Dir); err != nil {
		return nil, err
	}
	if l.public, err = listen(opts.Listen, "--listen"); err != nil {
		return nil, err
	}
	if address := opts.Config.HTTPS.RedirectFrom; address != "" {
		if l.plain, err = listen(address, "https.redirect_from"); err != nil {
			l.close()
			return nil, err
		}
	}
	return l, nil
}

func (l *listeners) close() {
	for _, listener := range []net.Listener{l.public, l.own, l.plain} {
		if listener != nil {
			_ = listener.Close() // serving may have closed it
		}
	}
}

// localURL is the address of the pages as this machine reaches them.
func (l *listeners) localURL() string {
	if l.certificates != nil {
		return "https://" + localAddress(l.public)
	}
	return "http://" + localAddress(l.public)
}

func (l *listeners) dialSelf(ctx context.Context) (net.Conn, error) {
	return l.own.DialContext(ctx, "", "")
}

// serve answers until ctx ends or a listener fails.
func (l *listeners) serve(ctx context.Context, pages http.Handler, publicURL func() *url.URL, settings config.Web) error {
	// Redirects need few connections, and the servers share the process's files.
	const fewConnections = 128
	servers, ctx := errgroup.WithContext(ctx)
	start := func(listener net.Listener, handler http.Handler, connections int) {
		servers.Go(func() error {
			return httpserver.Serve(ctx, listener, handler, connections, func(r *http.Request) netip.Addr { return web.Visitor(r, settings.TrustedProxies) })
		})
	}
	start(l.own, web.Internal(pages), fewConnections)
	if l.certificates == nil {
		start(l.public, pages, settings.MaxConnections)
		return servers.Wait()
	}
	if l.plain != nil {
		start(l.plain, l.certificates.Redirect(publicURL), fewConnections)
	}
	start(tls.NewListener(l.public, l.certificates.TLS()), pages, settings.MaxConnections)
	l.certificates.Run(ctx)
	return servers.Wait()
}
