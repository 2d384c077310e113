package web

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"freshet/internal/config"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/rights"
	"freshet/internal/weburl"
	"freshet/web/auth"
)

// Exposure says where the pages came from. That decides which other sites may read the API through a visitor's browser.
type Exposure interface {
	// AllPublic reports whether every page was crawled from a public address.
	AllPublic() (bool, error)
	HoldsOrigin(origin string, hidden *rights.Hidden) (bool, error)
}

// allPublic is false where the store cannot tell.
func (s *server) allPublic() bool {
	if s.Replica != nil {
		return s.Replica.AllPublic()
	}
	all, err := s.Exposure.AllPublic()
	return all && err == nil
}

func (s *server) holdsOrigin(r *http.Request, origin string) (bool, error) {
	if s.Replica != nil {
		return s.heldOrigins.holds(r.Context(), origin, s.hidden(r))
	}
	return s.Exposure.HoldsOrigin(origin, s.hidden(r))
}

// allowOrigin lets the script of another site read the answer, if that site may. None may read what a cookie or a proxy has opened.
func (s *server) allowOrigin(w http.ResponseWriter, r *http.Request) {
	if auth.Of(r.Context()).Ambient() {
		return
	}
	h, origin := w.Header(), r.Header.Get("Origin")
	h.Set("Access-Control-Expose-Headers", "Retry-After")
	if slices.Contains(s.Config.Web.AllowOrigins, config.AnyOrigin) || s.allPublic() {
		h.Set("Access-Control-Allow-Origin", "*")
		return
	}
	h.Add("Vary", "Origin")
	if origin == "" {
		return
	}
	held, _ := s.holdsOrigin(r, origin) // in doubt, it may not
	if held || slices.Contains(s.Config.Web.AllowOrigins, config.Origin{Name: origin}) {
		h.Set("Access-Control-Allow-Origin", origin)
	}
}

// checkHost refuses a name that we were not given. A stranger's site can point its own name at our address,
// and the browser then lets that site's scripts read whatever we answer.
func (s *server) checkHost(r *http.Request) error {
	name := strings.ToLower(strings.TrimSuffix((&url.URL{Host: r.Host}).Hostname(), "."))
	_, notLiteral := netip.ParseAddr(name)
	ours := name == "" || name == "localhost" || strings.EqualFold(name, strings.TrimSuffix(s.PublicURL.Hostname(), ".")) ||
		name == weburl.Host(page.ControlOrigin) || s.isReplicaName(r, name)
	if ours || notLiteral == nil || s.allPublic() && !auth.Of(r.Context()).Ambient() {
		return nil
	}
	return &problem{http.StatusMisdirectedRequest, i18n.New("problem.other_name_title"), i18n.New("problem.other_name", "name", fmt.Sprintf("%.100q", name))}
}
