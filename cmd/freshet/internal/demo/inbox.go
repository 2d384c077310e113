package demo

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"freshet/freshness/track"
)

const (
	// TrackedQuery is what the demo sends to its webhook. Most of the blog's posts match it, but not all.
	TrackedQuery = "otter OR kingfisher OR dipper OR salmon OR mayfly"
	inboxLines   = 100
)

// inbox is a webhook, and a page of what it has been sent.
type inbox struct {
	mu    sync.Mutex
	lines []string
}

func (in *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var notice track.WebhookBody
	if r.Method == http.MethodPost && json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&notice) != nil {
		http.Error(w, "that is not a tracker's notice", http.StatusBadRequest)
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, p := range notice.Pages {
		in.lines = slices.Insert(in.lines[:min(len(in.lines), inboxLines-1)], 0, fmt.Sprintf("%s  %s\n          %s, received %d ms after it became searchable",
			time.Now().Format(time.TimeOnly), p.Title, p.URL, time.Since(p.Searchable).Milliseconds()))
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Refresh", "2")
	fmt.Fprintf(w, "A webhook for: %s\nEach new post that matches appears here.\n\n%s\n", TrackedQuery, strings.Join(in.lines, "\n"))
}
