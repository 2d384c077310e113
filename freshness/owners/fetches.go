package owners

import (
	"context"
	"slices"
	"strings"
	"time"

	"freshet/internal/journal"
)

// An owner is shown the last maxFetches of the last fetchDays.
const (
	maxFetches = 200
	fetchDays  = 7
)

// Fetch is one of our requests to a site.
type Fetch struct {
	At   time.Time
	Path string
	// Status is 0 if no answer came.
	Status int
	Bytes  int64
	Took   time.Duration
}

// recentFetches reads the journal backwards by days, and returns the newest first. The result is never nil.
func (r *Registry) recentFetches(ctx context.Context, origin string) []Fetch {
	r.reading.Lock()
	defer r.reading.Unlock()
	sight := r.opts.Crawler.Sources.Sight(ctx)
	const day = 24 * time.Hour
	found, end := []Fetch{}, time.Now().Truncate(day).Add(day)
	for days := 0; days <= fetchDays && len(found) < maxFetches; days, end = days+1, end.Add(-day) {
		var lines []Fetch
		for line, damage := range journal.Read[journal.Request](r.opts.JournalDir, end.Add(-day), end, origin+"/") {
			if ctx.Err() != nil {
				return found
			}
			if damage == nil && line.Kind == journal.Done && !line.Unsent && strings.HasPrefix(line.URL, origin+"/") && sight.Shows(line.URL) {
				request := Fetch{line.At.Add(-line.Took), line.URL[len(origin):], line.Status, line.Bytes, line.Took}
				lines = append(lines[max(0, len(lines)+1-maxFetches):], request)
			}
		}
		slices.Reverse(lines)
		found = append(found, lines...)
	}
	return found[:min(len(found), maxFetches)]
}
