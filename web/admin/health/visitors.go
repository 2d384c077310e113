package health

import (
	"context"
	"slices"

	"freshet/crawl"
	"freshet/internal/config"
	"freshet/internal/rights"
	"freshet/web"
)

// SetUpSignIn is what to do where nobody can sign in.
const SetUpSignIn = "Set up `[auth.oidc]` or `auth.user_header` in freshet.toml, or make a key for a script with `freshet keys add`"

// CanSignIn reports whether there is any way to be more than a stranger.
func (m *Monitor) CanSignIn() bool {
	keys, _ := m.VisitorKeys.List() // keys that cannot be read let nobody in
	c := m.Config
	return len(keys) > 0 || c.Auth.OIDC.Issuer != "" || c.Auth.UserHeader != "" && len(c.Web.TrustedProxies) > 0
}

// SignInProblems says what keeps visitors from their pages, or lets the wrong ones in. It is for the operator only.
func (m *Monitor) SignInProblems() (problems []string) {
	c := m.Config
	if _, err := m.VisitorKeys.List(); err != nil {
		problems = append(problems, "No key or session works: "+err.Error()+".")
	}
	switch {
	case c.Auth.UserHeader == "":
	case len(c.Web.TrustedProxies) == 0:
		problems = append(problems, "`auth.user_header` is believed from nobody. List your proxy's address in `web.trusted_proxies`.")
	case slices.ContainsFunc(c.Web.TrustedProxies, func(n config.Network) bool { return n.Bits() == 0 }):
		problems = append(problems, "`auth.user_header` is believed from every address, so whoever reaches Freshet directly can claim any group. List only your proxy in `web.trusted_proxies`.")
	}
	stranger, operator := m.Crawler.Sources.Sight(context.Background()), m.Crawler.Sources.Sight(rights.AsOperator(context.Background()))
	switch {
	case m.CanSignIn():
	case c.Auth.Required:
		problems = append(problems, "Nobody can search, because `auth.required` is set and no sign-in is set up. "+SetUpSignIn+".")
	case stranger.Sources() < operator.Sources():
		problems = append(problems, "Nobody can find the pages of the limited sources, because no sign-in is set up. "+SetUpSignIn+".")
	}
	if problem := m.providerProblem(); problem != "" {
		problems = append(problems, problem)
	}
	return problems
}

func (m *Monitor) providerProblem() string {
	if m.SignIn == nil {
		return ""
	}
	return m.SignIn.Problem()
}

// partialStatus counts only what a visitor may see. It has no notices, since any of them may be about a hidden source.
func (m *Monitor) partialStatus(ctx context.Context, sight crawl.Sight) (web.Status, error) {
	census, err := m.census.get(m.Store, sight.Hidden)
	if err != nil {
		return web.Status{}, err
	}
	s, err := m.status(census)
	s.Sources, s.Pages, s.Notices = sight.Sources(), 0, nil
	if summary, err := m.Releaser.Searcher().Summary(ctx, 0); err == nil {
		s.Pages = summary.Pages
	} else if s.Version != nil { // the index cannot be asked
		s.Pages = census.Pages - census.Quarantined - census.Waiting
	}
	return s, err
}
