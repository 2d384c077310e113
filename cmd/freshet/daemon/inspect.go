package daemon

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"freshet/crawl"
	"freshet/internal/weburl"
)

// Inspect says why a page is found or is not. It takes the address as a person typed it.
var Inspect = operation("inspect", func(d *Daemon, ctx context.Context, typed string, _ Progress) (crawl.Inspection, error) {
	return d.inspect(ctx, typed)
})

// inspect tries http too for an address without a scheme, as a browser would.
func (d *Daemon) inspect(ctx context.Context, typed string) (crawl.Inspection, error) {
	url, err := weburl.Complete(typed)
	if err != nil {
		return crawl.Inspection{}, err
	}
	found, err := d.inspectURL(ctx, url)
	rest, guessed := strings.CutPrefix(url, "https://")
	if err != nil || found.Known() || !guessed || strings.HasPrefix(strings.ToLower(strings.TrimSpace(typed)), "https:") {
		return found, err
	}
	if plain, err := d.inspectURL(ctx, "http://"+rest); err != nil || plain.Known() {
		return plain, err
	}
	return found, nil
}

func (d *Daemon) inspectURL(ctx context.Context, url string) (crawl.Inspection, error) {
	url = d.storedName(url)
	served, _, unasked := d.releaser.Holds(ctx, url)
	found, err := d.crawler.Inspect(url, served)
	// Of a page that no version may show, the store alone can tell.
	if unasked != nil && !slices.Contains([]crawl.Standing{crawl.Removed, crawl.Excluded, crawl.Unknown}, found.State) {
		return crawl.Inspection{}, unasked
	}
	if err == nil && found.State == crawl.Searchable {
		err = d.noteDuplicates(ctx, &found)
	}
	if found.URL = d.publicName(found.URL); found.Source != nil {
		found.Source = new(d.publicName(*found.Source))
	}
	return found, err
}

// noteDuplicates names the copy that stands for a page in the results: of those that match equally, the shortest URL.
func (d *Daemon) noteDuplicates(ctx context.Context, found *crawl.Inspection) error {
	groups, err := d.duplicates(ctx, []string{found.URL})
	if err != nil || len(groups) == 0 {
		return err
	}
	shown := slices.MinFunc(groups[0], func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	if shown != found.URL {
		found.Canonical = &shown
		found.Reason = "It is indexed, but the results show its duplicate " + shown + " in its place, unless it matches a query better."
	}
	return nil
}
