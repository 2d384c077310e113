package crawl

import (
	"cmp"
	"net/http"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/scope"
	"freshet/crawl/visit"
	"freshet/internal/i18n"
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

// Inspection says why a URL is found or is not. What is not known is nil.
type Inspection struct {
	URL    string        `json:"url" doc:"The address in the form in which Freshet keeps it."`
	State  URLState      `json:"state" doc:"searchable, waiting, quarantined, excluded, removed or unknown."`
	Reason i18n.Sentence `json:"reason" doc:"Why, in plain words."`

	Published  *time.Time `json:"published" doc:"As the page or its feed says. The four times are those of its first appearance."`
	Found      *time.Time `json:"found"`
	Indexed    *time.Time `json:"indexed"`
	Searchable *time.Time `json:"searchable"`

	Source       *string         `json:"source" doc:"The site, feed or sitemap that the page belongs to."`
	Route        *page.Route     `json:"route" doc:"How it was found: link, sitemap, feed, push or import."`
	RobotsRule   *string         `json:"robots_rule" doc:"The line of robots.txt that applied, if one did."`
	Canonical    *string         `json:"canonical" doc:"The URL that it redirects to, or is listed under."`
	LastResponse *LastResponse   `json:"last_response"`
	NextVisit    *time.Time      `json:"next_visit" doc:"When it is next due. The first crawl run after that visits it."`
	FastPath     bool            `json:"fast_path" doc:"Its changes skip the nightly build."`
	Notes        []i18n.Sentence `json:"notes" doc:"What else bears on it, such as a pause, or a feed that cannot meet 15 minutes."`
}

// Known reports whether anything is on record of the URL or its site.
func (i Inspection) Known() bool { return i.State != Unknown || i.Source != nil }

// LastResponse is what the last visit to a URL brought.
type LastResponse struct {
	At      time.Time      `json:"at"`
	Status  *int           `json:"status" doc:"Null if no answer came."`
	Problem *i18n.Sentence `json:"problem"`
}

// urlFacts is all that is known of a URL. An entry or listing that does not exist has no URL.
type urlFacts struct {
	url     string
	entry   frontier.Entry
	file    crawldb.File
	listing store.Listing
	order   store.RemovalOrder
	outage  crawldb.Outage
	showing store.Showing
	expires time.Time
	// nameOnly is why the stored page lacks its text.
	nameOnly i18n.Message
	// source is that of the entry, or else the site whose scope holds the URL.
	source crawldb.Source
	// served is the revision that the live version shows, or 0.
	served uint64
	// foreign is set where the visitor may know nothing of the URL's site.
	foreign bool
}

// Inspect explains a URL in normal form from what is stored, and makes no request.
// Served is the revision of its page that the live version shows, or 0 if it shows none.
func (st *Status) Inspect(url string, served uint64) (Inspection, error) {
	return st.InspectFor(Sight{}, url, served)
}

// InspectFor is Inspect for a visitor. It says of a hidden URL what it would of one that Freshet has never heard of.
func (st *Status) InspectFor(sight Sight, url string, served uint64) (Inspection, error) {
	f := urlFacts{url: url, served: served}
	err := st.db.View(func(tx crawldb.Tx) error {
		err := f.read(tx)
		f.conceal(tx, sight)
		return err
	})
	if err != nil {
		return Inspection{}, err
	}
	found := Inspection{URL: url, Notes: []i18n.Sentence{}}
	if f.order.Reason != "" { // even what we once knew of the page must not be shown
		found.State, found.Reason.Message = Removed, i18n.New("verdict.ordered", "reason", f.order.Reason.Explain())
		return found, nil
	}
	if f.source.URL != "" && !f.source.IsFolder() && f.entry.Visited.IsZero() && !f.entry.Forbidden && !f.source.IgnoresRobotsAt(url) { // robots.txt tells what a visit would
		rules, known, err := st.fetcher.rules(weburl.Origin(url))
		if err != nil {
			return Inspection{}, err
		}
		if allowed, rule := rules.Allowed(url); known {
			f.entry.Forbidden, f.entry.Rule = !allowed, rule
		}
	}
	found.State, found.Reason.Message = f.verdict(st.db.Now())
	if !f.nameOnly.IsZero() {
		found.Reason.Message = i18n.New("verdict.name_only", "verdict", found.Reason.Message, "cause", f.nameOnly)
	}
	if f.foreign {
		return found, nil
	}
	st.addDetails(&found, f)
	return found, st.addNotes(&found, f, sight)
}

// maxNameOnlyBytes is more than a page takes in the store if it is found only by its name.
const maxNameOnlyBytes = 4 * weburl.MaxLength

func (f *urlFacts) read(tx crawldb.Tx) (err error) {
	f.entry, _ = tx.Entry(f.url)
	f.outage, _ = tx.Outage(weburl.Origin(f.url))
	if f.source = tx.SourceOf(f.url); f.source.URL == "" {
		f.source = tx.ListThatSkips(f.url)
	}
	if f.source.IsFolder() {
		f.outage = crawldb.Outage{}
		f.file, _ = tx.File(f.source.URL, f.url)
	}
	if f.order, _, err = tx.OrderFor(f.url); err != nil {
		return err
	}
	if f.listing, _, err = tx.Listing(f.url); err != nil {
		return err
	}
	if f.showing, err = tx.Showing(f.listing); err != nil || f.served > 0 && f.listing.Size > maxNameOnlyBytes {
		return err
	}
	p, _, err := tx.Page(f.url)
	f.expires, f.nameOnly = p.UnavailableAfter, p.NameOnly
	return err
}

func (f urlFacts) verdict(now time.Time) (URLState, i18n.Message) {
	l, e := f.listing, f.entry
	switch {
	case f.source.IsFolder() && (l.URL == "" || l.Removed != ""):
		return f.fileVerdict()
	case l.URL == "":
		return f.withoutPage()
	case l.Removed == page.Moved:
		return Excluded, sentence(cmp.Or(e.Problem, l.Removed.Explain()))
	case l.Removed == page.Disallowed && e.Forbidden:
		return Removed, sentence(i18n.Join("list.aside", l.Removed.Explain(), i18n.Plain(e.Rule)))
	case l.Removed != "":
		return Removed, sentence(l.Removed.Explain())
	case l.Quarantined() && f.served > 0:
		return Quarantined, i18n.New("verdict.held_with_copy", "fault", l.Fault.Explain())
	case l.Quarantined():
		return Quarantined, i18n.New("verdict.held", "fault", l.Fault.Explain())
	case f.served > 0 && f.showing == store.LastGood:
		return Searchable, i18n.New("verdict.last_good")
	case f.served > 0 && l.Trouble == store.Vanished:
		return Searchable, i18n.New("verdict.grace", "cause", e.Problem)
	case f.served > 0 && l.Absent():
		return Searchable, i18n.New("verdict.absent_once", "cause", e.Problem)
	case f.served > 0 && f.served < l.Revision:
		return Searchable, i18n.New("verdict.changed")
	case f.served > 0:
		return Searchable, i18n.New("verdict.searchable")
	case page.Expired(f.expires, now):
		return Excluded, i18n.New("verdict.expired")
	case l.Released > 0:
		return Waiting, i18n.New("verdict.not_in_version")
	}
	return Waiting, i18n.New("verdict.stored")
}

// withoutPage is the verdict on a URL of which no page has ever been stored.
func (f urlFacts) withoutPage() (URLState, i18n.Message) {
	e := f.entry
	switch {
	case e.Forbidden:
		return Excluded, sentence(i18n.Join("list.aside", page.Disallowed.Explain(), i18n.Plain(e.Rule)))
	case f.source.URL == "":
		return Unknown, i18n.New("verdict.outside")
	case e.URL == "" && scope.Unreadable(f.url):
		return Excluded, i18n.New("verdict.unreadable")
	case e.URL == "" && scope.Looping(f.url):
		return Excluded, i18n.New("verdict.trap")
	case (e.URL == "" || e.Kind == visit.Page) && !f.source.Allows(f.url):
		return Excluded, i18n.New("verdict.patterns")
	case e.URL == "" && f.source.Kind == visit.Unknown && !f.source.Problem.IsZero():
		return Unknown, i18n.New("verdict.site_unreadable", "cause", f.source.Problem)
	case e.URL == "" && f.source.Kind == visit.Unknown:
		return Unknown, i18n.New("verdict.site_new")
	case e.URL == "" && f.source.OverBudget:
		return Unknown, i18n.New("verdict.over_budget")
	case e.URL == "":
		return Unknown, i18n.New("verdict.not_linked")
	case e.Problem.IsZero() && e.Parsed && e.Kind == visit.Feed:
		return Excluded, i18n.New("verdict.feed")
	case e.Problem.IsZero() && e.Parsed && e.Kind == visit.Sitemap:
		return Excluded, i18n.New("verdict.sitemap")
	case e.Problem.IsZero():
		return Waiting, i18n.New("verdict.known")
	case temporary(e):
		return Waiting, i18n.New("verdict.failed", "cause", e.Problem)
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

func sentence(clause i18n.Message) i18n.Message { return i18n.New("list.sentence", "clause", clause) }

func (st *Status) addDetails(found *Inspection, f urlFacts) {
	l, e := f.listing, f.entry
	found.Published, found.Found = st.local(cmp.Or(l.Published, e.Published)), st.local(cmp.Or(l.Found, e.Found))
	found.Indexed, found.Searchable, found.NextVisit = st.local(l.Indexed), st.local(l.Searchable), st.nextVisit(e, f.outage)
	found.Source, found.Route = nullable.IfZero(cmp.Or(f.source.URL, l.Source)), nullable.IfZero(cmp.Or(l.Route, e.Route))
	found.RobotsRule, found.Canonical = nullable.IfZero(e.Rule), nullable.IfZero(e.Canonical)
	found.FastPath = f.source.Trusted || e.Trusted || st.db.OwnerProven(frontier.Entry{URL: f.url, OwnerAsked: e.OwnerAsked})
	if !e.Visited.IsZero() {
		found.LastResponse = &LastResponse{*st.local(e.Visited), nullable.IfZero(e.Status), nullable.IfZero(i18n.Sentence{Message: e.Problem})}
	}
}

// addNotes adds what keeps the crawler from the URL, or from a feed that would announce it.
func (st *Status) addNotes(found *Inspection, f urlFacts, sight Sight) error {
	halted, err := st.auditor.Halted()
	if err != nil {
		return err
	}
	var notes []i18n.Message
	if f.source.IsFolder() {
		notes = f.fileNotes()
	} else if halted && f.source.URL != "" {
		notes = append(notes, i18n.New("verdict.halted"))
	}
	if outage := st.describeOutage(weburl.Origin(f.url), f.outage); !outage.IsZero() {
		notes = append(notes, sentence(outage))
	}
	return st.db.View(func(tx crawldb.Tx) error {
		slow, err := st.slowFeeds(tx, sight, f.url, f.entry.Feed)
		found.Notes = i18n.Sentences(append(notes, slow...))
		return err
	})
}
