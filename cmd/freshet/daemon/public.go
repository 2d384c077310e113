package daemon

import (
	"context"
	"strings"

	"freshet/crawl"
	"freshet/web"
)

// publicStatus is the status without any address that is private, or that an order withholds.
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
		s.Notices[i] = d.crawler.Redact(secrets.Redact(notice))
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
	redact := func(text string) string {
		if strings.HasPrefix(text, d.publicAddress()+"/fresh") { // the built-in source, under its public name
			return text
		}
		return d.crawler.Redact(secrets.Redact(text))
	}
	found.Reason = redact(found.Reason)
	for i, note := range found.Notes {
		found.Notes[i] = redact(note)
	}
	if found.Source != nil {
		found.Source = new(redact(*found.Source))
	}
	if found.Canonical != nil && redact(*found.Canonical) != *found.Canonical {
		found.Canonical = nil
	}
	if last := found.LastResponse; last != nil && last.Problem != nil {
		last.Problem = new(redact(*last.Problem))
	}
	return found, nil
}
