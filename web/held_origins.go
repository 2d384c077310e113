package web

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"freshet/index"
	"freshet/internal/rights"
	"freshet/internal/weburl"
)

// heldOrigins tells from the index whether a visitor can find a page of an origin, since a replica has no store to ask.
// Anyone may ask, outside the queue of searches, so one question is worked on at a time and its answer is kept for a moment.
type heldOrigins struct {
	searcher Searcher

	mu      sync.Mutex
	answers map[originQuestion]bool
	expire  time.Time
}

type originQuestion struct {
	origin string
	hidden rights.Key
}

// holds is Exposure.HoldsOrigin for ctx's visitor, from whom hidden is hidden.
func (h *heldOrigins) holds(ctx context.Context, origin string, hidden *rights.Hidden) (held bool, err error) {
	const longest = 300
	if len(origin) > longest || normalOrigin(origin) != origin+"/" || strings.ContainsAny(origin, ` "`) {
		return false, nil
	}
	question := originQuestion{origin: origin}
	if hidden != nil {
		question.hidden = hidden.Key
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Now().After(h.expire) {
		h.answers, h.expire = map[originQuestion]bool{}, time.Now().Add(time.Second)
	}
	held, known := h.answers[question]
	if !known {
		if held, err = h.search(ctx, origin); err == nil {
			h.answers[question] = held
		}
	}
	return held, err
}

// search leaves out in turn the subdomains and other ports that site: takes in too.
func (h *heldOrigins) search(ctx context.Context, origin string) (bool, error) {
	const rounds, pages = 4, 100
	host := weburl.Host(origin)
	terms := []string{"site:" + host}
	for range rounds {
		result, err := h.searcher.Search(ctx, index.Request{
			Filter: strings.Join(terms, " "), Limit: pages, NoSnippets: true, NoTotal: true, NoControls: true, WordsOnly: true, Uncurated: true,
		})
		before := len(terms)
		for _, hit := range result.Hits {
			if weburl.Origin(hit.URL) == origin {
				return true, nil
			}
			if other := "-site:" + hit.Site; hit.Site != host && !slices.Contains(terms, other) {
				terms = append(terms, other)
			}
		}
		if len(result.Hits) < pages || len(terms) == before {
			return false, err
		}
	}
	return false, nil
}
