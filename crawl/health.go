package crawl

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// faults holds what is wrong with the sitemaps and feeds that a source has adopted. Its keys are SOURCE URL.
var faults = store.NewLenientTable[string]("crawl.faults")

func noteFault(tx *store.Tx, e frontier.Entry) error {
	if e.Start || e.Kind == frontier.Page {
		return nil
	}
	key := e.Source + " " + e.URL
	if e.Problem == "" || e.Canonical != "" {
		return faults.Delete(tx, key)
	}
	return faults.Put(tx, key, fmt.Sprintf("its %s %s: %s", e.Kind, e.URL, e.Problem))
}

// faultOf names the first of a source's sitemaps and feeds that has a problem, and counts the others.
func faultOf(tx *store.Tx, source string) (text string, err error) {
	count := 0
	err = faults.Scan(tx, source+" ", func(key, fault string) bool {
		if frontier.Has(tx, key[len(source)+1:]) {
			text, count = cmp.Or(text, fault), count+1
		}
		return true
	})
	if count > 1 {
		text += fmt.Sprintf("; %d more of its sitemaps and feeds have problems", count-1)
	}
	return text, err
}

// noteYields records which of the sources that a run has visited give the search nothing.
func (r *run) noteYields() error {
	barren := map[string]string{}
	err := r.store.View(func(tx *store.Tx) error {
		for url := range r.visited.Range {
			s, followed := r.sources.get(url.(string))
			if !followed || page.BuiltIn(s.URL) {
				continue
			}
			why, err := whyBarren(tx, s)
			if err != nil && !errors.Is(err, store.ErrDamaged) {
				return err
			}
			if why != s.Barren {
				barren[s.URL] = why
			}
		}
		return nil
	})
	if err != nil || len(barren) == 0 {
		return err
	}
	return r.write(func(tx *store.Tx) error {
		for url, why := range barren {
			if err := r.sources.amend(tx, url, func(s *source) { s.Barren = why }); err != nil {
				return err
			}
		}
		return nil
	})
}

// whyBarren returns "" if a source has a page that can be found, or one that is yet to be visited.
func whyBarren(tx *store.Tx, s source) (string, error) {
	start, _, err := frontier.Get(tx, s.Location)
	if err != nil || !start.Read || s.Aggregate {
		return "", err
	}
	if s.Location != s.URL {
		p, _, err := tx.Page(s.Location)
		if p.AsksPassword || err != nil {
			return "it redirects to a login form, at " + s.Location, err
		}
	}
	y := yield{tx: tx}
	if start.Poll != nil {
		for _, url := range slices.Sorted(maps.Values(start.Poll.Items)) {
			if !y.add(url) {
				break
			}
		}
		return y.verdict()
	}
	folder := weburl.Origin(s.Location) + "/"
	if s.site() {
		folder = s.Scopes[len(s.Scopes)-1]
	}
	err = frontier.Scan(tx, folder, func(e frontier.Entry) bool { return e.Source != s.URL || e.Kind != frontier.Page || y.add(e.URL) })
	if err != nil {
		return "", err
	}
	return y.verdict()
}

// yield looks through a source's pages for one that can be found.
type yield struct {
	tx      *store.Tx
	usable  bool
	example string
	err     error
}

// add reports whether to go on.
func (y *yield) add(url string) bool {
	why, err := whyUnusable(y.tx, url)
	y.usable, y.err, y.example = why == "", err, cmp.Or(y.example, why)
	return !y.usable && err == nil
}

func (y *yield) verdict() (string, error) {
	if y.usable || y.example == "" {
		return "", y.err
	}
	return "none of its pages can be found; for example " + y.example, y.err
}

// whyUnusable returns "" for a page that can be found, or may yet be. So it does for one under an order, which is not named.
func whyUnusable(tx *store.Tx, url string) (why string, err error) {
	for range fetch.MaxRedirects {
		e, known, err := frontier.Get(tx, url)
		if err != nil {
			return "", err
		}
		l, listed, err := tx.Listing(url)
		if err != nil {
			return "", err
		}
		_, ordered, err := tx.OrderFor(url)
		switch {
		case err != nil || ordered:
			return "", err
		case listed && l.Removed == "" && l.Quarantined():
			return url + ": " + l.Fault.Explain(), nil
		case listed && l.Removed == "" && !l.Absent():
			return "", nil
		case !known:
			return cmp.Or(why, url+": it is no document, or the source's patterns or budget leave it out"), nil
		case e.Problem == "":
			return "", nil
		}
		if why = url + ": " + e.Problem; e.Canonical == "" {
			break
		}
		url = e.Canonical
	}
	return why, nil
}
