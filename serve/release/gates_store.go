package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"freshet/index"
	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// The gates that compare a candidate with what the store knows.

func (b *build) quarantinedGate() journal.Verdict {
	sites := make([]index.SiteHealth, len(b.plan.Sites))
	for i, site := range b.plan.Sites {
		sites[i] = index.SiteHealth{Name: site.Name, Pages: site.Pages, Quarantined: site.Quarantined, Challenged: site.Challenged}
	}
	limit := b.config.Gates.MaxQuarantined
	// If nothing is live and no operator is there to decide, the good pages are better than none, unless most are bad.
	if live, _ := b.roles(); live == "" && b.Cause != Manual {
		limit = max(limit, 0.5)
	}
	return index.JudgeQuarantined(sites, limit, func(site string, n int) (examples []string) {
		// After an error the verdict only lacks its examples.
		_ = b.opts.Store.View(func(tx *store.Tx) error {
			return tx.Listings(weburl.Origin(site)+"/", func(l store.Listing) bool {
				if l.Out() == "" && l.Quarantined() && l.SiteName() == site {
					examples = append(examples, fmt.Sprintf("%s (%s)", l.URL, l.Fault))
				}
				return len(examples) < n
			})
		})
		return examples
	})
}

func (b *build) lostGate(ctx context.Context) (journal.Verdict, error) {
	// Read the live version's pages before the candidate catches up. Then no fresh page can be in the first and not yet in the second.
	// The page list of an unfit or outdated version serves as well as any.
	old := &index.PageList{}
	for _, id := range b.current().versions() {
		if old = b.visiblePages(id); old.IsRead() {
			break
		}
	}
	if err := b.server.Sync(ctx, b.candidate); err != nil {
		return journal.Verdict{}, err
	}
	var unlisted, lost []string
	live := 0
	old.Compare(b.pageList, func(before, after index.ListedPage) {
		if before.URL == "" {
			return
		}
		if live++; after.URL == "" {
			unlisted = append(unlisted, before.URL)
		}
	})
	unexplained, err := b.missingWithoutReason(unlisted)
	for i := 0; i < len(unexplained) && err == nil; i++ {
		var held bool // it may have come by the change log
		if held, err = b.candidate.Holds(ctx, unexplained[i]); !held {
			lost = append(lost, unexplained[i])
		}
	}
	if err == nil {
		lost, err = b.missingWithoutReason(lost) // a page may be removed while the gates run
	}
	return index.JudgeLost(lost, live, b.config.Gates.MaxLost), err
}

// visiblePages returns a version's pages as the change log has left them, or none if its page list cannot be read.
func (r *Releaser) visiblePages(id string) *index.PageList {
	m, pageList, err := r.folder.pageList(id)
	if err != nil {
		return &index.PageList{}
	}
	// If the change log is lost, the version's own pages are the best that we know.
	_ = replayChanges(m.Change, r.changes, pageList.Apply)
	return pageList
}

func (f folder) pageList(id string) (index.Manifest, *index.PageList, error) {
	m, err := index.ReadManifest(f.path(id))
	if err != nil {
		return m, nil, err
	}
	pageList, err := m.PageList(f.path(id))
	return m, pageList, err
}

// missingWithoutReason returns those of urls for whose absence the store has no reason.
func (r *Releaser) missingWithoutReason(urls []string) (rest []string, err error) {
	absent, err := r.explain(urls)
	for _, a := range absent {
		if a.Reason == "" {
			rest = append(rest, a.URL)
		}
	}
	return rest, err
}

func (r *Releaser) explain(urls []string) (absent []Absent, err error) {
	for batch := range slices.Chunk(urls, 256) {
		err = r.opts.Store.View(func(tx *store.Tx) error {
			for _, url := range batch {
				reason, err := reasonForAbsence(tx, url)
				if err != nil && !errors.Is(err, store.ErrDamaged) {
					return err
				}
				absent = append(absent, Absent{url, reason})
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return absent, nil
}

func reasonForAbsence(tx *store.Tx, url string) (string, error) {
	l, _, err := tx.Listing(url)
	switch {
	case err != nil:
		return "", err
	case l.Out() != "":
		return l.Out().Explain().String(), nil
	case l.Quarantined():
		return "quarantined: " + l.Fault.Explain().String(), nil
	}
	p, _, err := tx.Page(url)
	if page.Expired(p.UnavailableAfter, time.Now()) {
		return "its unavailable_after date has passed", nil
	}
	return "", err
}
