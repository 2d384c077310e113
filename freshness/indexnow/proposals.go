package indexnow

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"freshet/crawl/source"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

const (
	maxProposals = 1000
	// A site's keys cannot be checked before the approval, so a few are kept, each with the first of its URLs.
	maxProposedKeys = 5
	maxProposedURLs = 100
)

// proposals holds the submissions that wait for the operator, by the folder of their key file.
var proposals = store.NewTable[[]submission]("indexnow.proposals")

var proposalCount = store.NewTable[int]("indexnow.counts")

// Proposal is a site that has asked to be crawled. Its key has not been checked.
type Proposal struct {
	Site string    `json:"site"`
	URLs []string  `json:"urls"`
	At   time.Time `json:"at"`
}

func (e *Endpoint) propose(s submission) (*reply, error) {
	site, full := weburl.Folder(s.File), replyf(http.StatusTooManyRequests, "too many submissions are waiting for the operator")
	if page.BuiltIn(site) {
		return replyf(http.StatusUnprocessableEntity, "that address is this search engine's own"), nil
	}
	if !e.proposing.Take("") {
		return full, nil
	}
	answer := replyf(http.StatusAccepted, "the site is not crawled yet, and waits for the operator's approval")
	return answer, e.store.Update(func(tx *store.Tx) error {
		all, known, err := proposals.Get(tx, site)
		if err != nil {
			return err
		}
		count, _, err := proposalCount.Get(tx, "proposals")
		if err != nil {
			return err
		}
		i := slices.IndexFunc(all, func(other submission) bool { return other.keyFile == s.keyFile })
		switch {
		case (!known && count >= maxProposals) || (i < 0 && len(all) >= maxProposedKeys):
			*answer = *full
			return nil
		case i < 0:
			i, all = len(all), append(all, submission{keyFile: s.keyFile, At: s.At})
		}
		for _, url := range s.URLs {
			if len(all[i].URLs) < maxProposedURLs && !slices.Contains(all[i].URLs, url) {
				all[i].URLs = append(all[i].URLs, url)
			}
		}
		if err := proposals.Put(tx, site, all); err != nil || known {
			return err
		}
		return proposalCount.Put(tx, "proposals", count+1)
	})
}

// Proposals lists the sites that wait for approval.
func (e *Endpoint) Proposals() ([]Proposal, error) {
	list := []Proposal{}
	err := e.store.View(func(tx *store.Tx) error {
		return proposals.Scan(tx, "", func(site string, all []submission) bool {
			p := Proposal{Site: site, At: all[0].At}
			for _, s := range all {
				p.URLs = append(p.URLs, s.URLs...)
			}
			list = append(list, p)
			return true
		})
	})
	return list, err
}

// Approve checks the key of a proposed site and, if it is valid, adds the site as a source.
func (e *Endpoint) Approve(ctx context.Context, site string) error {
	all, err := proposals.Load(e.store, site)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		return errNoProposal(site)
	}
	var reasons []string
	for _, s := range all {
		if verdict, why := e.verifyKey(ctx, s.keyFile, true); verdict != valid {
			reasons = append(reasons, s.File+": "+why)
			continue
		}
		// A site that is crawled already keeps its source as it is.
		known, err := e.crawler.Priority.Wants([]string{site})
		if err == nil && len(known) == 0 {
			_, err = e.crawler.Sources.Add(ctx, []source.Config{{URL: site}})
		}
		if err != nil {
			return err
		}
		s.At = time.Now()
		if _, err := e.crawler.Priority.Add([]string{site}, false); err != nil {
			return err
		}
		if err := e.addPending(s); err != nil {
			return err
		}
		_, err = e.Reject(site, false)
		return err
	}
	return fmt.Errorf("%s is not added, because no valid key was found (%s); reject it, or add it anyway with `freshet add`", site, strings.Join(reasons, "; "))
}

// Reject forgets the proposal of a site, or of all that begin with it, and returns how many there were.
func (e *Endpoint) Reject(site string, prefix bool) (rejected int, err error) {
	err = e.store.Update(func(tx *store.Tx) error {
		var sites []string
		err := proposals.Scan(tx, site, func(other string, _ []submission) bool {
			if prefix || other == site {
				sites = append(sites, other)
			}
			return prefix
		})
		if err != nil {
			return err
		}
		for _, site := range sites {
			if err := proposals.Delete(tx, site); err != nil {
				return err
			}
		}
		count, _, err := proposalCount.Get(tx, "proposals")
		if err != nil {
			return err
		}
		rejected = len(sites)
		return proposalCount.Put(tx, "proposals", count-rejected)
	})
	if err == nil && rejected == 0 && !prefix {
		err = errNoProposal(site)
	}
	return rejected, err
}

func errNoProposal(site string) error {
	return fmt.Errorf("%s has not asked to be crawled; `freshet submissions` lists the sites that have", site)
}
