package web

import (
	"net/http"
	"strings"

	"freshet/internal/i18n"
)

const plainText = "text/plain; charset=utf-8"

// robots forbids the routes with endless variants, such as results, and allows the rest.
func (s *server) robots(w http.ResponseWriter, _ *http.Request) error {
	lines := append([]string{"User-agent: *"}, s.disallowed(s.links)...)
	for _, l := range i18n.All {
		lines = append(lines, s.disallowed(s.links.in(l))...)
	}
	return write(w, http.StatusOK, plainText, []byte(strings.Join(lines, "\n")+"\n"))
}

func (s *server) disallowed(l links) []string {
	lines := []string{"Disallow: " + l.path("/?")}
	for _, r := range s.routeTable {
		if r.NoRobots && r.method() == http.MethodGet && (l.language == "" || s.Operator[r.pattern()] == nil) {
			prefix, _, _ := strings.Cut(r.Path, "{")
			lines = append(lines, "Disallow: "+l.path(prefix))
		}
	}
	return lines
}
