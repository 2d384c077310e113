package crawl

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/scope"
	"freshet/crawl/visit"
	"freshet/internal/nullable"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// URLState is where a URL stands on the page path.
type URLState string

// A removed page has left the results; an excluded one is not wanted in them under this URL.
const (
	Searchable  URLState = "searchable"
	Waiting     URLState = "waiting"
	Quarantined URLState = "quarantined"
	Excluded    URLState = "excluded"
	Removed     URLState = "removed"
	Unknown     URLState = "unknown"
)

// Inspection says why a URL is found or is not. All of it may be shown to anyone; what is not known is nil.
type Inspection struct {
	URL    string   `json:"url" doc:"The address in the form in which Freshet keeps it."`
	State  URLState `json:"state" doc:"searchable, waiting, quarantined, excluded, removed or unknown."`
	Reason string   `json:"reason" doc:"Why, in plain words."`

	Published  *time.Time `json:"published" doc:"As the page or its feed says. The four times are those of its first appearance."`
	Found      *time.Time `json:"found"`
	Indexed    *time.Time `json:"indexed"`
	Searchable *time.Time `json:"searchable"`

	Source       *string       `json:"source" doc:"The site, feed or sitemap that the page belongs to."`
	Route        *page.Route   `json:"route" doc:"How it was found: link, sitemap, feed, push or import."`
	RobotsRule   *string       `json:"robots_rule" doc:"The line of robots.txt that applied, if one did."`
	Canonical    *string       `json:"canonical" doc:"The URL that it redirects to, or is listed under."`
	LastResponse *LastResponse `json:"last_response"`
	NextVisit    *time.Time    `json:"next_visit" doc:"When it is next due. The first crawl run after that visits it."`
	FastPath     bool          `json:"fast_path" doc:"Its changes skip the nightly build."`
	Notes        []string      `json:"notes" doc:"What else bears on it, such as a pause, or a feed that cannot meet 15 minutes."`
}

// Known reports whether anything is on record of the URL or its site.
func (i Inspection) Known() bool { return i.State != Unknown || i.Source != nil }

// LastResponse is what the last visit to a URL brought.
type LastResponse struct {
	At      time.Time `json:"at"`
	Status  *int      `json:"status" doc:"Null if no answer came."`
	Problem *string   `json:"problem"`
}

// urlFacts is all that is known of a URL. An entry or listing that does not exist has no URL.
type urlFacts struct {
	url     string
	entry   frontier.Entry
	listing store.Listing
	order   store.RemovalOrder
	outage  crawldb.Outage
	showing store.Showing
	expires time.Time
	// source is that of the entry, or else the site whose scope holds the URL.
	source crawldb.Source
	// served is the revision that the live version shows, or 0.
	served uint64
}

// Inspect explains a URL in normal form from what is stored, and makes no request.
// Served is the revision of its page that the live version shows, or 0 if it shows none.
func (st *Status) Inspect(url string, served uint64) (Inspection, error) {
	f := urlFacts{url: url, served: served}
	if err := st.db.View(f.read); err != nil {
		return Inspection{}, err
	}
	found := Inspection{URL: url, Notes: []string{}}
	if f.order.Reason != "" { // even what we once knew of the page must not be shown
		found.State, found.Reason = Removed, "It was "+f.order.Reason.Explain()+", and stays out until it is reinstated."
		return found, nil
	}
	if f.source.URL != "" && f.entry.Visited.IsZero() && !f.entry.Forbidden { // robots.txt tells what a visit would
		rules, known, err := st.fetcher.rules(weburl.Origin(url))
		if err != nil {
			return Inspection{}, err
		}
		if allowed, rule := rules.Allowed(url); known {
			f.entry.Forbidden, f.entry.Rule = !allowed, rule
		}
	}
	found.State, found.Reason = f.verdict(st.db.Now())
	st.addDetails(&found, f)
	return found, st.addNotes(&found, f)
}

func (f *urlFacts) read(tx crawldb.Tx) (err error) {
	f.entry, _ = tx.Entry(f.url)
	f.outage, _ = tx.Outage(weburl.Origin(f.url))
	if f.source = tx.SourceOf(f.url); f.source.URL == "" {
		f.source = tx.ListThatSkips(f.url)
	}
	if f.order, _, err = tx.OrderFor(f.url); err != nil {
		return err
	}
	if f.listing, _, err = tx.Listing(f.url); err != nil {
		return err
	}
	if f.showing, err = tx.Showing(f.listing); err != nil || f.served > 0 {
		return err
	}
	p, _, err := tx.Page(f.url)
	f.expires = p.UnavailableAfter
	return err
}

