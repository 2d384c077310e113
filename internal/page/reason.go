package page

import "freshet/internal/i18n"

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
func (r Reason) Explain() i18n.Message {
	switch r {
	case Gone:
		return i18n.New("removed.gone")
	case NotFound:
		return i18n.New("removed.not_found")
	case Denied:
		return i18n.New("removed.denied")
	case Unreadable:
		return i18n.New("removed.unreadable")
	case Relocated:
		return i18n.New("removed.relocated")
	case NoIndex:
		return i18n.New("removed.noindex")
	case Disallowed:
		return i18n.New("removed.disallowed")
	case Moved:
		return i18n.New("removed.moved")
	case Legal:
		return i18n.New("removed.legal")
	case Owner:
		return i18n.New("removed.owner")
	case Dropped:
		return i18n.New("removed.dropped")
	}
	return i18n.Plain(string(r))
}
