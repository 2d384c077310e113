package owners

import (
	"context"
	"regexp"
	"strings"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

// checkWait is how long a visitor waits for their proof to be checked. The check goes on without them.
const checkWait = 20 * time.Second

// Action is what an owner asks for.
type Action string

// Without an action, the site's settings are only shown. The actions on one page take the form's Page.
const (
	begin       Action = "begin" // show how to publish the token of the Form's key, or of a new one
	recrawlPage Action = "recrawl-page"
	recrawlSite Action = "recrawl-site"
	slowDown    Action = "slow-down"
	showFetches Action = "requests"
	optOutPage  Action = "opt-out-page"
	optOutSite  Action = "opt-out-site"
	optInPage   Action = "opt-in-page"
	optInSite   Action = "opt-in-site"
)

// Form is what a visitor has sent to /owners.
type Form struct {
	Site, Key     string
	Action        Action
	Page, Seconds string
	Confirmed     bool
}

// Result is what a visitor is shown in return.
type Result struct {
	// Origin and Key are empty if the visitor has to begin again.
	Origin, Key  string
	Instructions Instructions
	// Method says how the visitor is proved to be an owner, and Seen when that was last checked. If they are not, Problems say why,
	// and the later fields are empty.
	Method   Method
	Seen     time.Time
	Problems []i18n.Message

	Delay time.Duration
	// SiteOut and PagesOut are the owners' own opt-outs.
	SiteOut  bool
	PagesOut []string
	// Fetches are our latest requests to the site, if they were asked for.
	Fetches []Fetch
	// Done says what has been done. NoEffect is set if it changed no search result, which may mean a mistyped address.
	Done     i18n.Message
	NoEffect bool
	// Confirm is an action that is done only when it is asked for again, with Confirmed.
	Confirm Action
}

// Refusal is an error whose words are meant for the visitor.
type Refusal struct {
	Reason i18n.Message
	// TooOften is set if the same request will be granted later.
	TooOften bool
}

func (r *Refusal) Error() string { return r.Reason.String() }

func refuse(code string, args ...any) error { return &Refusal{Reason: i18n.New(code, args...)} }

// keyForm matches what NewKey returns.
var keyForm = regexp.MustCompile(`^[A-Z2-7]{26,64}$`)

// Handle does what a visitor asks, if their key's token is on the site. With a *Refusal the result is still fit to show.
func (r *Registry) Handle(ctx context.Context, form Form) (Result, error) {
	origin, err := r.knownOrigin(ctx, form.Site)
	if err != nil {
		return Result{}, err
	}
	key := strings.ToUpper(strings.TrimSpace(form.Key))
	if form.Action == begin && key == "" {
		key = NewKey()
	}
	if !keyForm.MatchString(key) {
		return Result{}, refuse("owner.bad_key")
	}
	token := tokenOf(origin, key)
	result := Result{Origin: origin, Key: key, Instructions: instructionsFor(origin, token)}
	if form.Action == begin {
		return result, nil
	}
	if err := r.authenticate(ctx, &result, token); err != nil || result.Method == "" {
		return result, err
	}
	refusal := r.perform(ctx, &result, form)
	if err := r.fillSettings(&result); err != nil {
		return result, err
	}
	return result, refusal
}

// knownOrigin returns the origin that a visitor means. It is always one that we crawl or list, so no visitor can aim us elsewhere.
func (r *Registry) knownOrigin(ctx context.Context, typed string) (string, error) {
	url, err := weburl.Complete(typed)
	if err != nil {
		return "", refuse("owner.bad_site")
	}
	spellings := []string{weburl.Origin(url)}
	if !strings.Contains(typed, "://") {
		spellings = append(spellings, "http://"+weburl.Host(url), "https://www."+weburl.Host(url))
	}
	for _, origin := range spellings {
		if known, err := r.opts.Crawler.Origins.Knows(origin); known && r.opts.Crawler.Sources.Sight(ctx).SeesOrigin(origin) || err != nil {
			return origin, err
		}
	}
	return "", refuse("owner.unknown_site", "origin", spellings[0])
}

// authenticate fills in the result's proof. It checks the site again unless the last check is recent.
func (r *Registry) authenticate(ctx context.Context, result *Result, token string) error {
	s, err := sites.Load(r.opts.Store, result.Origin)
	if i := s.find(token); err == nil && (i < 0 || time.Since(s.Proofs[i].Seen) >= trustedFor) {
		result.Problems = []i18n.Message{i18n.New("owner.check_waits")}
		if check := r.startCheck(result.Origin, token); check != nil {
			select {
			case <-check.done:
				result.Problems = check.problems
				if err = r.record(result.Origin, check.evidence, proof{Token: token}); err == nil {
					s, err = sites.Load(r.opts.Store, result.Origin)
				}
			case <-time.After(checkWait):
			case <-ctx.Done():
			}
		}
	}
	if i := s.find(token); err == nil && i >= 0 && s.Proofs[i].valid() {
		result.Method, result.Seen, result.Problems = s.Proofs[i].Method, s.Proofs[i].Seen, nil
	}
	return err
}
