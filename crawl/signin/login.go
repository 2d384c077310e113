package signin

import (
	"cmp"
	"context"
	"net/http"

	"freshet/crawl/fetch"
	"freshet/crawl/source/credentials"
	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

// maxUnanswered is how many logins in a row may end without a verdict, once the site has taken the credentials. Before that it is one.
const maxUnanswered = 3

// logIn begins a new session: it fetches the login form, fills it in and sends it.
func (t turn) logIn(ctx context.Context) error {
	if s := t.state(); s.Tries >= maxUnanswered || (s.Tries > 0 && !s.Accepted) {
		return t.stop(i18n.New("signin.unanswered"))
	}
	t.Identity.Cookies, t.WitnessGreets = nil, false
	form, page, err := t.fetchForm(ctx)
	if err != nil {
		return err
	}
	values, problem := form.fill(t.credentials)
	switch {
	case !problem.IsZero():
		return t.fail(problem)
	case weburl.Origin(form.action) != t.Identity.Origin:
		return t.fail(i18n.New("signin.elsewhere", "origin", weburl.Origin(form.action)))
	}
	t.LoginBoxes, t.LoginAction = form.boxes(), form.action

	r := t.request(form.action)
	defer r.Lease.Release()
	r.Identity = &t.Identity
	tries := t.state().Tries + 1
	r.Post = &fetch.Post{Values: values, Referer: page, Sending: func() error {
		return t.update(func(s *State) { s.Tries, s.LoginPage = tries, page })
	}}
	response, err := t.fetcher.Get(ctx, r)
	if concernsURL(err) {
		return t.fail(i18n.About(form.action, i18n.FromError(err)))
	} else if err != nil {
		return err
	}
	return t.judgeLogin(ctx, response)
}

// LoginPage returns the address of the login page that the credentials name, or "" if they name none.
func LoginPage(source string, c credentials.Credentials) (string, error) {
	if c.Form == nil || c.Form.URL == "" {
		return "", nil
	}
	address, err := resolve(source, c.Form.URL)
	if err == nil && weburl.Origin(address) != weburl.Origin(source) {
		err = i18n.NewError("signin.elsewhere", "origin", weburl.Origin(address))
	}
	return address, err
}

// fetchForm returns the login form, and the address of its page.
func (t turn) fetchForm(ctx context.Context) (_ form, page string, err error) {
	address, err := LoginPage(t.Source, t.credentials)
	if err != nil {
		return form{}, "", t.fail(i18n.FromError(err))
	}
	r := t.request(cmp.Or(address, t.witness()))
	defer r.Lease.Release()
	r.Identity = &t.Identity
	response, err := t.fetcher.Follow(ctx, r, func(hop fetch.Response) bool { return t.mayFollow(hop.Location()) })
	switch {
	case concernsURL(err):
		return form{}, "", t.fail(i18n.About(r.URL, i18n.FromError(err)))
	case err != nil:
		return form{}, "", err
	case response.Location() != "":
		return form{}, "", t.fail(i18n.New("signin.elsewhere", "origin", weburl.Origin(response.Location())))
	}
	found, ok := readPage(response).loginForm(t.credentials)
	switch {
	case ok:
		return found, response.URL, nil
	case !serves(response.Status):
		return form{}, "", t.fail(i18n.About(response.URL, answer(response.Status)))
	}
	return form{}, "", t.fail(i18n.New("signin.no_form", "url", response.URL))
}

// judgeLogin reads the answer to the form. What is not plainly a refusal is judged by the next page.
func (t turn) judgeLogin(ctx context.Context, response fetch.Response) error {
	switch status := response.Status; {
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable: // nobody has looked at the password
		if err := t.update(func(s *State) { s.Tries-- }); err != nil {
			return err
		}
		fallthrough
	case status >= http.StatusInternalServerError:
		return t.fail(i18n.About(response.URL, answer(status)))
	case status >= http.StatusBadRequest || t.isLoginPage(response):
		return t.refuse(response.URL, door{status, t.isLoginPage(response)})
	}
	t.LoggedIn, t.LoggedInIn, t.Served, t.Greeted = true, t.Since, false, false
	if target := response.Location(); t.mayFollow(target) { // some sites hand out the session only there
		r := t.request(target)
		defer r.Lease.Release()
		r.Identity = &t.Identity
		var err error
		if response, err = t.fetcher.Follow(ctx, r, func(hop fetch.Response) bool { return t.mayFollow(hop.Location()) }); concernsURL(err) {
			return nil
		} else if err != nil {
			return err
		}
		if t.isLoginPage(response) {
			return t.refuse(response.URL, door{response.Status, true})
		}
	}
	t.Greeted = readPage(response).offersSignOut
	return nil
}
