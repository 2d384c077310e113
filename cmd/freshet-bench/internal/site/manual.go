package site

import (
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
)

// Manual serves the HTML files of a folder, with Last-Modified as their validator.
type Manual struct {
	Dir string

	mu        sync.Mutex
	sent      map[string]bool
	unchanged int
}

func (m *Manual) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Connection", "keep-alive") // as nginx says it; without this wget2 dials again for every page
	name := path.Clean("/" + r.URL.Path)
	if strings.HasSuffix(r.URL.Path, "/") {
		name = path.Join(name, "index.html")
	}
	file := filepath.Join(m.Dir, name)
	info, err := os.Stat(file)
	if err != nil || path.Ext(name) != ".html" {
		http.NotFound(w, r)
		return
	}
	modified := info.ModTime().UTC().Format(http.TimeFormat)
	unchanged := r.Header.Get("If-Modified-Since") == modified
	m.count(name, unchanged)
	if unchanged {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	f, err := os.Open(file)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer f.Close()
	http.ServeContent(w, r, name, info.ModTime(), f) // http.FileServer would redirect every index.html
}

func (m *Manual) count(name string, unchanged bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sent == nil {
		m.sent = map[string]bool{}
	}
	if unchanged {
		m.unchanged++
	} else {
		m.sent[name] = true
	}
}

// Tally returns how many distinct pages were sent since the last call, and how often the answer was 304.
func (m *Manual) Tally() (sent, unchanged int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	sent, unchanged = len(m.sent), m.unchanged
	m.sent, m.unchanged = nil, 0
	return sent, unchanged
}
