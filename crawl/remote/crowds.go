package remote

import (
	"context"
	"net/netip"
	"strings"
	"sync"

	"golang.org/x/net/publicsuffix"

	"freshet/crawl/visit"
	"freshet/internal/weburl"
)

// maxCrowd is how many jobs of one priority are out for one address, which takes one request at a time anyway.
const maxCrowd = 16

// crowds keeps the thousands of sites that share one address from filling the workers with jobs that only wait.
type crowds struct {
	mu sync.Mutex
	// addresses has where each origin last answered from.
	addresses map[string]netip.Addr
	waiting   map[crowdKey]*crowd
}

// crowdKey has the registered domain in place of an address that is not known yet.
type crowdKey struct {
	address  netip.Addr
	domain   string
	priority int
}

type crowd struct {
	out     chan struct{}
	members int
}

func (c *crowds) note(job visit.Job, response visit.Response) {
	origin := weburl.Origin(job.URL)
	if !response.Address.IsValid() || weburl.Origin(response.URL) != origin {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.addresses == nil {
		c.addresses = map[string]netip.Addr{}
	}
	c.addresses[origin] = response.Address
}

// join waits until a job may go out.
func (c *crowds) join(ctx context.Context, job visit.Job) (leave func(), err error) {
	c.mu.Lock()
	key := crowdKey{address: c.addresses[weburl.Origin(job.URL)], priority: job.Priority}
	if !key.address.IsValid() {
		key.domain = provider(weburl.Hostname(job.URL))
	}
	if c.waiting == nil {
		c.waiting = map[crowdKey]*crowd{}
	}
	if c.waiting[key] == nil {
		c.waiting[key] = &crowd{out: make(chan struct{}, maxCrowd)}
	}
	ours := c.waiting[key]
	ours.members++
	c.mu.Unlock()

	quit := func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if ours.members--; ours.members == 0 {
			delete(c.waiting, key)
		}
	}
	select {
	case ours.out <- struct{}{}:
		return func() { <-ours.out; quit() }, nil
	case <-ctx.Done():
		quit()
		return nil, ctx.Err()
	}
}

// provider returns the domain of whoever is likely to host a site. For a blog under a provider's domain, that is a public suffix.
func provider(hostname string) string {
	if _, err := netip.ParseAddr(hostname); err == nil {
		return hostname
	}
	if suffix, icann := publicsuffix.PublicSuffix(hostname); !icann && strings.Contains(suffix, ".") {
		return suffix
	}
	domain, _ := publicsuffix.EffectiveTLDPlusOne(hostname) // all names without a dot share one crowd
	return domain
}
