package record

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/scope"
	"freshet/crawl/visit"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/quality"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// parameters has a record for each origin with a query parameter that may change nothing.
var parameters = store.NewLenientTable[scope.Parameters]("crawl.parameters")

// mayDropParameters is false for an address that was given or announced as it is, or that a redirect led to.
func mayDropParameters(e frontier.Entry) bool {
	return e.Kind == visit.Page && e.Route == page.ByLink && !e.Start && e.Hops == 0 && !weburl.HasRoute(e.URL)
}

// plainURL drops the parameters that change nothing. It also normalises the URL again, in case it was stored before Normalize
// dropped one of its parameters.
func plainURL(known scope.Parameters, url string) string {
	if weburl.HasRoute(url) {
		return url
	}
	normal, _ := weburl.Normalize(url)
	return known.Strip(cmp.Or(normal, url))
}

// stepToPlainURL returns the step that replaces the URL by its plain form without a request, or nil if it is plain.
// If a page is stored under the URL, that is visited once more to make sure.
func (v *Visit) stepToPlainURL(tx crawldb.Tx) (step, error) {
	if !mayDropParameters(v.entry) || !strings.ContainsAny(v.entry.URL, "?;") {
		return nil, nil
	}
	known, _ := parameters.Get(tx.Tx, v.origin.url)
	plain := plainURL(known, v.entry.URL)
	if stored, err := tx.HasPage(v.entry.URL); stored || plain == v.entry.URL || err != nil {
		return nil, err
	}
	return func(tx crawldb.Tx, e *frontier.Entry) error {
		e.Due, e.Canonical = time.Time{}, plain
		e.Problem, e.Lasting = i18n.New("visit.plain_url", "url", plain), true
		if err := tx.Refund(*e); err != nil {
			return err
		}
		return v.admitVariant(tx, *e, plain)
	}, nil
}

// admitVariant enters a URL that differs from e's only in its query.
func (v *Visit) admitVariant(tx crawldb.Tx, e frontier.Entry, url string) error {
	s, ok := v.siteFor(url)
	if !ok {
		return nil
	}
	variant := successor(e, url, s)
	variant.Hops = e.Hops
	_, err := tx.Admit(variant)
	return err
}

// learnParameters compares the page with those at the same path, and returns what is then known of its origin.
func (v *Visit) learnParameters(tx crawldb.Tx, e *frontier.Entry) (scope.Parameters, error) {
	e.ContentHash = 0
	// Every address may give the same error page, and the server never sees the parameters of a route.
	if v.page.Fault() != "" || weburl.HasRoute(e.URL) {
		known, _ := parameters.Get(tx.Tx, v.origin.url)
		return known, nil
	}
	if strings.Contains(e.URL, "?") {
		e.ContentHash = v.page.Hash()
	}
	return v.updateParameters(tx, func(known scope.Parameters) error {
		if err := v.compareWithDuplicates(tx, known); err != nil {
			return err
		}
		known.NoteLinks(e.URL, v.result.Document.WithQuery)
		return v.compareWithPlain(tx, known, *e)
	})
}

// updateParameters has the origin's pages read again when a parameter turns out to change nothing, or to matter after all.
func (v *Visit) updateParameters(tx crawldb.Tx, learn func(scope.Parameters) error) (scope.Parameters, error) {
	known, found := parameters.Get(tx.Tx, v.origin.url)
	if !found {
		known = scope.Parameters{}
	}
	before := known.Ignorable()
	if err := learn(known); err != nil || len(known) == 0 {
		return nil, err
	}
	if now := known.Ignorable(); !slices.Equal(before, now) {
		mistaken := slices.ContainsFunc(before, func(name string) bool { return !slices.Contains(now, name) })
		v.followUps = append(v.followUps, func() error { return v.rereadVariants(known, mistaken) })
	}
	return known, parameters.Put(tx.Tx, v.origin.url, known)
}

// rereadVariants makes the pages due whose URLs have an ignorable parameter. After a mistake all are, since any may have lost links.
func (v *Visit) rereadVariants(known scope.Parameters, all bool) error {
	return v.db.UpdateEach(v.origin.url+"/", func(tx crawldb.Tx, e frontier.Entry) error {
		if e.Kind != visit.Page || (!all && (e.Retired() || known.Strip(e.URL) == e.URL)) {
			return nil
		}
		e.Reread(frontier.Revisits)
		return tx.PutEntry(e)
	})
}

// compareWithDuplicates learns from the pages that have the same path and the same content.
func (v *Visit) compareWithDuplicates(tx crawldb.Tx, known scope.Parameters) error {
	const limit = 4
	own := v.entry.URL
	duplicates := frontier.SameContent(tx.Tx, own, v.page.Hash(), limit)
	if path, _, hasQuery := strings.Cut(own, "?"); hasQuery {
		plain, _, err := tx.Listing(path)
		if err != nil {
			return err
		}
		if plain.Hash == v.page.Hash() {
			duplicates = append(duplicates, path)
		}
	}
	if len(duplicates) == 0 {
		return nil
	}
	p, err := v.page.Content()
	if err != nil {
		return err
	}
	for _, url := range duplicates {
		other, _, err := tx.Page(url)
		if err != nil {
			return err
		}
		differing := scope.Differing(own, url)
		known.NoteDuplicates(own, url, slices.Equal(linkTargets(p.Links, differing), linkTargets(other.Links, differing)))
	}
	return nil
}

func linkTargets(links []page.Link, without []string) []string {
	urls := make([]string, len(links))
	for i, link := range links {
		urls[i] = scope.Without(link.URL, without...)
	}
	slices.Sort(urls)
	return slices.Compact(urls)
}

// compareWithPlain compares the page with the same URL minus each suspect parameter, and schedules that URL if it is not known.
func (v *Visit) compareWithPlain(tx crawldb.Tx, known scope.Parameters, e frontier.Entry) error {
	for _, name := range known.Suspects(e.URL) {
		url := scope.Without(e.URL, name)
		plain, stored, err := tx.Page(url)
		switch {
		case err != nil:
			return err
		case stored && quality.Check(plain.Content) == "":
			same, err := v.hasText(plain.Text)
			if err != nil {
				return err
			}
			if known[name].Matters = !same; same { // a clock or a counter in the text keeps the two from being equal
				known.NoteDuplicates(e.URL, url, false)
			}
		case !tx.HasEntry(url) && known[name].Probe():
			if err := v.admitVariant(tx, e, url); err != nil {
				return err
			}
		}
	}
	return nil
}
