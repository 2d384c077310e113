package crawl

import (
	"time"

	"freshet/crawl/frontier"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// MaxOwnersDelay is the longest pause that can be set for an origin. A longer one belongs in its robots.txt.
const MaxOwnersDelay = time.Minute

// Ownership is what the owners of an origin have proved and asked for.
type Ownership struct {
	// Proven is until when its pages take the fast path, and Operator until when it may be crawled as an own server.
	Proven   time.Time `json:"proven,omitzero"`
	Operator time.Time `json:"operator,omitzero"`
	// Delay is the least pause between requests. It outlives the proof.
	Delay time.Duration `json:"delay_ns,omitempty"`
}

var ownerships = store.NewTable[Ownership]("crawl.ownerships")

func (c *catalog) loadOwnerships(tx *store.Tx) error {
	c.owned = map[string]Ownership{}
	return ownerships.Scan(tx, "", func(origin string, o Ownership) bool {
		c.owned[origin] = o
		return true
	})
}

func (c *catalog) ownership(origin string) Ownership {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.owned[origin]
}

func (c *catalog) ownersDelay(host string) time.Duration {
	return max(c.ownership("http://"+host).Delay, c.ownership("https://"+host).Delay)
}

// Ownership returns what stands for an origin.
func (c *Crawler) Ownership(origin string) Ownership { return c.sources.ownership(origin) }

// AmendOwnership changes what stands for an origin, with effect from the next request.
// Change runs inside the transaction, so that the caller's own records stay in step.
func (c *Crawler) AmendOwnership(origin string, change func(*store.Tx, *Ownership) error) error {
	return explainFullDisk(c.write(func(tx *store.Tx) error {
		o := c.sources.ownership(origin)
		if err := change(tx, &o); err != nil {
			return err
		}
		c.sources.mu.Lock()
		defer c.sources.mu.Unlock()
		c.sources.owned[origin] = o
		return ownerships.Put(tx, origin, o)
	}))
}

// Knows reports whether we follow or hold any URL of an origin. Only such an origin may a visitor have us ask for a proof.
func (c *Crawler) Knows(origin string) (known bool, err error) {
	err = c.store.View(func(tx *store.Tx) error {
		if known = frontier.HasUnder(tx, origin+"/"); known {
			return nil
		}
		return tx.Listings(origin+"/", func(store.Listing) bool {
			known = true
			return false
		})
	})
	return known && !page.BuiltIn(origin+"/"), err
}

// Forbids returns the rule of robots.txt that keeps us from a URL, as we last read that file, or "" if none does.
func (c *Crawler) Forbids(url string) string {
	fetcher, err := c.door()
	if err != nil {
		return ""
	}
	rules, known := fetcher.Rules(weburl.Origin(url))
	if allowed, rule := rules.Allowed(url); known && !allowed {
		return rule
	}
	return ""
}

// Halted reports whether the audit has stopped all fetching.
func (c *Crawler) Halted() (bool, error) {
	halt, err := c.halt()
	return halt != "", err
}
