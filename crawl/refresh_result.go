package crawl

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/visit"
	"freshet/internal/store"
	"freshet/internal/textfmt"
	"freshet/internal/weburl"
)

// maxExamples is how many URLs of each kind a refresh names.
const maxExamples = 10

// Refreshed is what a refresh has found, whoever made the visits.
type Refreshed struct {
	// Read counts the pages that the site has served, and Changed those of them that are new or different.
	Read    int `json:"read"`
	Changed int `json:"changed"`
	Removed int `json:"removed"`
	// Failed are the URLs that could not be read, and Kept those whose old copies stay because most of their site has
	// vanished or been replaced. Either makes the refresh incomplete.
	Failed URLProblems `json:"failed"`
	Kept   URLProblems `json:"kept"`
	// Held are the pages that are quarantined, or that still show although they lead elsewhere.
	Held URLProblems `json:"held"`
	// Problem is that of the source as a whole, if it has one.
	Problem string `json:"problem,omitempty"`
}

// URLProblems counts the URLs with one kind of problem, and lists the first few with their reasons.
type URLProblems struct {
	Count    int      `json:"count"`
	Examples []string `json:"examples,omitempty"`
}

func (s *URLProblems) add(url, reason string) {
	if s.Count++; len(s.Examples) < maxExamples {
		s.Examples = append(s.Examples, url+": "+reason)
	}
}

// Err says why the stored pages may differ from the site's, or is nil.
func (r Refreshed) Err() error {
	var causes []string
	if r.Failed.Count > 0 {
		causes = append(causes, textfmt.Count(r.Failed.Count, "URL")+" could not be read, and will be tried again")
	}
	if r.Kept.Count > 0 {
		causes = append(causes, fmt.Sprintf("so much of the site has vanished or been replaced that the old copies of %s stay for the grace period; "+
			"if that was meant, run `freshet quarantine --accept` on them and refresh again", textfmt.Count(r.Kept.Count, "page")))
	}
	if len(causes) == 0 {
		return nil
	}
	return fmt.Errorf("the refresh is incomplete: %s", strings.Join(causes, "; and "))
}

// verdict is how one URL has fared in a refresh.
type verdict int

const (
	settled verdict = iota
	unvisited
	failed
	leadsElsewhere
)

// judge reads the store and not the visits' results, since a run may have made some of the visits.
func (r *refresh) judge(tx crawldb.Tx, e frontier.Entry) (verdict, error) {
	if r.isDue(e) {
		return unvisited, nil
	}
	started := r.run.Started
	l, listed, err := tx.Listing(e.URL)
	stale := listed && l.Out() == "" && l.Seen.Before(started)
	source, _ := r.db.Sources.Get(r.source)
	switch {
	case err != nil || l.Ordered != "" || (r.Quick && e.Kind == visit.Page && !e.Start && e.Visited.Before(started) && e.Found.Before(started)):
		return settled, err
	case stale && e.Canonical != "" && (e.Problem.IsZero() || e.Status/100 < 4):
		return leadsElsewhere, nil
	case stale:
		return failed, nil
	case e.URL == source.Location && !source.Problem.IsZero() && (e.Parsed || !source.IsSite()): // a site with a sitemap needs no front page
		return failed, nil
	case e.Problem.IsZero() || e.Lasting:
		return settled, nil
	case e.Status == 0 || e.Status == http.StatusTooManyRequests || e.Status >= http.StatusInternalServerError:
		if optedOut, err := tx.OptedOut(e.URL); optedOut || err != nil {
			return settled, err
		}
		return failed, nil
	}
	return settled, nil
}

func (r *refresh) result() (result Refreshed, err error) {
	source, followed := r.db.Sources.Get(r.source)
	if !followed {
		return result, fmt.Errorf("%s was dropped during its refresh", r.source)
	}
	blocked := map[string]bool{}
	err = r.eachEntry(func(tx crawldb.Tx, e frontier.Entry) error {
		verdict, err := r.judge(tx, e)
		if err != nil {
			return err
		}
		l, listed, err := tx.Listing(e.URL)
		if err != nil {
			return err
		}
		if listed {
			r.count(&result, l)
		}
		origin := weburl.Origin(e.URL)
		switch hold, held, err := tx.Hold(l); {
		case err != nil:
			return err
		case verdict == unvisited && blocked[origin]: // the reason is the origin's, and has been given
			result.Failed.Count++
		case verdict == unvisited:
			blocked[origin] = true
			result.Failed.add(e.URL, r.whyUnvisited(tx, origin))
		case held && (!l.Quarantined() || l.Trouble == store.Vanished):
			result.Kept.add(e.URL, hold.Reason)
		case verdict == failed:
			result.Failed.add(e.URL, cmp.Or(e.Problem.String(), "it brought no page"))
		case held && !l.Seen.Before(r.run.Started):
			result.Held.add(e.URL, "it is quarantined: "+hold.Reason)
		case verdict == leadsElsewhere:
			result.Held.add(e.URL, "its last copy stays for now, although it leads to "+e.Canonical)
		}
		return nil
	})
	if err != nil {
		return result, err
	}
	result.Problem, err = crawldb.Read(r.db, func(tx crawldb.Tx) string { return r.status.sourceProblem(tx, source).String() })
	return result, err
}

func (r *refresh) count(result *Refreshed, l store.Listing) {
	started := r.run.Started
	switch {
	case l.Removed != "" && !l.RemovedAt.Before(started):
		result.Removed++
	case l.Out() != "" || l.Seen.Before(started):
	case l.Changed.Before(started):
		result.Read++
	default:
		result.Read++
		result.Changed++
	}
}

func (r *refresh) whyUnvisited(tx crawldb.Tx, origin string) string {
	outage, _ := tx.Outage(origin)
	switch text := r.status.describeOutage(origin, outage).String(); {
	case !outage.Cause.IsZero() && outage.Until.IsZero():
		return outage.Cause.String()
	case text != "":
		return text
	case r.opts.DiskLow():
		return "new pages wait while the disk is low"
	}
	return cmp.Or(outage.Cause.String(), "it is still waiting for its visit")
}
