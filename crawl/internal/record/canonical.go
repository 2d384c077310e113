package record

import (
	"slices"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/scope"
	"freshet/internal/page"
	"freshet/internal/quality"
	"freshet/internal/weburl"
)

const (
	// maxAliases is how many pages may wait for the visit to their canonical URL. Any more are read again in their own time.
	maxAliases = 50
	// maxCanonicalHops ends a chain of pages that each name a new canonical URL.
	maxCanonicalHops = 5
	// Two texts that have this much in common are the same page.
	sameText = 0.8
)

// A verdict says what becomes of a canonical link.
type verdict int

const (
	ignored verdict = iota
	obeyed
	pending // until its target has been visited
)

// judgeCanonical takes the link as a hint: one to another host, out of scope, into another collection, to a page that fewer
// may see, in a circle or to no page is ignored.
func (v *Visit) judgeCanonical(tx crawldb.Tx, e frontier.Entry, canonical string) (verdict, error) {
	if canonical == "" || canonical == e.URL || weburl.Host(canonical) != weburl.Host(e.URL) || scope.FrontPageFor(e.URL, canonical) {
		return ignored, nil
	}
	s, ok := v.sourceFor(canonical)
	// Old versions of a manual name the latest as canonical, and would otherwise lose every page to it.
	if !ok || s.Collection != v.source.Collection || !v.source.Audience().Within(s.Audience()) || e.Hops >= maxCanonicalHops {
		return ignored, nil
	}
	if _, err := tx.Admit(successor(e, canonical, s)); err != nil {
		return ignored, err
	}
	target, known := tx.Entry(canonical)
	if !known {
		return ignored, nil
	}
	if target.Visited.IsZero() && target.Problem.IsZero() {
		if len(target.Aliases) < maxAliases && !slices.Contains(target.Aliases, e.URL) {
			target.Aliases = append(target.Aliases, e.URL)
		}
		return pending, tx.PutEntry(target)
	}
	if replaces, err := v.replacesPage(tx, canonical); !replaces {
		return ignored, err
	}
	return obeyed, nil
}

// replacesPage reports whether the store has a page at the canonical URL that can stand for the visited one.
func (v *Visit) replacesPage(tx crawldb.Tx, canonical string) (bool, error) {
	if !v.suspectCanonical(v.entry.URL, canonical) {
		return tx.HasPage(canonical)
	}
	other, stored, err := tx.Page(canonical)
	if !stored {
		return false, err
	}
	return v.hasText(other.Text)
}

// hasText reports whether the visited page says about the same as a text.
func (v *Visit) hasText(text string) (bool, error) {
	content, err := v.page.Content()
	return err == nil && quality.Similarity(text, content.Text) >= sameText, err
}

// suspectCanonical reports a link to the source's start or to the index of a folder above the page. A template often
// gives every page that link by mistake, so it is believed only if the two pages say the same.
func (v *Visit) suspectCanonical(url, canonical string) bool {
	return scope.Above(canonical, url) || (canonical == v.source.Location && !scope.SamePage(canonical, url))
}

// resolveAliases deals with the pages that named e as their canonical URL: each is removed in favour of e, or read again.
func (v *Visit) resolveAliases(tx crawldb.Tx, e *frontier.Entry) error {
	if len(e.Aliases) == 0 {
		return nil
	}
	stored, err := tx.HasPage(e.URL)
	if err != nil {
		return err
	}
	for _, alias := range e.Aliases {
		if stored && !v.suspectCanonical(alias, e.URL) {
			_, err = tx.Remove(alias, page.Moved)
		} else {
			err = tx.UpdateEntry(alias, func(alias *frontier.Entry) { alias.Reread(frontier.News) })
		}
		if err != nil {
			return err
		}
	}
	e.Aliases = nil
	return nil
}
