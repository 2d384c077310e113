package removal

import (
	"context"
	"fmt"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/store"
)

// HeldPage is a page that the results do not show as its site serves it now.
type HeldPage struct {
	URL    string `json:"url"`
	Reason string `json:"reason"`
	// KeptUntil is the end of the grace period, in which the last good copy stands in.
	KeptUntil *time.Time `json:"kept_until"`
}

// Held lists the pages in quarantine or in a grace period.
func (m *Manager) Held(scope Scope) ([]HeldPage, error) {
	holds, err := m.Store.Holds(scope.URL)
	held := []HeldPage{}
	for _, h := range holds {
		if scope.covers(h.URL) {
			held = append(held, HeldPage{h.URL, h.Reason, m.Config.Timezone.LocalOrNil(h.KeptUntil)})
		}
	}
	return held, err
}

// Accept overrules the quarantine and the grace period.
func (m *Manager) Accept(ctx context.Context, scope Scope) (pages int, err error) {
	if pages, err = m.Store.Accept(scope.URL, scope.Prefix); err != nil {
		return 0, err
	}
	if pages == 0 {
		return 0, fmt.Errorf("no page is held back at %s; `freshet quarantine` lists those that are", scope.URL)
	}
	return pages, m.Releaser.CatchUp(ctx)
}

// GraceNotices has a notice for each site with pages whose last good copies are standing in.
func (m *Manager) GraceNotices(census store.Census) (notices []i18n.Message) {
	for _, site := range census.Sites {
		if site.SiteWideFailure() {
			until := site.Since.Add(m.Config.Quarantine.Grace.Duration).In(m.Config.Timezone.Location)
			notices = append(notices, i18n.New("notice.site_in_grace",
				"troubled", site.Troubled, "pages", site.Pages, "site", site.Name, "until", until.Format("2006-01-02 15:04 MST")))
		} else if site.Kept > 0 {
			notices = append(notices, i18n.New("notice.pages_in_grace", "site", site.Name, "count", site.Kept))
		}
	}
	return notices
}
