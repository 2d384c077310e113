package web

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// operatorRoutes are mounted as they come, since each checks the credentials itself.
func (s *server) operatorRoutes() (routes []route) {
	for _, pattern := range slices.Sorted(maps.Keys(s.Operator)) {
		method, path, _ := strings.Cut(pattern, " ")
		routes = append(routes, route{
			Method: method, Path: path, Open: true,
			NoRobots: strings.Count(path, "/") == 1, // a line of robots.txt covers all that lies under it
			Handle: func(w http.ResponseWriter, r *http.Request) error {
				s.Operator[pattern].ServeHTTP(w, r)
				return nil
			},
		})
	}
	return routes
}
