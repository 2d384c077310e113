package signin

import (
	"context"
	"net/http"
	"strings"

	"freshet/crawl/fetch"
	"freshet/crawl/internal/scope"
	"freshet/internal/weburl"
)

// door is what an answer says about being let in.
type door struct {
	// status is that of the answer, or of the one that it redirects to.
	status int
	// login says that it is a login page, or leads to one.
	login bool
}

func (d door) open() bool { return !d.login && !denies(d.status) }

// forbidden reports a refusal that does not ask who we are.
func (d door) forbidden() bool { return d.status == http.StatusForbidden && !d.login }

func denies(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}
func serves(status int) bool { return status/100 == 2 || status == http.StatusNotModified }

func namesLogin(url string) bool {
	_, query, _ := strings.Cut(url, "?")
	return scope.NamesLogin(url) || strings.HasSuffix(strings.ToLower(query), "=login") || strings.Contains(strings.ToLower(query), "=login&")
}

// lostGreeting notices the end of a session on a site that then just shows less: its witness no longer offers to sign out.
func (t turn) lostGreeting(response fetch.Response) bool {
	if !t.usesForm() || response.URL != t.witness() || (response.Status != http.StatusOK && response.Status != http.StatusNotFound) {
		return false
	}
	before := t.WitnessGreets
	t.WitnessGreets = readPage(response).offersSignOut
	return before && !t.WitnessGreets
}

// doorOf judges a response. It follows a temporary redirect, since a login page may have any address.
func (t turn) doorOf(ctx context.Context, response fetch.Response, as *fetch.Identity) (door, error) {
	target := response.Location()
	switch {
	case target == "":
		return door{response.Status, t.isLoginPage(response)}, nil
	case response.Permanent() && (target != t.state().LoginPage || target == t.Start):
		return door{status: response.Status}, nil
	case namesLogin(target) && !namesLogin(response.URL):
		return door{response.Status, true}, nil
	case !t.mayFollow(target):
		return door{status: response.Status}, nil
	}
	behind, err := t.knock(ctx, target, as)
	if concernsURL(err) {
		return door{status: response.Status}, nil
	}
	return behind, err
}

// knock asks for a URL only to see whether it is let in. With a nil identity it asks as a stranger.
func (t turn) knock(ctx context.Context, url string, as *fetch.Identity) (door, error) {
	r := t.request(url)
	defer r.Lease.Release()
	r.Identity = as
	toLogin := false
	response, err := t.fetcher.Follow(ctx, r, func(hop fetch.Response) bool {
		toLogin = namesLogin(hop.Location()) && !namesLogin(url)
		return !toLogin && t.mayFollow(hop.Location())
	})
	if err != nil {
		return door{}, err
	}
	return door{response.Status, toLogin || t.isLoginPage(response)}, nil
}

func (t turn) mayFollow(url string) bool {
	return weburl.Origin(url) == weburl.Origin(t.Source) && !namesSignOut(url)
}

// isLoginPage tells a login page from a page that merely has a password box, such as a profile or a manual's example.
func (t turn) isLoginPage(response fetch.Response) bool {
	const shortText = 1500 // bytes, menus included
	if !mayAskLogin(response) {
		return false
	}
	p := readPage(response)
	switch form, found := p.loginForm(t.credentials); {
	case p.offersSignOut:
		return false
	case p.refresh != "" && namesLogin(p.refresh) && !namesLogin(response.URL):
		return p.textBytes < shortText
	case !found:
		return false
	case form.boxes() == t.LoginBoxes && form.postsTo(response.URL, t.LoginAction):
		return true
	}
	return p.textBytes < shortText || denies(response.Status)
}
