package web

import (
	"net/http"
	"net/netip"
)

// Submissions answers IndexNow.
type Submissions interface {
	Serve(w http.ResponseWriter, r *http.Request, visitor netip.Addr)
}

// hubCallback has no rate limit: one hub may push for thousands of feeds, and only it knows the addresses.
func (s *server) hubCallback(w http.ResponseWriter, r *http.Request) error {
	s.Subscriber.ServeHTTP(w, r)
	return nil
}

func (s *server) indexNow(w http.ResponseWriter, r *http.Request) error {
	if err := s.submissions.admit(w, r); err != nil {
		return write(w, http.StatusTooManyRequests, plainText, []byte(err.Error()+"\n"))
	}
	s.IndexNow.Serve(w, r, s.submissions.visitor(r))
	return nil
}

// fromAnotherSite reports whether a browser says that another site's page made a request.
func fromAnotherSite(r *http.Request) bool { return r.Header.Get("Sec-Fetch-Site") == "cross-site" }
