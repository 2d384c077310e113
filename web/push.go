package web

import "net/http"

// hubCallback has no rate limit: one hub may push for thousands of feeds, and only it knows the addresses.
func (s *server) hubCallback(w http.ResponseWriter, r *http.Request) error {
	s.Subscriber.ServeHTTP(w, r)
	return nil
}

func (s *server) indexNow(w http.ResponseWriter, r *http.Request) error {
	if err := s.submissions.admit(w, r); err != nil {
		return write(w, http.StatusTooManyRequests, plainText, []byte(err.Error()+"\n"))
	}
	s.IndexNow.ServeHTTP(w, r)
	return nil
}
