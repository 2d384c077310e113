package admin

import (
	"context"
	"strings"

	"freshet/internal/rights"
	"freshet/web/auth"
)

const visitorsTab = "/admin/keys"

// groupsField is read by form.groups.
func groupsField(hint string) field {
	return field{Name: "group", Label: "Groups", Hint: "One on each line. " + hint, Example: "staff", Control: textArea}
}

func (f *form) groups() []string {
	groups := f.lines("group")
	f.complain(auth.CheckGroups(groups))
	return groups
}

func (s *Server) keysTopic() topic {
	name := field{Name: "name", Label: "Name", Hint: "What the key is for.", Example: "wiki-bot", Control: textBox, Required: true}
	return topic{
		pages: []adminPage{{Path: visitorsTab, Title: "Visitors", Template: "keys", Load: s.keys}},
		actions: []action{
			{
				Path: visitorsTab + "/add", Name: "add key", Tab: visitorsTab, Title: "Add a key", Button: "Add",
				About:   "A script or a feed reader that sends the key finds what a signed-in visitor of these groups finds.",
				Fields:  []field{name, groupsField("Without any, it finds the pages that are for all who are signed in.")},
				Prepare: s.addKey,
			},
			{
				Path: visitorsTab + "/revoke", Name: "revoke key", Tab: visitorsTab, Title: "Revoke a key", Button: "Revoke it", Urgent: true,
				Fields: []field{name}, Prepare: s.revokeKey,
			},
			{
				Path: visitorsTab + "/sign-out", Name: "sign out all visitors", Tab: visitorsTab, Title: "Sign all visitors out", Button: "Sign them out", Urgent: true,
				Prepare: s.signOutVisitors,
			},
		},
	}
}

type keysPage struct {
	listing[auth.Key]
	Required bool `json:"required"`
	// Issuer and Header are empty where that way of signing in is not set up.
	Issuer   string   `json:"issuer"`
	Header   string   `json:"user_header"`
	Problems []string `json:"problems"`
}

func (s *Server) keys(x exchange) (any, error) {
	keys, err := s.VisitorKeys.List()
	a := s.Config.Auth
	text := func(k auth.Key) string { return k.Name + " " + strings.Join(k.Groups, " ") }
	return keysPage{list(x, keys, text), a.Required, a.OIDC.Issuer, a.UserHeader, append([]string{}, s.SignInProblems()...)}, err
}

// AddedKey is the one answer that holds a key's secret.
type AddedKey struct {
	auth.Key
	Secret string `json:"key"`
}

func (s *Server) addKey(f *form) task {
	name, groups := f.text("name"), f.groups()
	return task{Subject: name, Run: func(ctx context.Context, _ func(string)) (outcome, error) {
		key, secret, err := s.VisitorKeys.Add(name, groups)
		if err != nil {
			return outcome{}, err
		}
		o := did(AddedKey{key, secret}, "%s", secret)
		o.Notes = []string{"Copy the key now: Freshet stores only its digest. A script sends it as `Authorization: Bearer KEY`, and a feed reader as the password."}
		return s.naming(o, s.Replicas.Confirm(ctx), "refuse the key"), nil
	}}
}

func (s *Server) revokeKey(f *form) task {
	name := f.text("name")
	return task{
		Subject: name,
		Confirm: ask("Revoke the key "+name+"?", "It stops working at once, and the subscriptions that were made with it end."),
		Run: func(ctx context.Context, _ func(string)) (outcome, error) {
			if err := s.VisitorKeys.Revoke(name); err != nil {
				return outcome{}, err
			}
			return s.naming(did(struct{}{}, "Revoked %s", name), s.Replicas.Confirm(ctx), "still accept the key"), nil
		},
	}
}

func (s *Server) signOutVisitors(*form) task {
	return task{
		Confirm: ask("Sign all visitors out?", "Each gets their groups from the provider anew when they next sign in. Keys keep working."),
		Run: func(ctx context.Context, _ func(string)) (outcome, error) {
			if err := s.VisitorKeys.EndSessions(); err != nil {
				return outcome{}, err
			}
			return s.naming(did(struct{}{}, "All visitors are signed out"), s.Replicas.Confirm(ctx), "still accept their sessions"), nil
		},
	}
}

// chosenVisitor returns a request's context for the visitor in its parameters "stranger" and "group". Without them it is the operator's.
func (x exchange) chosenVisitor() context.Context {
	groups := x.r.URL.Query()["group"]
	if len(groups) == 0 && x.param("stranger") != "true" {
		return x.r.Context()
	}
	return rights.As(x.r.Context(), rights.Visitor{SignedIn: len(groups) > 0, Groups: groups})
}
