package daemon

import (
	"context"
	"fmt"
	"time"

	"freshet/internal/store"
)

// The operations on pages that are held back.
var (
	Quarantine = operation("quarantine", (*Daemon).quarantine)
	Accept     = operation("accept", (*Daemon).accept)
)

// HeldPage is a page that the results do not show as its site serves it now.
type HeldPage struct {
	URL    string `json:"url"`
	Reason string `json:"reason"`
	// KeptUntil is the end of the grace period, in which the last good copy stands in.
	KeptUntil *time.Time `json:"kept_until"`
}

func (d *Daemon) quarantine(_ context.Context, scope Scope, _ Progress) ([]HeldPage, error) {
	holds, err := d.store.Holds(scope.URL)
	held := []HeldPage{}
	for _, h := range holds {
		if scope.covers(h.URL) {
			held = append(held, HeldPage{h.URL, h.Reason, d.localTime(h.KeptUntil)})
		}
	}
	return held, err
}

func (d *Daemon) accept(ctx context.Context, scope Scope, _ Progress) (int, error) {
	pages, err := d.store.Accept(scope.URL, scope.Prefix)
	if err != nil {
		return 0, err
	}
	if pages == 0 {
		return 0, fmt.Errorf("no page is held back at %s; `freshet quarantine` lists those that are", scope.URL)
	}
	return pages, d.releaser.CatchUp(ctx)
}

// graceNotices tells of pages whose last good copies are standing in.
func (d *Daemon) graceNotices(census store.Census) (notices []string) {
	for _, site := range census.Sites {
		if site.Upheaval() {
			notices = append(notices, fmt.Sprintf(
				"%d of the %d pages of %s vanished, broke or changed wholesale at once. Their last good copies stand in for a grace period, until %s; `freshet quarantine --accept --prefix %[3]s` ends it now.",
				site.Troubled, site.Pages, site.Name, d.localTime(site.Since.Add(d.config.Quarantine.Grace.Duration)).Format("2006-01-02 15:04 MST")))
		} else if site.Kept > 0 {
			notices = append(notices, fmt.Sprintf(
				"%s has pages that now fail the page checks: %d. Their last good copies stand in for a grace period; `freshet quarantine` lists them.",
				site.Name, site.Kept))
		}
	}
	return notices
}
