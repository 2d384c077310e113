package web

import (
	"net/http"
	"strings"
)

const plainText = "text/plain; charset=utf-8"

// robots forbids the routes with endless variants, such as results, and allows the rest.
func (s *server) robots(w http.ResponseWriter, _ *http.Request) error {
	lines := []string{"User-agent: *", "Disallow: " + s.links.path("/?")}
	for _, r := range s.routeTable {
		if r.NoRobots && r.method() == http.MethodGet {
			prefix, _, _ := strings.Cut(r.Path, "{")
			lines = append(lines, "Disallow: "+s.links.path(prefix))
		}
	}
	return write(w, http.StatusOK, plainText, []byte(strings.Join(lines, "\n")+"\n"))
}
