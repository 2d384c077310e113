package web

import (
	"net/http"
	"strings"
	"time"
)

type embedView struct {
	Kept map[string][]string
	Site string
	Dark bool
}

// embedPage is a bare search box for another site's iframe. Unlike a script, it asks that site for no trust.
func (s *server) embedPage(w http.ResponseWriter, r *http.Request) error {
	f := parameters(r)
	if _, err := f.filter(time.Now()); err != nil {
		return err
	}
	w.Header().Set("Content-Security-Policy", contentPolicy)
	return s.render(w, r, view{Template: "embed", Data: embedView{f.only(filterNames...).Values, strings.Join(f.Values["site"], ", "), f.Get("theme") == "dark"}})
}
