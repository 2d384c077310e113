package web

import (
	"bytes"
	"net/http"
	"time"
)

// serveWidget serves the search dialog for other sites. Its address carries no stamp, so browsers keep it for an hour only.
func (s *server) serveWidget(w http.ResponseWriter, r *http.Request) error {
	widget, h := assets()[scriptName("widget", s.speak(w, r))], w.Header()
	h.Set("Content-Type", assetTypes[".js"])
	h.Set("Cache-Control", "public, max-age=3600")
	h.Set("ETag", `W/"`+widget.stamp+`"`)
	// The script tells nothing of the pages, so any site may load it: also as a module, or under a Cross-Origin-Embedder-Policy.
	h.Set("Access-Control-Allow-Origin", "*")
	h.Set("Cross-Origin-Resource-Policy", "cross-origin")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(widget.body))
	return nil
}
