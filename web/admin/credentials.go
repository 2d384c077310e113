package admin

import (
	"context"
	"strings"

	"freshet/internal/textfmt"
	"freshet/web/admin/access"
)

// credentialsTopic is for commands only, so that no credential can be used to get another.
func (s *Server) credentialsTopic() topic {
	return topic{actions: []action{
		{Path: "/admin/credentials/link", Name: "issue sign-in link", Local: true, Urgent: true, Prepare: func(*form) task { return task{Run: s.issueLink} }},
		{Path: "/admin/credentials/token", Name: "show admin token", Local: true, Fields: plainFields("metrics", "refresh"), Prepare: s.token(false)},
		{Path: "/admin/credentials/rotate", Name: "rotate admin token", Local: true, Fields: plainFields("metrics", "refresh"), Prepare: s.token(true)},
		{Path: "/admin/credentials/sign-out", Name: "sign out everyone", Local: true, Prepare: func(*form) task { return task{Run: s.signOutAll} }},
	}}
}

// Link is the address that signs in with a code. A browser keeps what follows # to itself, so no proxy logs it.
func Link(publicURL, code string) string {
	return strings.TrimSuffix(publicURL, "/") + signInPath + "#" + code
}

// issueLink has the code as its result.
func (s *Server) issueLink(context.Context, func(string)) (outcome, error) {
	code, err := s.Keys.IssueCode()
	if err != nil {
		return outcome{}, err
	}
	o := did(code, "%s", Link(string(s.PublicURL), code))
	o.Notes = []string{"It signs in once, within " + textfmt.Duration(access.CodeLife) + ". A script POSTs it to itself in the field `link`, or uses `freshet admin token`."}
	return o.noteIf(!s.Running(), "No daemon is running on "+s.Dir+": start it with `freshet run`. If it listens elsewhere, paste the link at /admin there."), nil
}

func (s *Server) token(rotate bool) func(*form) task {
	return func(f *form) task {
		scope := access.Everything
		for _, narrow := range []access.Scope{access.MetricsOnly, access.RefreshOnly} {
			if f.checked(string(narrow)) {
				scope = narrow
			}
		}
		t := task{Run: func(context.Context, func(string)) (outcome, error) {
			token, err := s.Keys.Token(scope, rotate)
			if err != nil {
				return outcome{}, err
			}
			return did(nil, "%s", token), nil
		}}
		if scope != access.Everything {
			t.Subject = "for " + string(scope)
		}
		return t
	}
}

func (s *Server) signOutAll(context.Context, func(string)) (outcome, error) {
	if err := s.Keys.EndAll(); err != nil {
		return outcome{}, err
	}
	o := did(nil, "Everyone is signed out")
	o.Notes = []string{"The tokens still work; `freshet admin token --rotate` replaces the one for scripts."}
	return o, nil
}
