package crawl

import (
	"slices"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/scope"
	"freshet/internal/page"
	"freshet/internal/quality"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// maxAliases is how many pages may wait for the visit to their canonical URL. Any more are read again in their own time.
const maxAliases = 50

// maxCanonicalHops ends a chain of pages that each name a new canonical URL.
const maxCanonicalHops = 5

// fold reports whether the canonical URL that a page names stands for it, or may once it has been visited.
// The link is only a hint: one to another host, out of scope, in a circle or to no page is ignored.
func (v *visit) fold(tx *store.Tx, e frontier.Entry, canonical, text string) (folded, waits bool, err error) {
	if canonical == "" || canonical == e.URL || weburl.Host(canonical) != weburl.Host(e.URL) || scope.FrontPageFor(e.URL, canonical) {
		return false, false, nil
	}
	s, ok := v.home(canonical)
	if !ok || e.Hops >= maxCanonicalHops {
		return false, false, nil
	}
	if _, err := v.admit(tx, v.successor(e, canonical, s)); err != nil {
		return false, false, err
	}
	target, known, err := frontier.Get(tx, canonical)
	if !known {
		return false, false, err
	}
	if target.Visited.IsZero() && target.Problem == "" {
		if len(target.Aliases) < maxAliases && !slices.Contains(target.Aliases, e.URL) {
			target.Aliases = append(target.Aliases, e.URL)
		}
		return false, true, frontier.Put(tx, target)
	}
	if !v.doubtful(e.URL, canonical) {
		folded, err = stored(tx, canonical)
		return folded, false, err
	}
	other, held, err := tx.Page(canonical)
	return held && quality.Similarity(other.Text, text) >= sameText, false, err
}

// Two texts that have this much in common are the same page.
const sameText = 0.8

// doubtful reports a canonical link to the source's start or to the index of a folder above the page. A template often
// gives every page that link by mistake, so it is believed only if the two pages say the same.
func (v *visit) doubtful(url, canonical string) bool {
	return scope.Above(canonical, url) || (canonical == v.source.Location && !scope.SamePage(canonical, url))
}

// settleAliases tells the pages that named e as their canonical URL whether it stands for them.
func (v *visit) settleAliases(tx *store.Tx, e *frontier.Entry) error {
	if len(e.Aliases) == 0 {
		return nil
	}
	stands, err := stored(tx, e.URL)
	for i := 0; i < len(e.Aliases) && err == nil; i++ {
		if stands && !v.doubtful(e.Aliases[i], e.URL) {
			_, err = tx.Remove(e.Aliases[i], page.Moved)
		} else {
			err = v.amend(tx, e.Aliases[i], func(alias *frontier.Entry) { alias.Reread(frontier.News) })
		}
	}
	e.Aliases = nil
	return err
}
