// Package signin keeps the credentials of sources, and makes their requests signed in.
//
// An account's requests leave one at a time, so that the first refusal of a password is also the last try. A refusal is written to the
// disk, and holds until the operator gives credentials again.
//
// A closed door may mean a wrong password, a session that has ended, or one page that this account may not read. To tell them apart,
// an account asks for its witness: a page that is closed to strangers, and has been served to it.
package signin

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/source/credentials"
	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

// Ticket says whose credentials a visit is to use. It holds no secret.
type Ticket struct {
	// Source is the URL that the operator added. Only its origin gets the credentials.
	Source string
	// Start is where that URL leads by now.
	Start string
	// Since is when the run began. What was learnt of the site before then is not relied on.
	Since time.Time
}

// Error means that a request could not be made signed in. It says nothing about the page.
type Error struct{ Cause i18n.Message }

func (e *Error) Error() string { return e.Cause.String() }

// Message implements i18n.Error.
func (e *Error) Message() i18n.Message { return e.Cause }

// session implements fetch.Session.
type session struct {
	Ticket
	account *Account
}

// Session returns the session in which the ticket's requests are made with this account.
func (a *Account) Session(t Ticket) fetch.Session {
	if weburl.Origin(t.Start) != weburl.Origin(t.Source) {
		t.Start = t.Source
	}
	return session{t, a}
}

// Get implements fetch.Session.
func (s session) Get(ctx context.Context, f *fetch.Fetcher, r fetch.Request) (fetch.Response, error) {
	if weburl.Origin(r.URL) != weburl.Origin(s.Source) {
		return f.Get(ctx, r)
	}
	if namesSignOut(r.URL) {
		return fetch.Response{}, &fetch.FailedError{Cause: i18n.New("signin.signs_out"), Refused: true}
	}
	r.Lease.Release() // the holder of the turn may be waiting for memory
	account, done, err := s.account.use(ctx, r.Until)
	if err != nil {
		return fetch.Response{}, err
	}
	defer done()
	t := turn{Account: account, Ticket: s.Ticket, fetcher: f, template: r}
	response, err := t.run(ctx, r)
	if errors.Is(err, fetch.ErrInClear) {
		err = t.fail(i18n.FromError(err))
	}
	return response, err
}

// turn is the work for one request, during which the account makes no other.
type turn struct {
	*Account
	Ticket
	fetcher *fetch.Fetcher
	// template has the access and the priority for the requests that are made on the way.
	template fetch.Request
}

func (t turn) usesForm() bool { return t.credentials.Method() == credentials.Form }

func (t turn) run(ctx context.Context, r fetch.Request) (fetch.Response, error) {
	if known := t.state(); known.Stopped || t.FailedIn.Equal(t.Since) {
		return fetch.Response{}, &Error{known.Problem}
	}
	if t.CheckedIn.Before(t.Since) {
		if err := t.beginRun(ctx, r.URL); err != nil {
			return fetch.Response{}, err
		}
		t.CheckedIn = t.Since
	}
	return t.get(ctx, r)
}

// beginRun asks for the witness before any other page. A password that was changed overnight then costs one try, and not two.
func (t turn) beginRun(ctx context.Context, wanted string) error {
	if t.state().Accepted {
		if _, err := t.findWitness(ctx, ""); err != nil {
			return err
		}
	}
	if wanted == t.witness() || (t.usesForm() && !t.LoggedIn) {
		return nil
	}
	probe := t.request(t.witness())
	defer probe.Lease.Release()
	if _, err := t.get(ctx, probe); !concernsURL(err) {
		return err
	}
	return nil
}

// get makes a request, and logs in first or again if that is needed.
func (t turn) get(ctx context.Context, r fetch.Request) (fetch.Response, error) {
	for {
		if t.usesForm() && !t.LoggedIn {
			r.Lease.Release()
			if err := t.logIn(ctx); err != nil {
				return fetch.Response{}, err
			}
		}
		r.Identity = &t.Identity
		response, err := t.fetcher.Get(ctx, r)
		if err != nil {
			return response, err
		}
		door, err := t.doorOf(ctx, response, r.Identity)
		if err != nil {
			return fetch.Response{}, err
		}
		if door.open() && t.lostGreeting(response) {
			t.LoggedIn = false
			continue
		}
		if door.open() {
			return response, t.noteServed(response)
		}
		switch out, err := t.shutOut(ctx, r.URL, door); {
		case err != nil:
			return fetch.Response{}, err
		case !out && door.login && !denies(response.Status):
			return fetch.Response{}, &fetch.FailedError{Cause: i18n.New("signin.login_page")}
		case !out:
			return response, nil
		case t.usesForm() && t.Served:
			t.LoggedIn = false
		case door.login && !t.usesForm() && !denies(door.status):
			return fetch.Response{}, t.stop(i18n.New("signin.wants_form", "url", r.URL))
		default:
			return fetch.Response{}, t.refuse(r.URL, door)
		}
	}
}

