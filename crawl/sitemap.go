package crawl

import (
	"context"
	"net/http"
	"slices"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/revisit"
	"freshet/crawl/internal/scope"
	"freshet/crawl/internal/sitemap"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

const (
	// The protocol allows one level of index. Real sites nest a little deeper.
	maxSitemapNesting = 3
	// So many URLs are entered in one transaction.
	sitemapChunk = 2000
)

func (v *visit) readSitemap(ctx context.Context) (outcome, error) {
	var doc sitemap.Sitemap
	err := v.parse(ctx, v.response.Body, func() (err error) {
		doc, err = sitemap.Parse(v.response.Body, v.response.URL)
		return err
	})
	if err != nil {
		return v.illegible("it cannot be read as a sitemap: " + err.Error()), ctx.Err()
	}
	problem := ""
	if doc.Damage != "" {
		problem = "only a part of it can be read: " + doc.Damage
	}
	read := v.copy()
	v.response.Body = nil
	changed := false
	for kind, items := range map[frontier.Kind][]sitemap.Item{frontier.Page: doc.Pages, frontier.Sitemap: doc.Children} {
		for chunk := range slices.Chunk(items, sitemapChunk) {
			err := v.write(func(tx *store.Tx) error {
				for _, item := range chunk {
					news, err := v.list(tx, item, kind)
					if err != nil {
						return err
					}
					changed = changed || news
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return func(tx *store.Tx, e *frontier.Entry) error {
		e.Copy = read
		return v.partly(tx, e, changed, problem)
	}, nil
}

// passFrontPage enters a whole host by the sitemaps in its robots.txt when its front page is missing or forbidden.
// A deeper URL that fails may have been meant as a feed, so nothing is assumed of its scope.
func (v *visit) passFrontPage() error {
	if !v.entry.Start || v.entry.Read || v.entry.URL != v.origin+"/" {
		return nil
	}
	rules, known := v.fetcher.Rules(v.origin)
	allowed, _ := rules.Allowed(v.entry.URL)
	shut := !allowed || v.response.Status == http.StatusNotFound || v.response.Status == http.StatusForbidden
	if !known || !shut || len(rules.Sitemaps) == 0 {
		return nil
	}
	if err := v.recognize(frontier.Page); err != nil {
		return err
	}
	v.entry.Kind = frontier.Page
	return v.write(func(tx *store.Tx) (err error) {
		for i := 0; i < len(rules.Sitemaps) && err == nil; i++ {
			err = v.adopt(tx, rules.Sitemaps[i], frontier.Sitemap, false)
		}
		return err
	})
}

// list takes in one item of a sitemap, and reports whether it is new or has changed.
func (v *visit) list(tx *store.Tx, item sitemap.Item, kind frontier.Kind) (bool, error) {
	host := weburl.Host(item.URL)
	ownHost := host == weburl.Host(v.entry.URL) || host == weburl.Host(v.response.URL)
	s, ok := v.source, ownHost && v.entry.Depth < maxSitemapNesting
	if kind == frontier.Page {
		s, ok = v.home(item.URL)
		ok = ok && (ownHost || v.source.site()) && !scope.Unreadable(item.URL)
	}
	if !ok || item.URL == v.entry.URL {
		return false, nil
	}
	item.Modified = v.plausible(item.Modified)
	child := v.child(item.URL, kind, s)
	child.Route, child.Depth, child.Announced = page.BySitemap, v.entry.Depth+1, item.Modified
	if admitted, err := v.admit(tx, child); admitted || err != nil {
		return admitted, err
	}
	if rereading := v.entry.Copy.Hash == 0; kind == frontier.Sitemap && rereading {
		return false, v.amend(tx, item.URL, func(known *frontier.Entry) {
			if known.Kind == frontier.Sitemap && known.Read && known.Depth > v.entry.Depth && !known.Due.IsZero() {
				known.Reread(frontier.Polls)
			}
		})
	}
	if item.Modified.IsZero() {
		return false, nil
	}
	known, ok, err := frontier.Get(tx, item.URL)
	if !ok || !v.supersedes(item.Modified, known.Announced) {
		return false, err
	}
	news := announce(&known, item.Modified)
	return news, v.put(tx, known)
}

// plausible returns the zero time for one that lies further ahead than any time zone explains.
func (v *visit) plausible(t time.Time) time.Time {
	if t.After(v.now.Add(revisit.Day)) {
		return time.Time{}
	}
	return t
}

// supersedes reports whether a time of change is news after the one announced before. One in the future blocks nothing.
func (v *visit) supersedes(modified, announced time.Time) bool {
	return modified.After(announced) || (announced.After(v.now) && !modified.IsZero() && !modified.Equal(announced))
}

// announce notes the time of a change, and brings the visit forward if we may not have seen that change.
// Once a URL has had one such time, any later one counts: the site's clock is not ours, and many give only the day.
func announce(e *frontier.Entry, modified time.Time) bool {
	news := (!e.Announced.IsZero() || modified.After(e.Visited)) && !e.Due.IsZero() && !e.Forbidden
	e.Announced = modified
	if news && (!e.DueNow() || e.Read) {
		class := frontier.News
		if e.Kind != frontier.Page {
			class = frontier.Polls
		}
		e.MakeDue(class)
	}
	return news
}
