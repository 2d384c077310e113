package admin

import (
	"net/url"
	"strings"

	"freshet/web/unanswered"
)

func (s *Server) unansweredTopic() topic {
	return topic{pages: []adminPage{{Path: "/admin/unanswered", Title: "Not found", Template: "unanswered", Load: s.unansweredSearches}}}
}

type unansweredPage struct {
	listing[unansweredSearch]
	// Counting is the setting web.count_unanswered.
	Counting bool `json:"counting"`
}

type unansweredSearch struct{ unanswered.Entry }

// Route repeats the search on the search page.
func (s unansweredSearch) Route() string {
	parameters, _ := url.ParseQuery(s.Filters) // they were encoded by us
	parameters.Set("q", s.Query)
	return "/search?" + parameters.Encode()
}

// PlainFilters is Filters for reading.
func (s unansweredSearch) PlainFilters() string {
	plain, _ := url.QueryUnescape(strings.ReplaceAll(s.Filters, "&", ", "))
	return plain
}

func (s *Server) unansweredSearches(x exchange) (any, error) {
	var all []unansweredSearch
	for _, entry := range s.Unanswered.List() {
		all = append(all, unansweredSearch{entry})
	}
	return unansweredPage{list(x, all, func(s unansweredSearch) string { return s.Query + " " + s.PlainFilters() }), s.Unanswered != nil}, nil
}