func (f urlFacts) verdict(now time.Time) (URLState, string) {
	l, e := f.listing, f.entry
	switch {
	case l.URL == "":
		return f.withoutPage()
	case l.Removed == page.Moved:
		return Excluded, sentence(cmp.Or(e.Problem, l.Removed.Explain()))
	case l.Removed == page.Disallowed && e.Forbidden:
		return Removed, sentence(l.Removed.Explain() + " (" + e.Rule + ")")
	case l.Removed != "":
		return Removed, sentence(l.Removed.Explain())
	case l.Quarantined() && f.served > 0:
		return Quarantined, "It is held back because " + l.Fault.Explain() + ". An earlier copy is still in the results."
	case l.Quarantined():
		return Quarantined, "It is held back because " + l.Fault.Explain() + "."
	case f.served > 0 && f.showing == store.LastGood:
		return Searchable, "It is in the results as it was before most of its site changed at once, in case that was an accident."
	case f.served > 0 && l.Trouble == store.Vanished:
		return Searchable, "It is in the results for a grace period, since its whole site seems to be in trouble: " + e.Problem + "."
	case f.served > 0 && l.Absent():
		return Searchable, "It is in the results, but at the last visit " + e.Problem + ". It leaves them if that is so again."
	case f.served > 0 && f.served < l.Revision:
		return Searchable, "It is in the results. It has changed since, and the new text waits for the next build."
	case f.served > 0:
		return Searchable, "It is in the results."
	case page.Expired(f.expires, now):
		return Excluded, "The page asks not to be shown any longer (unavailable_after)."
	case l.Released > 0:
		return Waiting, "It has been searchable, but the version now in service does not hold it. It waits for the next build."
	}
	return Waiting, "It is stored, and waits for the next build to pass its gates."
}

// withoutPage is the verdict on a URL of which no page has ever been stored.
func (f urlFacts) withoutPage() (URLState, string) {
	e := f.entry
	switch {
	case e.Forbidden:
		return Excluded, sentence(page.Disallowed.Explain() + " (" + e.Rule + ")")
	case f.source.URL == "":
		return Unknown, "It lies outside every site that this search engine follows, and no feed that it follows has announced it."
	case e.URL == "" && scope.Unreadable(f.url):
		return Excluded, "By its ending it is a picture, an archive or the like, which is never asked for."
	case e.URL == "" && scope.Looping(f.url):
		return Excluded, "Its address is so long or repetitive that it is taken for a trap."
	case (e.URL == "" || e.Kind == visit.Page) && !f.source.Allows(f.url):
		return Excluded, "The operator's patterns for its site leave it out."
	case e.URL == "" && f.source.Kind == visit.Unknown && f.source.Problem != "":
		return Unknown, "Its site has been added, but could not be read: " + f.source.Problem + "."
	case e.URL == "" && f.source.Kind == visit.Unknown:
		return Unknown, "Its site has been added, and waits for the crawler's first visit."
	case e.URL == "" && f.source.OverBudget:
		return Unknown, "Its site is followed, but has as many pages here as the operator allows."
	case e.URL == "":
		return Unknown, "Its site is followed, but no link, sitemap or feed has led to this address yet. Links marked nofollow are not followed."
	case e.Problem == "" && e.Parsed && e.Kind != visit.Page:
		return Excluded, fmt.Sprintf("It is a %s. The pages that it lists are indexed, but it is not.", e.Kind)
	case e.Problem == "":
		return Waiting, "It is known, and waits for the crawler's visit."
	case temporary(e):
		return Waiting, "It could not be fetched: " + e.Problem + ". It will be tried again."
	}
	return Excluded, sentence(e.Problem)
}

// temporary reports whether the last visit failed in a way that says nothing of the page.
func temporary(e frontier.Entry) bool {
	if e.Status == 0 {
		return !e.Lasting
	}
	return e.Status >= 500 || e.Status == http.StatusTooManyRequests || e.Status == http.StatusRequestTimeout
}

func sentence(clause string) string {
	if !strings.HasPrefix(clause, "robots.txt") && !strings.HasPrefix(clause, "http") {
		clause = strings.ToUpper(clause[:1]) + clause[1:]
	}
	return clause + "."
}

func (st *Status) addDetails(found *Inspection, f urlFacts) {
	l, e := f.listing, f.entry
	found.Published, found.Found = st.local(cmp.Or(l.Published, e.Published)), st.local(cmp.Or(l.Found, e.Found))
	found.Indexed, found.Searchable, found.NextVisit = st.local(l.Indexed), st.local(l.Searchable), st.nextVisit(e, f.outage)
	found.Source, found.Route = nullable.IfZero(cmp.Or(f.source.URL, l.Source)), nullable.IfZero(cmp.Or(l.Route, e.Route))
	found.RobotsRule, found.Canonical = nullable.IfZero(e.Rule), nullable.IfZero(e.Canonical)
	found.FastPath = f.source.Trusted || e.Trusted || st.db.OwnerProven(frontier.Entry{URL: f.url, OwnerAsked: e.OwnerAsked})
	if !e.Visited.IsZero() {
		found.LastResponse = &LastResponse{*st.local(e.Visited), nullable.IfZero(e.Status), nullable.IfZero(e.Problem)}
	}
}

// addNotes adds what keeps the crawler from the URL, or from a feed that would announce it.
func (st *Status) addNotes(found *Inspection, f urlFacts) error {
	halted, err := st.auditor.Halted()
	if err != nil {
		return err
	}
	if halted && f.source.URL != "" {
		found.Notes = append(found.Notes, "Crawling is halted until the operator resumes it.")
	}
	if text := st.describeOutage(weburl.Origin(f.url), f.outage); text != "" {
		found.Notes = append(found.Notes, sentence(text))
	}
	return st.db.View(func(tx crawldb.Tx) error {
		slow, err := st.slowFeeds(tx, f.url, f.entry.Feed)
		found.Notes = append(found.Notes, slow...)
		return err
	})
}
