package page

// Reason says why a page left the results.
type Reason string

// A page that the crawler has removed for one of these returns once the site serves and allows it again.
const (
	Gone       Reason = "gone"       // 410
	NotFound   Reason = "not_found"  // 404, confirmed by a second visit
	Denied     Reason = "denied"     // 401, 402, 403, 451 or a redirect to a login elsewhere, confirmed likewise
	Unreadable Reason = "unreadable" // it has become a picture, or too large, or damaged; confirmed likewise
	Relocated  Reason = "relocated"  // its source redirects to another domain, which the operator has not agreed to
	NoIndex    Reason = "noindex"    // meta robots or X-Robots-Tag
	Disallowed Reason = "disallowed" // robots.txt
	Moved      Reason = "moved"      // a redirect or a canonical link names another URL
)

// A removal for one of these is ordered by a person, and holds until the page is reinstated.
const (
	Legal Reason = "legal"
	Owner Reason = "owner"
)

// Dropped means that the operator no longer wants the page's source, or this part of it.
const Dropped Reason = "dropped"

// MayBeSiteFailure reports whether a passing failure of the site could be the cause, so that a grace period may apply.
func (r Reason) MayBeSiteFailure() bool {
	return r == NotFound || r == Denied || r == Unreadable || r == Relocated
}

// Explain gives the reason in plain words.
func (r Reason) Explain() string {
	switch r {
	case Gone:
		return "the site says that the page is gone (410)"
	case NotFound:
		return "the site no longer has the page (404, twice)"
	case Denied:
		return "the site no longer lets the crawler see the page"
	case Unreadable:
		return "the address no longer serves a document that can be read"
	case Relocated:
		return "the site now redirects to another domain"
	case NoIndex:
		return "the page asks not to be indexed (noindex)"
	case Disallowed:
		return "the site's robots.txt forbids the page"
	case Moved:
		return "the page is listed under another address"
	case Legal:
		return "removed on legal grounds"
	case Owner:
		return "removed at its owner's request"
	case Dropped:
		return "the operator no longer follows this page"
	}
	return string(r)
}
