package owners

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"freshet/internal/weburl"
)

// patience is how long a visitor waits for a search. That goes on without them.
const patience = 20 * time.Second

// Action is what an owner asks for.
type Action string

// Without an action the desk is only shown. The ones for a page take the Wish's Page.
const (
	Begin        Action = "begin" // show how to publish the token of the Wish's key, or of a new one
	RecrawlPage  Action = "recrawl-page"
	RecrawlSite  Action = "recrawl-site"
	SlowDown     Action = "slow-down"
	ShowRequests Action = "requests"
	OptOutPage   Action = "opt-out-page"
	OptOutSite   Action = "opt-out-site"
	OptInPage    Action = "opt-in-page"
	OptInSite    Action = "opt-in-site"
)

// Wish is what a visitor has typed.
type Wish struct {
	Site, Key     string
	Action        Action
	Page, Seconds string
	Confirmed     bool
}

// Desk is what a visitor is shown in return.
type Desk struct {
	// Origin and Key are empty if the visitor has to begin again.
	Origin, Key string
	Ways        Ways
	// Method says how the visitor is proved to be an owner, and Seen when that was last checked.
	// If they are not, Findings say why, and nothing below them is set.
	Method   Method
	Seen     time.Time
	Findings []string

	Delay time.Duration
	// SiteOut and PagesOut are the owners' own opt-outs.
	SiteOut  bool
	PagesOut []string
	// Requests are set by ShowRequests.
	Requests []Request
	// Done says what has been done. Doubtful says that it changed no result, which may mean a mistyped address.
	Done     string
	Doubtful bool
	// Confirm is an action that is done only when it is asked for again, with Confirmed.
	Confirm Action
}

// Refusal is an error whose words are meant for the visitor.
type Refusal struct {
	Reason string
	// TooOften says that the same wish will be granted later.
	TooOften bool
}

func (r *Refusal) Error() string { return r.Reason }

func refusef(format string, args ...any) error { return &Refusal{Reason: fmt.Sprintf(format, args...)} }

// keyForm is that of rand.Text.
var keyForm = regexp.MustCompile(`^[A-Z2-7]{26,64}$`)

// Serve does what a visitor wishes, if their key's token is on the site. With a *Refusal the desk is still fit to show.
func (r *Registry) Serve(ctx context.Context, wish Wish) (Desk, error) {
	origin, err := r.meant(wish.Site)
	if err != nil {
		return Desk{}, err
	}
	key := strings.ToUpper(strings.TrimSpace(wish.Key))
	if wish.Action == Begin && key == "" {
		key = NewKey()
	}
	if !keyForm.MatchString(key) {
		return Desk{}, refusef("That is not an owner's key. A key is the 26 letters and digits that you were asked to keep, not the token on your site. If it is lost, make a new one.")
	}
	token := tokenOf(origin, key)
	desk := Desk{Origin: origin, Key: key, Ways: waysFor(origin, token)}
	if wish.Action == Begin {
		return desk, nil
	}
	if err := r.admit(ctx, &desk, token); err != nil || desk.Method == "" {
		return desk, err
	}
	refusal := r.grant(ctx, &desk, wish)
	if err := r.describe(&desk); err != nil {
		return desk, err
	}
	return desk, refusal
}

// meant returns the origin that a visitor means. It is always one that we have to do with already.
func (r *Registry) meant(typed string) (string, error) {
	url, err := weburl.Complete(typed)
	if err != nil {
		return "", refusef("That is not the address of a site. Write one such as https://example.org.")
	}
	spellings := []string{weburl.Origin(url)}
	if !strings.Contains(typed, "://") {
		spellings = append(spellings, "http://"+weburl.Host(url), "https://www."+weburl.Host(url))
	}
	for _, origin := range spellings {
		if known, err := r.opts.Crawler.Origins.Knows(origin); known || err != nil {
			return origin, err
		}
	}
	return "", refusef("This search engine neither crawls nor lists %s. Check the address, with its http or https and its www. To keep the crawler away in future, use robots.txt.", spellings[0])
}

// admit fills in the desk's proof, after a new search unless the last is recent.
func (r *Registry) admit(ctx context.Context, desk *Desk, token string) error {
	s, err := sites.Load(r.opts.Store, desk.Origin)
	if i := s.find(token); err == nil && (i < 0 || time.Since(s.Proofs[i].Seen) >= trustedFor) {
		desk.Findings = []string{"The check is waiting for its turn, since we keep our pauses for this too. Try again in a minute."}
		if search := r.searchFor(desk.Origin, token); search != nil {
			select {
			case <-search.done:
				desk.Findings = search.findings
				if err = r.record(desk.Origin, search.evidence, proof{Token: token}); err == nil {
					s, err = sites.Load(r.opts.Store, desk.Origin)
				}
			case <-time.After(patience):
			case <-ctx.Done():
			}
		}
	}
	if i := s.find(token); err == nil && i >= 0 && s.Proofs[i].holds() {
		desk.Method, desk.Seen, desk.Findings = s.Proofs[i].Method, s.Proofs[i].Seen, nil
	}
	return err
}
