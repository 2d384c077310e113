package crawl

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"slices"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/visit"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// noteEmptySources records which of the given sources have no page that a search could find, and why.
func noteEmptySources(db *crawldb.DB, urls []string) error {
	changed := map[string]i18n.Message{}
	err := db.View(func(tx crawldb.Tx) error {
		for _, url := range urls {
			s, followed := db.Sources.Get(url)
			if !followed || page.BuiltIn(url) {
				continue
			}
			why, err := whyEmpty(tx, s)
			if err != nil && !errors.Is(err, store.ErrDamaged) {
				return err
			}
			if why != s.WhyEmpty {
				changed[url] = why
			}
		}
		return nil
	})
	if err != nil || len(changed) == 0 {
		return err
	}
	return db.Update(func(tx crawldb.Tx) error {
		for url, why := range changed {
			if err := tx.UpdateSource(url, func(s *crawldb.Source) { s.WhyEmpty = why }); err != nil {
				return err
			}
		}
		return nil
	})
}

// whyEmpty says nothing if a source has a page that can be found, or one that is yet to be visited.
func whyEmpty(tx crawldb.Tx, s crawldb.Source) (why i18n.Message, err error) {
	start, _ := tx.Entry(s.Location)
	if !start.Parsed || s.Aggregate {
		return i18n.Message{}, nil
	}
	if s.Location != s.URL {
		p, _, err := tx.Page(s.Location)
		if err != nil {
			return i18n.Message{}, err
		}
		if p.AsksPassword {
			return i18n.New("source.login_form", "url", s.Location), nil
		}
	}
	for url := range pagesOf(tx, s, start) {
		example, err := whyNotFindable(tx, url)
		if example.IsZero() {
			return i18n.Message{}, err
		}
		why = cmp.Or(why, adviseRendering(tx, s, url), i18n.New("source.nothing_findable", "example", example))
	}
	return why, nil
}

// pagesOf yields the URLs in a feed's last document, or else the source's URLs in its folder.
func pagesOf(tx crawldb.Tx, s crawldb.Source, start frontier.Entry) iter.Seq[string] {
	if start.Poll != nil {
		return slices.Values(slices.Sorted(maps.Values(start.Poll.Items)))
	}
	folder := weburl.Origin(s.Location) + "/"
	if s.IsSite() {
		folder = s.Scope()
	}
	return func(yield func(string) bool) {
		for e := range frontier.Entries(tx.Tx, folder, "") {
			if e.Source == s.URL && e.Kind == visit.Page && !yield(e.URL) {
				return
			}
		}
	}
}

// whyNotFindable explains why a search cannot find the page at url. It says nothing if the page can be found or is yet to be visited,
// and also if a removal order hides it, since its URL must not be shown.
func whyNotFindable(tx crawldb.Tx, url string) (why i18n.Message, err error) {
	for range fetch.MaxRedirects {
		if _, ordered, err := tx.OrderFor(url); ordered || err != nil {
			return i18n.Message{}, err
		}
		l, listed, err := tx.Listing(url)
		if err != nil {
			return i18n.Message{}, err
		}
		e, known := tx.Entry(url)
		switch stored := listed && l.Removed == ""; {
		case stored && l.Quarantined():
			return i18n.About(url, l.Fault.Explain()), nil
		case stored && !l.Absent():
			return i18n.Message{}, nil
		case !known:
			return cmp.Or(why, i18n.New("source.no_document", "url", url)), nil
		case e.Problem.IsZero():
			return i18n.Message{}, nil
		}
		if why = i18n.About(url, e.Problem); e.Canonical == "" {
			break
		}
		url = e.Canonical
	}
	return why, nil
}
