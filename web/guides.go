package web

import "net/http"

func (s *server) helpPage(w http.ResponseWriter, r *http.Request) error {
	return s.render(w, r, view{Template: "help", Title: "Search help"})
}

func (s *server) developersPage(w http.ResponseWriter, r *http.Request) error {
	var api []route
	for _, route := range s.routeTable {
		if route.API != nil {
			api = append(api, route)
		}
	}
	return s.render(w, r, view{Template: "developers", Title: "API and embedding", Data: api})
}
