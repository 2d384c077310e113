package daemon

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strings"

	"freshet/freshness/probe"
	"freshet/index"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// addresses remembers the public address, for the commands that run while the daemon is down.
var addresses = store.NewTable[string]("address")

// openProbe points the crawler and the probe at the listener of the public pages.
func (d *Daemon) openProbe(listener net.Listener) (*probe.Probe, error) {
	target := listener.Addr().(*net.TCPAddr).AddrPort()
	if target.Addr().Unmap().IsUnspecified() {
		target = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), target.Port())
	}
	dial := func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", target.String())
	}
	// On a full disk the search still starts, and /fresh shows that its words are not found.
	err := d.store.Update(func(tx *store.Tx) error { return addresses.Put(tx, "public", d.config.PublicURL) })
	if err := cmp.Or(d.crawler.FollowSelf(dial), err); err != nil {
		slog.Error("add the control pages to the crawl", "error", err)
	}
	return probe.Open(probe.Options{
		Store: d.store, Journal: d.journal, Config: d.config, Dial: dial, Conditions: d.conditions, NewDay: d.crawler.NewControlDay,
	})
}

// stirProbe keeps /fresh current after a run or a release, however seldom the probe's schedule ticks.
func (d *Daemon) stirProbe() {
	if d.service != nil {
		d.service.probe.Stir()
	}
}

// conditions takes what cannot be read for no fault: the probe meets the same error, and reports it.
func (d *Daemon) conditions() probe.Conditions {
	versions := d.releaser.State()
	crawling, _ := d.crawler.State()
	full, _ := d.overlayFull()
	return probe.Conditions{
		Version: versions.Live, Built: versions.Built, Held: versions.Held, Building: versions.Building,
		Halted: crawling.Halt != "", OverlayFull: full,
	}
}

// publicAddress returns where visitors reach us, or last did, without a final slash.
func (d *Daemon) publicAddress() string {
	address := d.config.PublicURL
	if address == "" {
		// Without it, a control page is shown at the default address.
		address, _ = addresses.Load(d.store, "public")
	}
	return strings.TrimRight(cmp.Or(address, "http://"+DefaultListen), "/")
}

// publicName returns the address at which visitors see a URL of the built-in source. Any other is its own.
func (d *Daemon) publicName(url string) string {
	if !page.BuiltIn(url) {
		return url
	}
	return d.publicAddress() + strings.TrimPrefix(url, page.ControlOrigin)
}

// storedName is the inverse of publicName for the two control pages.
func (d *Daemon) storedName(url string) string {
	for _, route := range []string{page.NightlyControl, page.FastControl} {
		if public, _ := weburl.Normalize(d.publicAddress() + route); public == url {
			return page.ControlOrigin + route
		}
	}
	return url
}

// withPublicNames makes a hit on a control page lead to that page.
func (d *Daemon) withPublicNames(result index.Result, err error) (index.Result, error) {
	for i := range result.Hits {
		if hit := &result.Hits[i]; page.BuiltIn(hit.URL) {
			hit.URL = d.publicName(hit.URL)
			hit.Site = weburl.Host(hit.URL)
		}
	}
	return result, err
}

// refuseControl keeps a removal from passing for one of a control page, or from breaking the measurement.
func (d *Daemon) refuseControl(order store.Order) error {
	if page.BuiltIn(order.URL) || (!order.Prefix && page.BuiltIn(d.storedName(order.URL))) {
		return fmt.Errorf("%s is where Freshet measures its own freshness, and only its control word finds it; it cannot be removed", order.URL)
	}
	return nil
}
