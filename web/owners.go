package web

import (
	"errors"
	"net/http"

	"freshet/freshness/owners"
	"freshet/internal/i18n"
)

// maxOwnersForm is room for the longest URL, percent-encoded.
const maxOwnersForm = 32 << 10

type ownersView struct {
	owners.Result
	// Site is what was typed, and Fault why nothing was done.
	Site  string
	Fault i18n.Message
	// NewKey goes with "Make a key", so that sending that form again shows the same key.
	NewKey string
	// Listed says that the requests were asked for, even if there are none.
	Listed bool
}

func (s *server) ownersPage(w http.ResponseWriter, r *http.Request) error {
	return s.render(w, r, view{Template: "owners", Title: i18n.New("page.owners"), Data: ownersView{Site: r.URL.Query().Get("site"), NewKey: owners.NewKey()}})
}

// ownersForm has no session: every form carries the key, in its body, where no log keeps it.
// Its answers are private but not no-store, under which a browser's Back button shows an error.
func (s *server) ownersForm(w http.ResponseWriter, r *http.Request) error {
	if err := s.submissions.admit(w, r); err != nil {
		return err
	}
	if fromAnotherSite(r) { // which could have a visitor publish the token of a key that it knows
		return &problem{http.StatusForbidden, i18n.New("problem.cross_site_title"), i18n.New("problem.cross_site")}
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxOwnersForm)
	if r.ParseForm() != nil {
		return badRequest("problem.bad_form")
	}
	fields := r.PostForm
	result, err := s.Owners(r.Context(), owners.Form{
		Site: fields.Get("site"), Key: fields.Get("key"), Action: owners.Action(fields.Get("action")), Page: fields.Get("page"), Seconds: fields.Get("seconds"),
		Confirmed: fields.Has("confirmed"),
	})
	v, status := ownersView{Result: result, Site: fields.Get("site"), NewKey: owners.NewKey(), Listed: result.Fetches != nil}, http.StatusOK
	refusal, refused := errors.AsType[*owners.Refusal](err)
	switch {
	case refused && refusal.TooOften:
		v.Fault, status = refusal.Reason, http.StatusTooManyRequests
	case refused:
		v.Fault, status = refusal.Reason, http.StatusBadRequest
	case err != nil:
		return err
	case len(result.Problems) > 0:
		status = http.StatusForbidden
	}
	return s.render(w, r, view{Template: "owners", Title: i18n.New("page.owners"), Status: status, Data: v})
}
