package crawl

import (
	"cmp"
	"errors"
	"strconv"

	"freshet/crawl/frontier"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// maxHurried is how many URLs of one origin may wait for an early visit: two full submissions of IndexNow.
const maxHurried = 20_000

// ErrBusy means that too many URLs of a site are waiting for their visits already.
var ErrBusy = errors.New("too many of the site's URLs are waiting to be fetched")

// hurried holds the URLs that do not wait for a run, each once however often it was asked for. Its keys are ORIGIN CLASS URL.
var hurried = store.NewLenientTable[string]("crawl.hurried")

func hurriedKey(url string, class frontier.Class) string {
	return weburl.Origin(url) + " " + strconv.Itoa(int(class)) + " " + url
}

// Wants returns those of the URLs, in normal form, that Prioritize would take:
// the ones that are followed already, and the pages that a source is home to, unless their owner has opted them out.
func (c *Crawler) Wants(urls []string) (wanted []string, err error) {
	err = c.store.View(func(tx *store.Tx) error {
		homes := c.newHomes(tx)
		for _, url := range urls {
			if _, inScope := homes.of(url); page.BuiltIn(url) || (!inScope && !frontier.Has(tx, url)) {
				continue
			}
			if order, _, err := tx.OrderFor(url); err != nil {
				return err
			} else if order.Reason != page.Owner {
				wanted = append(wanted, url)
			}
		}
		return nil
	})
	return wanted, err
}

// Prioritize has URLs in normal form fetched as soon as their hosts' pauses allow, run or no run, and returns how many it took.
// It widens no scope. Proven says that their owner asks, which gives the pages the fast path.
// It returns once the wish is on the disk; RunPriorityQueue does the fetching.
func (c *Crawler) Prioritize(urls []string, proven bool) (taken int, err error) {
	if urls, err = c.Wants(urls); err != nil || len(urls) == 0 {
		return 0, err
	}
	if err := c.roomFor(urls); err != nil {
		return 0, err
	}
	err = c.write(func(tx *store.Tx) error {
		homes := c.newHomes(tx)
		for _, url := range urls {
			if site, ok := homes.of(url); ok {
				if _, err := c.admit(tx, frontier.Entry{URL: url, Kind: frontier.Page, Source: site.URL, Route: page.ByPush, Depth: 1}); err != nil {
					return err
				}
			}
			e, known, err := frontier.Get(tx, url)
			if known {
				taken++
				e.Proven = e.Proven || (proven && e.Kind == frontier.Page)
				err = c.hurry(tx, e, frontier.Urgent)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return taken, explainFullDisk(err)
}

func (c *Crawler) roomFor(urls []string) error {
	return c.store.View(func(tx *store.Tx) error {
		counts := map[string]int{}
		for _, url := range urls {
			if !hurried.Has(tx, hurriedKey(url, frontier.Urgent)) {
				counts[weburl.Origin(url)]++
			}
		}
		for origin, count := range counts {
			err := hurried.Scan(tx, origin+" "+strconv.Itoa(int(frontier.Urgent)), func(string, string) bool {
				count++
				return count <= maxHurried
			})
			if count > maxHurried || err != nil {
				return cmp.Or(err, ErrBusy)
			}
		}
		return nil
	})
}

// hurry enters a URL for an early visit, as Urgent or as News. A feed that is not trusted still waits as long as its hints ask.
func (c *Crawler) hurry(tx *store.Tx, e frontier.Entry, class frontier.Class) error {
	s, _ := c.sources.get(e.Source)
	switch allowed := earliestPoll(e); {
	case e.Due.IsZero():
		return nil
	case allowed.After(c.wall()) && !s.Trusted:
		e.Due = timeutil.Earlier(e.Due, allowed)
		return frontier.Put(tx, e)
	}
	e.MakeDue(class)
	c.attendant.noted = append(c.attendant.noted, weburl.Origin(e.URL))
	return cmp.Or(hurried.Put(tx, hurriedKey(e.URL, class), e.URL), c.put(tx, e))
}

// fast reports whether a page's owner has earned it the fast path.
func (c *Crawler) fast(e frontier.Entry) bool {
	return e.Proven || c.sources.ownership(weburl.Origin(e.URL)).Proven.After(c.wall())
}

// settleHurry is the part of recording a visit that concerns early visits.
func (v *visit) settleHurry(tx *store.Tx, e *frontier.Entry) error {
	if e.Kind == frontier.Page && e.Problem == "" && v.fast(*e) {
		if err := tx.Hasten(e.URL); err != nil {
			return err
		}
		e.Proven = e.Proven && e.DueNow()
	}
	asked := hurried.Has(tx, hurriedKey(e.URL, frontier.Urgent)) || hurried.Has(tx, hurriedKey(e.URL, frontier.News))
	if err := v.noteTopic(tx, *e, asked); err != nil || !asked {
		return err
	}
	if err := v.hurryOnward(tx, *e); err != nil || e.DueNow() {
		return err
	}
	return unhurry(tx, e.URL)
}

// hurryOnward passes the hurry on to where a page redirects, and to the news in a feed.
func (v *visit) hurryOnward(tx *store.Tx, e frontier.Entry) error {
	onward := []string{e.Canonical}
	if e.Poll != nil {
		for _, url := range e.Poll.Items {
			onward = append(onward, url)
		}
	}
	for _, url := range onward {
		next, known, err := frontier.Get(tx, url)
		if known && next.DueNow() && next.Class <= frontier.News && url != e.URL {
			next.Proven = next.Proven || (v.entry.Proven && weburl.Origin(url) == v.origin)
			err = v.hurry(tx, next, frontier.Urgent)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func unhurry(tx *store.Tx, url string) error {
	return cmp.Or(hurried.Delete(tx, hurriedKey(url, frontier.Urgent)), hurried.Delete(tx, hurriedKey(url, frontier.News)))
}

// Recrawl makes every known URL of an origin due for the next run, and has its sources and feeds fetched before that.
func (c *Crawler) Recrawl(origin string) error {
	now := c.wall()
	return frontier.Walk(c.write, origin+"/", func(tx *store.Tx, e frontier.Entry) error {
		if e.Start || e.Kind == frontier.Feed {
			return c.hurry(tx, e, frontier.Urgent)
		}
		if e.Due.After(now) {
			return c.makeDue(tx, e)
		}
		return nil
	})
}