// shutOut reports whether a closed door at url is closed to the account as a whole, and not just that page.
func (t turn) shutOut(ctx context.Context, url string, closed door) (bool, error) {
	if url == t.witness() {
		return true, nil
	}
	witness, err := t.findWitness(ctx, url)
	switch {
	case err != nil:
		return false, err
	case witness != "":
		control, err := t.knock(ctx, witness, &t.Identity)
		if err == nil && control.open() && !serves(control.status) && control.status/100 != 4 { // the server is in trouble
			err = &fetch.FailedError{Cause: answer(control.status)}
		}
		return !control.open(), err
	case !t.usesForm():
		return closed.status == http.StatusUnauthorized, nil
	case t.LoggedInIn.Before(t.Since): // it may have ended overnight
		return true, nil
	case t.Greeted || namesLogin(url):
		return false, nil
	}
	t.Served = false // only open pages were, so a second login might be a second wrong try
	return true, nil
}

// witness returns the witness or, until one is known, the source's start.
func (t turn) witness() string {
	if witness := t.state().Witness; witness != "" {
		return witness
	}
	return t.Start
}

// findWitness asks as a stranger for pages that were served to the account, which is no try of the password.
// It returns "" if they are all open.
func (t turn) findWitness(ctx context.Context, except string) (string, error) {
	known := t.state()
	if known.Witness != "" {
		return known.Witness, nil
	}
	for _, url := range slices.Concat([]string{t.Start, t.LastServed}, known.Served) {
		if url == "" || url == except || t.Public[url] {
			continue
		}
		switch door, err := t.knock(ctx, url, nil); {
		case err != nil && !concernsURL(err):
			return "", err
		case !door.open():
			return url, t.update(func(s *State) { s.Witness, s.Served = url, nil })
		case err == nil:
			t.Public[url] = true
		}
	}
	return "", nil
}

// noteServed ends the doubt about a login, and remembers a few pages from different folders to find a witness among.
func (t turn) noteServed(response fetch.Response) error {
	const anywhere, most = 4, 16
	if !serves(response.Status) {
		return nil
	}
	url := response.URL
	t.Served, t.LastServed = true, url
	if t.usesForm() && !t.Greeted && t.state().Witness == "" {
		t.Greeted = readPage(response).offersSignOut
	}
	return t.update(func(s *State) {
		if s.Accepted, s.Tries = true, 0; !s.Stopped {
			s.Problem = i18n.Message{}
		}
		newFolder := !slices.ContainsFunc(s.Served, func(other string) bool { return weburl.Folder(other) == weburl.Folder(url) })
		if s.Witness == "" && !slices.Contains(s.Served, url) && (len(s.Served) < anywhere || (newFolder && len(s.Served) < most)) {
			s.Served = append(s.Served, url)
		}
	})
}

// request returns a request that is made on the way. The caller releases its lease.
func (t turn) request(url string) fetch.Request {
	r := t.template
	return fetch.Request{
		URL: url, Access: r.Access, PublicOnly: r.PublicOnly, Overrule: r.Overrule, Priority: r.Priority, Tentative: r.Tentative,
		Accept: fetch.MayBeDocument, Lease: new(fetch.Lease),
	}
}

// concernsURL reports an error that another URL of the site need not share.
func concernsURL(err error) bool {
	return errors.As(err, new(*fetch.FailedError)) || errors.As(err, new(*fetch.ForbiddenError))
}

func (t turn) refuse(url string, closed door) error {
	cause := answer(closed.status)
	if closed.login {
		cause = i18n.New("signin.login_page")
	}
	cause = i18n.New("signin.refused", "url", url, "cause", cause)
	if !closed.forbidden() { // that may concern this source alone
		for _, twin := range t.twins() {
			_ = twin.stop(cause) // it holds in this process even if it cannot be written
		}
	}
	return t.stop(cause)
}

// stop ends the use of the credentials.
func (a *Account) stop(cause i18n.Message) error {
	problem := i18n.New("signin.stopped", "cause", cause)
	if err := a.update(func(s *State) { s.Stopped, s.Problem = true, problem }); err != nil {
		return err
	}
	return &Error{problem}
}

// fail is for a trouble that was no try of the password. The next run tries again.
func (t turn) fail(cause i18n.Message) error {
	problem := i18n.New("signin.failed", "cause", cause)
	t.FailedIn = t.Since
	if err := t.update(func(s *State) { s.Problem = problem }); err != nil {
		return err
	}
	return &Error{problem}
}

func answer(status int) i18n.Message {
	return i18n.New("fetch.answers", "status", fetch.Response{Status: status}.StatusLine())
}
