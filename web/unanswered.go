package web

import (
	"net/http"
	"slices"

	"freshet/freshness/probe"
	"freshet/index"
	"freshet/web/unanswered"
)

// noteOutcome tells the counter of unanswered searches how a finished query has fared.
func (s *server) noteOutcome(r *http.Request, result index.Result) {
	if s.Unanswered == nil || probe.IsOwnRequest(r.Context()) {
		return
	}
	f := parameters(r)
	filters := f.only(filterNames...)
	for _, values := range filters.Values {
		slices.Sort(values)
	}
	search := unanswered.Search{Query: f.Get("q"), Filters: filters.Encode()}
	if result.Listed() > 0 {
		s.Unanswered.Found(search)
	} else {
		s.Unanswered.Missed(search, Visitor(r, s.Config.Web.TrustedProxies))
	}
}
