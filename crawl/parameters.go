package crawl

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/scope"
	"freshet/internal/page"
	"freshet/internal/quality"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// parameters has a record for each origin with a query parameter that may change nothing.
var parameters = store.NewLenientTable[scope.Parameters]("crawl.parameters")

// mayRetire is false for an address that was given or announced as it is, or that its plain form redirects to.
func mayRetire(e frontier.Entry) bool {
	return e.Kind == frontier.Page && e.Route == page.ByLink && !e.Start && e.Hops == 0
}

// plainForm also drops the parameters that are known by name, in case the URL was stored before they were.
func plainForm(known scope.Parameters, url string) string {
	normal, _ := weburl.Normalize(url)
	return known.Strip(cmp.Or(normal, url))
}

// plainAddress returns the URL to visit in place of the entry's, if that has a parameter that changes nothing.
// A page that is stored under the entry's URL is read once more, to make sure.
func (v *visit) plainAddress() (plain string, err error) {
	if !mayRetire(v.entry) || !strings.ContainsAny(v.entry.URL, "?;") {
		return "", nil
	}
	err = v.store.View(func(tx *store.Tx) error {
		known, _, err := parameters.Get(tx, v.origin)
		if err != nil {
			return err
		}
		held, err := stored(tx, v.entry.URL)
		if stripped := plainForm(known, v.entry.URL); stripped != v.entry.URL && !held {
			plain = stripped
		}
		return err
	})
	return plain, err
}

// retire is the outcome for a URL that gives way to its plain address, without a request.
func (v *visit) retire(plain string) outcome {
	return func(tx *store.Tx, e *frontier.Entry) error {
		e.Due, e.Canonical, e.Problem = time.Time{}, plain, "it is listed without the parameters that change nothing, as "+plain
		if err := v.refund(tx, *e); err != nil {
			return err
		}
		return v.admitVariant(tx, *e, plain)
	}
}

func (v *visit) admitVariant(tx *store.Tx, e frontier.Entry, url string) error {
	s, ok := v.inScope(url)
	if !ok {
		return nil
	}
	variant := v.successor(e, url, s)
	variant.Hops = e.Hops
	_, err := v.admit(tx, variant)
	return err
}

// learnParameters compares a page with those at the same path, and returns what is then known of its origin.
func (v *visit) learnParameters(tx *store.Tx, e *frontier.Entry, read store.Prepared) (scope.Parameters, error) {
	e.Content = 0
	if read.Fault() != "" { // every address may give the same error page
		known, _, err := parameters.Get(tx, v.origin)
		return known, err
	}
	if strings.Contains(e.URL, "?") {
		e.Content = read.Hash()
	}
	return v.amendParameters(tx, func(known scope.Parameters) error {
		if err := v.compareWithTwins(tx, known, read); err != nil {
			return err
		}
		var links []string
		for _, link := range read.Page().Links {
			if strings.Contains(link.URL, "?") && strings.HasPrefix(link.URL, v.origin+"/") {
				links = append(links, link.URL)
			}
		}
		known.NoteLinks(e.URL, links)
		return v.compareWithPlain(tx, known, *e, read.Page().Text)
	})
}

// amendParameters has the origin's pages read again when a parameter turns out to be idle, or no longer to be.
func (v *visit) amendParameters(tx *store.Tx, learn func(scope.Parameters) error) (scope.Parameters, error) {
	known, found, err := parameters.Get(tx, v.origin)
	if err != nil {
		return nil, err
	}
	if !found {
		known = scope.Parameters{}
	}
	before := known.Idle()
	if err := learn(known); err != nil || len(known) == 0 {
		return nil, err
	}
	if now := known.Idle(); !slices.Equal(before, now) {
		revoked := slices.ContainsFunc(before, func(name string) bool { return !slices.Contains(now, name) })
		v.afterwards = func() error { return v.rereadVariants(known, revoked) }
	}
	return known, parameters.Put(tx, v.origin, known)
}

// rereadVariants reads the pages again that are stored with an idle parameter. After a mistake, any page may have lost links.
func (v *visit) rereadVariants(known scope.Parameters, all bool) error {
	return frontier.Walk(v.write, v.origin+"/", func(tx *store.Tx, e frontier.Entry) error {
		if e.Kind != frontier.Page || (!all && (e.Due.IsZero() || known.Strip(e.URL) == e.URL)) {
			return nil
		}
		e.Reread(frontier.Revisits)
		return v.put(tx, e)
	})
}

func (v *visit) compareWithTwins(tx *store.Tx, known scope.Parameters, read store.Prepared) error {
	const most = 4
	p := read.Page()
	twins := frontier.Twins(tx, p.URL, read.Hash(), most)
	if path, _, hasQuery := strings.Cut(p.URL, "?"); hasQuery {
		plain, _, err := tx.Listing(path)
		if err != nil {
			return err
		}
		if plain.Hash == read.Hash() {
			twins = append(twins, path)
		}
	}
	for _, url := range twins {
		twin, _, err := tx.Page(url)
		if err != nil {
			return err
		}
		differing := scope.Differing(p.URL, url)
		known.NoteTwins(p.URL, url, slices.Equal(targets(p.Links, differing), targets(twin.Links, differing)))
	}
	return nil
}

func targets(links []page.Link, ignored []string) []string {
	urls := make([]string, len(links))
	for i, link := range links {
		urls[i] = scope.Without(link.URL, ignored...)
	}
	slices.Sort(urls)
	return slices.Compact(urls)
}

// compareWithPlain holds a page against the one without each suspect parameter, and asks for that if it is not known.
func (v *visit) compareWithPlain(tx *store.Tx, known scope.Parameters, e frontier.Entry, text string) error {
	for _, name := range known.Suspects(e.URL) {
		url := scope.Without(e.URL, name)
		plain, held, err := tx.Page(url)
		switch {
		case err != nil:
			return err
		case held && quality.Check(plain.Content) == "":
			known[name].Matters = quality.Similarity(plain.Text, text) < sameText
		case !frontier.Has(tx, url) && known[name].Probe():
			if err := v.admitVariant(tx, e, url); err != nil {
				return err
			}
		}
	}
	return nil
}
