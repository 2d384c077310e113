package owners

import (
	"context"
	"slices"
	"strings"
	"time"

	"freshet/internal/journal"
)

// An owner is shown the last maxRequests of the last requestDays.
const (
	maxRequests = 200
	requestDays = 7
)

// Request is one of our requests to a site.
type Request struct {
	At   time.Time
	Path string
	// Status is 0 if no answer came.
	Status int
	Bytes  int64
	Took   time.Duration
}

// requests reads the journal backwards by days, and returns the newest first. The result is never nil.
func (r *Registry) requests(ctx context.Context, origin string) []Request {
	r.reading.Lock()
	defer r.reading.Unlock()
	const day = 24 * time.Hour
	found, end := []Request{}, time.Now().Truncate(day).Add(day)
	for days := 0; days <= requestDays && len(found) < maxRequests; days, end = days+1, end.Add(-day) {
		var lines []Request
		for line, damage := range journal.Read[journal.Request](r.opts.JournalDir, end.Add(-day), end) {
			if ctx.Err() != nil {
				return found
			}
			if damage == nil && line.Kind == journal.Done && strings.HasPrefix(line.URL, origin+"/") {
				request := Request{line.At.Add(-line.Took), line.URL[len(origin):], line.Status, line.Bytes, line.Took}
				lines = append(lines[max(0, len(lines)+1-maxRequests):], request)
			}
		}
		slices.Reverse(lines)
		found = append(found, lines...)
	}
	return found[:min(len(found), maxRequests)]
}
