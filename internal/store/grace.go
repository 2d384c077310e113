package store

import (
	"cmp"
	"time"

	"freshet/internal/page"
	"freshet/internal/quality"
	"freshet/internal/weburl"
)

const (
	// A page that shares less than this with its last copy has been replaced, not edited.
	replacedBelow = 0.2
	// Trouble on fewer pages than this is not a site-wide failure, whatever their share of the site.
	minSiteWideTrouble = 8
	// A large site is revisited over days, so there it is enough that nearly all of a day's visits find trouble.
	minDailyTrouble = 50
	// Fewer pages than this may well be deleted together on purpose.
	minSitePages = 3
)

// Site counts the pages of one source at one origin, removed ones aside.
type Site struct {
	// Name is the source's URL, or the origin where the pages lie elsewhere or were imported.
	Name        string
	Pages       int
	Quarantined int
	// Challenged is how many of the quarantined pages only ask whether their visitor is a robot.
	Challenged int
	// Kept is how many of the quarantined pages show their last good copy.
	Kept int
	// Troubled pages went wrong within the grace period, the first of them at Since.
	Troubled int
	Since    time.Time

	absent int
	// These two are counted only as far as it takes to settle SiteWideFailure.
	healthyToday int
	lastHealthy  time.Time
	// front is the trouble of the source's own page, since frontSince.
	front      Trouble
	frontSince time.Time
	// repeats counts the replaced pages that have the same content, lastHash, as the one before them.
	repeats  int
	lastHash uint64
}

// SiteWideFailure reports whether most of the site has vanished, broken or been replaced at once.
func (s Site) SiteWideFailure() bool {
	return s.mostlyTroubled() || (s.Troubled >= minDailyTrouble && s.Troubled > 9*s.healthyToday) || s.isDown()
}

func (s Site) mostlyTroubled() bool {
	return (s.Troubled >= minSiteWideTrouble && 2*s.Troubled > s.Pages) || (s.absent >= minSitePages && s.absent == s.Pages)
}

// isDown reports a site that has shown no good page since its front page vanished, or since it began to give the same page
// for every URL. That needs no majority, so it protects a small site, and a large one from its first revisits on.
func (s Site) isDown() bool {
	if s.front == "" || s.Pages < minSitePages || !s.lastHealthy.Before(s.frontSince) {
		return false
	}
	return s.front == Missing || s.front == Vanished || s.repeats+1 >= minSitePages
}

// SiteName returns the name of the Site that counts the page.
func (l Listing) SiteName() string {
	if origin := weburl.Origin(l.URL); l.Source == "" || weburl.Origin(l.Source) != origin {
		return origin + "/"
	}
	return l.Source
}

func (s *Site) countTrouble(l Listing) {
	s.Troubled++
	if l.Quarantined() && l.HasKept {
		s.Kept++
	}
	if l.Absent() {
		s.absent++
	}
	if s.Since.IsZero() || l.TroubleSince.Before(s.Since) {
		s.Since = l.TroubleSince
	}
	if l.URL == l.Source {
		s.front, s.frontSince = l.Trouble, l.TroubleSince
	}
	if l.Trouble == Replaced {
		if l.Hash == s.lastHash {
			s.repeats++
		}
		s.lastHash = l.Hash
	}
}

func (tx *Tx) inGrace(l Listing) bool {
	return l.Trouble != "" && tx.now.Before(l.TroubleSince.Add(tx.store.opts.Grace))
}

// Showing is which copy of a page belongs in the results.
type Showing int

// A page shows its Latest content unless it is removed, quarantined or in its grace period.
const (
	Nothing Showing = iota
	Latest
	LastGood
)

func (tx *Tx) showing(l Listing, site Site) Showing {
	switch {
	case l.Out() != "":
		return Nothing
	case l.HasKept && tx.inGrace(l) && (l.Quarantined() || site.SiteWideFailure()):
		return LastGood
	case l.Quarantined():
		return Nothing
	}
	return Latest
}

// Showing returns which copy of the page the next build would take.
func (tx *Tx) Showing(l Listing) (Showing, error) {
	if !l.HasKept {
		return tx.showing(l, Site{}), nil
	}
	site, err := tx.siteOf(l)
	return tx.showing(l, site), err
}

func (tx *Tx) copyOf(url string, showing Showing) ([]byte, bool, error) {
	switch showing {
	case Latest:
		return contents.Get(tx, url)
	case LastGood:
		return lastGood.Get(tx, url)
	default:
		return nil, false, nil
	}
}

// keepGoodCopy is called before next overwrites a page, and starts or ends the page's trouble.
// It reports whether next forbids showing something that the good copy allowed.
func (tx *Tx) keepGoodCopy(l *Listing, next Prepared) (restricts bool, err error) {
	showing := Latest
	if l.HasKept && (l.Quarantined() || tx.inGrace(*l)) {
		showing = LastGood
	} else if l.Quarantined() {
		return false, nil // it was never good
	}
	data, ok, err := tx.copyOf(l.URL, showing)
	if err := ignoreDamage(err); err != nil {
		return false, err
	}
	if !ok {
		return false, tx.endTrouble(l)
	}
	good, err := l.packed(data).Unpack()
	if err != nil {
		return false, err
	}
	content, err := next.Content()
	if err != nil {
		return false, err
	}
	switch {
	case next.Fault() != "" && next.Fault() != l.Accepted:
		l.Trouble = Faulty
	case content.ShowsLessThan(good.Content):
		return true, tx.endTrouble(l)
	case next.page.Route != page.ByImport && !l.Control && quality.Similarity(good.Text, content.Text) < replacedBelow:
		l.Trouble = Replaced
	default:
		return false, tx.endTrouble(l)
	}
	if showing == LastGood {
		return false, nil
	}
	l.HasKept, l.TroubleSince = true, tx.now
	return false, lastGood.Put(tx, l.URL, data)
}

func (tx *Tx) endTrouble(l *Listing) error {
	l.Trouble, l.TroubleSince, l.HasKept = "", time.Time{}, false
	return lastGood.Delete(tx, l.URL)
}

// served clears Missing or Vanished when the site serves the page again. Any trouble from before the absence comes back.
func (l *Listing) served() {
	switch {
	case !l.Absent():
	case !l.HasKept:
		l.Trouble, l.TroubleSince = "", time.Time{}
	case l.Quarantined():
		l.Trouble = Faulty
	default:
		l.Trouble = Replaced
	}
}

// NoteMissing notes the first visit that found no page. The page stays, but counts towards a SiteWideFailure.
func (tx *Tx) NoteMissing(url string) error {
	l, known, err := tx.Listing(url)
	if err != nil || !known || l.Removed != "" || l.Trouble == Vanished {
		return err
	}
	if err := tx.noteAbsence(&l, Missing); err != nil {
		return err
	}
	return tx.save(l)
}

// noteAbsence notes a visit that found no page. Text that replaced the page more than a grace period ago counts as its good copy, so
// the absence gets a full grace period.
func (tx *Tx) noteAbsence(l *Listing, trouble Trouble) (err error) {
	if l.Trouble == Replaced && !tx.inGrace(*l) {
		err = tx.endTrouble(l)
	}
	l.Trouble, l.TroubleSince = trouble, cmp.Or(l.TroubleSince, tx.now)
	return err
}
