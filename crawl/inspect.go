package crawl

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/scope"
	"freshet/internal/nullable"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// Standing is where a URL stands on the page path.
type Standing string

// A removed page has left the results; an excluded one is not wanted in them under this URL.
const (
	Searchable  Standing = "searchable"
	Waiting     Standing = "waiting"
	Quarantined Standing = "quarantined"
	Excluded    Standing = "excluded"
	Removed     Standing = "removed"
	Unknown     Standing = "unknown"
)

// Inspection says why a URL is found or is not. All of it may be shown to anyone; what is not known is nil.
type Inspection struct {
	URL    string   `json:"url" doc:"The address in the form in which Freshet keeps it."`
	State  Standing `json:"state" doc:"searchable, waiting, quarantined, excluded, removed or unknown."`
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

// dossier is all that is known of a URL. An entry or listing that does not exist has no URL.
type dossier struct {
	url     string
	entry   frontier.Entry
	listing store.Listing
	order   store.Order
	trouble trouble
	showing store.Showing
	expires time.Time
	// source is that of the entry, or else the site whose scope holds the URL.
	source source
	// served is the revision that the live version shows, or 0.
	served uint64
}

// Inspect explains a URL in normal form from what is stored, and makes no request.
// Served is the revision of its page that the live version shows, or 0 if it shows none.
func (c *Crawler) Inspect(url string, served uint64) (Inspection, error) {
	d := dossier{url: url, served: served}
	if err := c.store.View(d.read); err != nil {
		return Inspection{}, err
	}
	found := Inspection{URL: url, Notes: []string{}}
	if d.order.Reason != "" { // even what we once knew of the page is none of the public's business
		found.State, found.Reason = Removed, "It was "+d.order.Reason.Explain()+", and stays out until it is reinstated."
		return found, nil
	}
	if d.source = c.sourceOf(url); d.source.URL != "" && d.entry.Visited.IsZero() && !d.entry.Forbidden {
		if err := c.applyRules(&d); err != nil {
			return Inspection{}, err
		}
	}
	found.State, found.Reason = d.verdict(c.wall())
	c.detail(&found, d)
	return found, c.annotate(&found, d)
}

func (d *dossier) read(tx *store.Tx) error {
	var errs [6]error
	d.entry, _, errs[0] = frontier.Get(tx, d.url)
	d.listing, _, errs[1] = tx.Listing(d.url)
	d.order, _, errs[2] = tx.OrderFor(d.url)
	d.trouble, _, errs[3] = troubles.Get(tx, weburl.Origin(d.url))
	d.showing, errs[4] = tx.Showing(d.listing)
	if d.served == 0 {
		var p page.Page
		p, _, errs[5] = tx.Page(d.url)
		d.expires = p.UnavailableAfter
	}
	return cmp.Or(errs[:]...)
}

// applyRules holds a URL that has not been visited against its site's robots.txt, as last read.
func (c *Crawler) applyRules(d *dossier) error {
	fetcher, err := c.door()
	if err != nil {
		return err
	}
	if rules, known := fetcher.Rules(weburl.Origin(d.url)); known {
		allowed, rule := rules.Allowed(d.url)
		d.entry.Forbidden, d.entry.Rule = !allowed, rule
	}
	return nil
}

func (d dossier) verdict(now time.Time) (Standing, string) {
	l, e := d.listing, d.entry
	switch {
	case l.URL == "":
		return d.withoutPage()
	case l.Removed == page.Moved:
		return Excluded, sentence(cmp.Or(e.Problem, l.Removed.Explain()))
	case l.Removed == page.Disallowed && e.Forbidden:
		return Removed, sentence(l.Removed.Explain() + " (" + e.Rule + ")")
	case l.Removed != "":
		return Removed, sentence(l.Removed.Explain())
	case l.Quarantined() && d.served > 0:
		return Quarantined, "It is held back because " + l.Fault.Explain() + ". An earlier copy is still in the results."
	case l.Quarantined():
		return Quarantined, "It is held back because " + l.Fault.Explain() + "."
	case d.served > 0 && d.showing == store.LastGood:
		return Searchable, "It is in the results as it was before most of its site changed at once, in case that was an accident."
	case d.served > 0 && l.Trouble == store.Vanished:
		return Searchable, "It is in the results for a grace period, since its whole site seems to be in trouble: " + e.Problem + "."
	case d.served > 0 && l.Absent():
		return Searchable, "It is in the results, but at the last visit " + e.Problem + ". It leaves them if that is so again."
	case d.served > 0 && d.served < l.Revision:
		return Searchable, "It is in the results. It has changed since, and the new text waits for the next build."
	case d.served > 0:
		return Searchable, "It is in the results."
	case page.Expired(d.expires, now):
		return Excluded, "The page asks not to be shown any longer (unavailable_after)."
	case l.Released > 0:
		return Waiting, "It has been searchable, but the version now in service does not hold it. It waits for the next build."
	}
	return Waiting, "It is stored, and waits for the next build to pass its gates."
}

// withoutPage is the verdict on a URL of which no page has ever been stored.
func (d dossier) withoutPage() (Standing, string) {
	e := d.entry
	switch {
	case e.Forbidden:
		return Excluded, sentence(page.Disallowed.Explain() + " (" + e.Rule + ")")
	case d.source.URL == "":
		return Unknown, "It lies outside every site that this search engine follows, and no feed that it follows has announced it."
	case e.URL == "" && scope.Unreadable(d.url):
		return Excluded, "By its ending it is a picture, an archive or the like, which is never asked for."
	case e.URL == "" && scope.Looping(d.url):
		return Excluded, "Its address is so long or repetitive that it is taken for a trap."
	case e.URL == "" && d.source.Kind == frontier.Unknown && d.source.Problem != "":
		return Unknown, "Its site has been added, but could not be read: " + d.source.Problem + "."
	case e.URL == "" && d.source.Kind == frontier.Unknown:
		return Unknown, "Its site has been added, and waits for the crawler's first visit."
	case e.Kind != frontier.Feed && e.Kind != frontier.Sitemap && !d.source.filter.Allows(d.url):
		return Excluded, "The operator's patterns for its site leave it out."
	case e.URL == "" && d.source.Full:
		return Unknown, "Its site is followed, but has as many pages here as the operator allows."
	case e.URL == "":
		return Unknown, "Its site is followed, but no link, sitemap or feed has led to this address yet. Links marked nofollow are not followed."
	case e.Problem == "" && e.Read && e.Kind != frontier.Page:
		return Excluded, fmt.Sprintf("It is a %s. The pages that it lists are indexed, but it is not.", e.Kind)
	case e.Problem == "":
		return Waiting, "It is known, and waits for the crawler's visit."
	case passing(e):
		return Waiting, "It could not be fetched: " + e.Problem + ". It will be tried again."
	}
	return Excluded, sentence(e.Problem)
}

// passing reports whether the last visit failed in a way that says nothing of the page.
func passing(e frontier.Entry) bool {
	if e.Status == 0 {
		// The guard's refusal is there to stay, and so is an endless chain of redirects.
		return !strings.Contains(e.Problem, "private address") && !strings.Contains(e.Problem, "redirects")
	}
	return e.Status >= 500 || e.Status == http.StatusTooManyRequests || e.Status == http.StatusRequestTimeout
}

func sentence(clause string) string {
	if !strings.HasPrefix(clause, "robots.txt") && !strings.HasPrefix(clause, "http") {
		clause = strings.ToUpper(clause[:1]) + clause[1:]
	}
	return clause + "."
}

func (c *Crawler) detail(found *Inspection, d dossier) {
	l, e := d.listing, d.entry
	local := func(t time.Time) *time.Time {
		if t.IsZero() {
			return nil
		}
		return new(t.In(c.opts.Config.Timezone.Location))
	}
	found.Published, found.Found = local(cmp.Or(l.Published, e.Published)), local(cmp.Or(l.Found, e.Found))
	found.Indexed, found.Searchable = local(l.Indexed), local(l.Searchable)
	found.Source, found.Route = nullable.IfZero(cmp.Or(d.source.URL, l.Source)), nullable.IfZero(cmp.Or(l.Route, e.Route))
	found.RobotsRule, found.Canonical = nullable.IfZero(e.Rule), nullable.IfZero(e.Canonical)
	found.FastPath = d.source.Trusted || e.Trusted || c.fast(frontier.Entry{URL: d.url, Proven: e.Proven})
	if !e.Visited.IsZero() {
		found.LastResponse = &LastResponse{*local(e.Visited), nullable.IfZero(e.Status), nullable.IfZero(e.Problem)}
	}
	if !e.Due.IsZero() {
		found.NextVisit = local(timeutil.Later(timeutil.Later(e.Due, d.trouble.Until), c.wall()))
	}
}

// annotate adds what keeps the crawler from the URL, or from a feed that would announce it.
func (c *Crawler) annotate(found *Inspection, d dossier) error {
	halt, err := c.halt()
	if halt != "" && d.source.URL != "" {
		found.Notes = append(found.Notes, "Crawling is halted until the operator resumes it.")
	}
	if text := c.explain(weburl.Origin(d.url), d.trouble); text != "" {
		found.Notes = append(found.Notes, sentence(text))
	}
	return cmp.Or(err, c.store.View(func(tx *store.Tx) error {
		slow, err := c.slowFeeds(tx, d.url, d.entry.Feed)
		found.Notes = append(found.Notes, slow...)
		return err
	}))
}
