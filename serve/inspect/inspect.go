// Package inspect says why a page is found or is not, from what the crawler and the live version know of it.
package inspect

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"freshet/crawl"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/weburl"
	"freshet/serve/release"
	"freshet/serve/removal"
)

// Inspector is safe for concurrent use.
type Inspector struct {
	Crawler   *crawl.Crawler
	Releaser  *release.Releaser
	Removals  *removal.Manager
	PublicURL page.PublicURL
}

// Inspect answers for ctx's visitor. It takes the address as a person typed it. Without a scheme it tries https and then http, as a browser would.
func (in *Inspector) Inspect(ctx context.Context, typed string) (crawl.Inspection, error) {
	url, err := weburl.CompletePage(typed)
	if err != nil {
		return crawl.Inspection{}, err
	}
	url = weburl.WithRoute(url, typed)
	found, err := in.inspect(ctx, url)
	rest, isHTTPS := strings.CutPrefix(url, "https://")
	if err != nil || found.Known() || !isHTTPS || strings.HasPrefix(strings.ToLower(strings.TrimSpace(typed)), "https:") {
		return found, err
	}
	if plain, err := in.inspect(ctx, "http://"+rest); err != nil || plain.Known() {
		return plain, err
	}
	return found, nil
}

func (in *Inspector) inspect(ctx context.Context, url string) (crawl.Inspection, error) {
	url, err := in.Crawler.Sources.PageURL(in.PublicURL.Stored(url))
	if err != nil {
		return crawl.Inspection{}, err
	}
	sight := in.Crawler.Sources.Sight(ctx)
	if weburl.HasRoute(url) && !sight.Reaches(url) { // keeping the route would show that a hidden source is there
		url = weburl.WithoutRoute(url)
	}
	served, _, indexErr := in.Releaser.Holds(ctx, url)
	found, err := in.Crawler.Status.InspectFor(sight, url, served)
	// A page in one of these states is in no version, so the answer holds even if the index cannot be asked.
	if indexErr != nil && !slices.Contains([]crawl.URLState{crawl.Removed, crawl.Excluded, crawl.Unknown}, found.State) {
		return crawl.Inspection{}, indexErr
	}
	if err == nil && found.State == crawl.Searchable {
		err = in.noteDuplicate(ctx, &found)
	}
	if found.URL = in.PublicURL.Shown(found.URL); found.Source != nil {
		found.Source = new(in.PublicURL.Shown(*found.Source))
	}
	return found, err
}

// noteDuplicate names the duplicate that the results show in the page's place: of those that match equally, the shortest URL.
func (in *Inspector) noteDuplicate(ctx context.Context, found *crawl.Inspection) error {
	groups, err := in.Releaser.Duplicates(ctx, []string{found.URL})
	if err != nil || len(groups) == 0 {
		return err
	}
	shown := slices.MinFunc(groups[0], func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	if shown != found.URL {
		found.Canonical = &shown
		found.Reason.Message = i18n.New("verdict.duplicate", "url", shown)
	}
	return nil
}

// Public is Inspect for a visitor. It hides private and removed addresses, except the one that was asked about.
func (in *Inspector) Public(ctx context.Context, typed string) (crawl.Inspection, error) {
	found, err := in.Inspect(ctx, typed)
	if err != nil {
		return found, err
	}
	redactAll, err := in.Removals.Redactor()
	if err != nil {
		return crawl.Inspection{}, err
	}
	redact := func(text string) string {
		if strings.HasPrefix(text, string(in.PublicURL)+page.NightlyControl) { // the built-in source, under its public name
			return text
		}
		return redactAll(text)
	}
	found.Reason = found.Reason.Redact(redact)
	for i, note := range found.Notes {
		found.Notes[i] = note.Redact(redact)
	}
	if found.Source != nil {
		found.Source = new(redact(*found.Source))
	}
	if found.Canonical != nil && redact(*found.Canonical) != *found.Canonical {
		found.Canonical = nil
	}
	if last := found.LastResponse; last != nil && last.Problem != nil {
		last.Problem = new(last.Problem.Redact(redact))
	}
	return found, nil
}
