package daemon

import (
	"context"

	"freshet/crawl"
	"freshet/internal/weburl"
	"freshet/web"
)

// publicStatus is the status without sources' queries, or any address that a legal order withholds.
func (d *Daemon) publicStatus(ctx context.Context) (web.Status, error) {
	census, err := d.census.get(d.store)
	if err != nil {
		return web.Status{}, err
	}
	s, err := d.status(census)
	if err != nil || len(s.Notices) == 0 {
		return s, err
	}
	secrets, err := d.secrets(ctx)
	for i, notice := range s.Notices {
		s.Notices[i] = weburl.WithoutQueries(secrets.Redact(notice))
	}
	return s, err
}

// publicInspection leaves out the same as publicStatus, bar the address that the visitor asked about.
func (d *Daemon) publicInspection(ctx context.Context, typed string) (crawl.Inspection, error) {
	found, err := d.inspect(ctx, typed)
	if err != nil {
		return found, err
	}
	secrets, err := d.secrets(ctx)
	if err != nil {
		return crawl.Inspection{}, err
	}
	found.Reason = weburl.WithoutQueries(secrets.Redact(found.Reason))
	for i, note := range found.Notes {
		found.Notes[i] = weburl.WithoutQueries(secrets.Redact(note))
	}
	if found.Source != nil {
		found.Source = new(weburl.WithoutQueries(secrets.Redact(*found.Source)))
	}
	if found.Canonical != nil && secrets.Redact(*found.Canonical) != *found.Canonical {
		found.Canonical = nil
	}
	if last := found.LastResponse; last != nil && last.Problem != nil {
		last.Problem = new(secrets.Redact(*last.Problem))
	}
	return found, nil
}
