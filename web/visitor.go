package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"freshet/freshness/track"
	"freshet/internal/i18n"
	"freshet/internal/rights"
	"freshet/internal/weburl"
	"freshet/web/auth"
)

func unauthorized(detail i18n.Message) *problem {
	return &problem{http.StatusUnauthorized, i18n.New("sign_in.needed_title"), detail}
}

var (
	errSignInFirst     = unauthorized(i18n.New("sign_in.needed"))
	errSignInElsewhere = unauthorized(i18n.New("sign_in.elsewhere"))
	errNeedsKey        = unauthorized(i18n.New("sign_in.needs_key"))
	errBadKey          = unauthorized(i18n.New("sign_in.bad_key"))
)

type internalKey struct{}

// Internal marks the requests of Freshet's own crawler and probe, which see what a stranger would if sign-in were not required.
// It must never be served on a network.
func Internal(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), internalKey{}, true)))
	})
}

// identify puts the visitor into a request's context, and keeps a personal answer out of every cache.
func (s *server) identify(w http.ResponseWriter, r *http.Request) (*http.Request, error) {
	id, err := s.Auth.Identify(r)
	if errors.Is(err, auth.ErrBadKey) {
		return r, errBadKey
	}
	// A proxy may name a visitor by their network alone, so what another site's page asks for is answered as for a stranger.
	if err != nil || !id.SignedIn || id.Ambient() && s.forAnotherOrigin(r) {
		return r, err
	}
	w.Header().Set("Cache-Control", "private, no-store")
	w.Header().Add("Vary", s.Auth.Vary())
	return r.WithContext(auth.With(r.Context(), id)), nil
}

// forAnotherOrigin reports whether a browser asks on behalf of a page that is not ours, other than to follow its link.
func (s *server) forAnotherOrigin(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" {
		return site != "same-origin" && site != "none" && r.Header.Get("Sec-Fetch-Mode") != "navigate"
	}
	// Without HTTPS, browsers send only this. Our own forms come with "null".
	origin := r.Header.Get("Origin")
	ours := weburl.Origin(normalOrigin(origin)) == weburl.Origin(normalOrigin(s.links.origin))
	return origin != "" && !ours && (origin != "null" || r.Method != http.MethodPost)
}

func normalOrigin(origin string) string {
	normal, _ := weburl.Normalize(origin) // what is no address is nobody's origin
	return normal
}

// admit refuses a stranger where sign-in is required.
func (s *server) admit(r *http.Request) error {
	switch {
	case !s.Config.Auth.Required || auth.Of(r.Context()).SignedIn || r.Context().Value(internalKey{}) != nil:
		return nil
	case s.signIn() == nil:
		return errSignInElsewhere
	}
	return errSignInFirst
}

// refuse answers a visitor who has to sign in, or has a bad key. A browser goes on to the provider.
func (s *server) refuse(w http.ResponseWriter, r *http.Request, isAPI bool, err error) {
	isScript := isAPI || !strings.Contains(r.Header.Get("Accept"), "text/html")
	if p, ok := errors.AsType[*problem](err); ok && p.Status == http.StatusUnauthorized {
		// A browser would answer Basic with a dialog. Some feed readers send a password only when asked.
		if w.Header().Set("WWW-Authenticate", "Bearer"); isScript && slices.Contains([]string{track.FeedPath, track.RelayPath, ReportFeedPath}, r.URL.Path) {
			w.Header().Set("WWW-Authenticate", `Basic realm="Freshet"`)
		}
		if isScript && p != errBadKey {
			err = errNeedsKey
		} else if p == errSignInFirst && r.Method == http.MethodGet {
			// Not a redirect: our Content-Security-Policy lets no form's answer lead to another site, and the search box is a form.
			w.Header().Set("Refresh", "0; url="+s.signInLink(r))
		}
	}
	s.fail(w, r, isScript, err)
}

// hidden is what a request's visitor may not see.
func (s *server) hidden(r *http.Request) *rights.Hidden {
	if s.Rights == nil {
		return nil
	}
	return s.Rights().For(rights.VisitorOf(r.Context()))
}

// seesTotals reports whether a visitor may have the figures that count every page.
func (s *server) seesTotals(r *http.Request) bool {
	return s.Config.Auth.ShowTotals || s.hidden(r) == nil
}

// visibleCollections leaves out the names of those collections in which the visitor has no page.
func (s *server) visibleCollections(r *http.Request, names []string) (visible []string) {
	if len(names) == 0 || s.hidden(r) == nil {
		return names
	}
	counts, _ := s.Searcher.Counts(r.Context()) // in doubt, none is named
	for _, c := range counts.Collections {
		if slices.Contains(names, c.Value) {
			visible = append(visible, c.Value)
		}
	}
	slices.SortFunc(visible, func(a, b string) int { return slices.Index(names, a) - slices.Index(names, b) })
	return visible
}
