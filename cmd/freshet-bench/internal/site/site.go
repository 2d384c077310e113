// Package site serves the webs that the bench crawls, on loopback only, and keeps its own account of what was asked for.
package site

import (
	"fmt"
	"net"
	"net/http"
)

// Server is a running site.
type Server struct {
	// URL ends in a slash.
	URL    string
	server *http.Server
}

// Serve starts a site on a free port of the nth loopback address, counted from 127.0.0.1.
func Serve(n int, site http.Handler) (*Server, error) {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.%d.%d:0", n/250, 1+n%250))
	if err != nil {
		return nil, fmt.Errorf("serve a site: %w", err)
	}
	s := &Server{"http://" + listener.Addr().String() + "/", &http.Server{Handler: site}}
	go func() { _ = s.server.Serve(listener) }()
	return s, nil
}

// Close ends the site and its connections.
func (s *Server) Close() { s.server.Close() }

// writePage writes a page with text of its own, which passes Freshet's page checks.
func writePage(w http.ResponseWriter, r *http.Request, links ...string) {
	name := r.Host + r.URL.Path
	fmt.Fprintf(w, `<!doctype html><html lang="en"><title>Readings at %s</title><main><h1>Readings at %[1]s</h1>`, name)
	for day := range 20 {
		fmt.Fprintf(w, "<p>On day %d the gauge at %s stood at %d centimetres, and the river was clear.", day+1, name, 40+day*len(name)%37)
	}
	for _, link := range links {
		fmt.Fprintf(w, `<p><a href="%s">More readings</a>`, link)
	}
}
