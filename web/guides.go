package web

import (
	"net/http"

	"freshet/internal/i18n"
)

func (s *server) helpPage(w http.ResponseWriter, r *http.Request) error {
	return s.render(w, r, view{Template: "help", Title: i18n.New("page.search_help")})
}

func (s *server) developersPage(w http.ResponseWriter, r *http.Request) error {
	var api []route
	for _, route := range s.routeTable {
		if route.API != nil {
			api = append(api, route)
		}
	}
	return s.render(w, r, view{Template: "developers", Title: i18n.New("page.developers"), Data: api})
}
