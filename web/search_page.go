package web

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"freshet/index"
	"freshet/internal/i18n"
)

const (
	pageSize = 10
	lastPage = index.MaxDepth / pageSize
	// pagerWidth is how many page numbers fit on a phone.
	pagerWidth = 5
)

// results is what the search page shows. Its links are routes, without the sub-path.
type results struct {
	index.Result
	// form is the search without its page number, so that any change leads to a first page.
	form
	Page  int
	First int
	Menus []menu
	Order menu
	Pager pager
	// Follow is this search as a feed.
	Follow feedLinks

	hasDefaults bool // for the collection
}

type pager struct {
	Previous, Next string
	Pages          []navLink
}

func (s *server) searchPage(w http.ResponseWriter, r *http.Request) error {
	f := parameters(r)
	if strings.TrimSpace(f.Get("q")) == "" && !f.filtered() {
		return s.homePage(w, r)
	}
	w.Header().Set("X-Robots-Tag", "noindex, nofollow") // results may also be reached at /?q=
	if err := s.searches.admit(w, r); err != nil {
		return err
	}
	number, err := f.number("page", 1, 1, lastPage)
	if err != nil {
		return badRequest("problem.bad_page", "last", lastPage, "depth", index.MaxDepth)
	}
	req, err := f.request(time.Now())
	if err != nil {
		return err
	}
	req.Limit, req.Offset = pageSize, (number-1)*pageSize
	req.Spread = req.Sort == index.ByRelevance
	req.Prefix, req.Correct = f.Get("prefix") != "false", f.Get("correct") != "false"

	result, err := s.search(w, r, req)
	if errors.Is(err, index.ErrNoVersion) {
		return s.waitingPage(w, r)
	}
	if err != nil {
		return err
	}
	s.noteOutcome(r, result)
	// Without a summary the menus offer less, which is no reason to withhold the results.
	summary, _ := s.Searcher.Summary(r.Context(), maxCollections)
	defaults := s.visibleCollections(r, s.Config.Search.Defaults())
	if len(defaults) == 0 && len(s.Config.Search.Defaults()) > 0 { // they still leave the other collections out
		defaults = []string{"–"}
	}
	f = f.only(slices.Concat(filterNames, []string{"q", "sort", "counts", "prefix", "correct"})...)
	locale := s.locale(r)
	follow, _ := f.with("q", cmp.Or(result.Corrected, f.Get("q"))).feedLinks() // the search has read the same query
	return s.render(w, r, view{
		Template: "search",
		Title:    cmp.Or(i18n.Plain(strings.TrimSpace(f.Get("q"))), i18n.Plain(strings.Join(f.Values["site"], ", ")), i18n.New("frame.search")),
		Query:    f.Get("q"),
		Data: results{
			Result: result, form: f, Page: number, First: req.Offset + 1,
			Menus: menus(locale, f, result, summary, defaults), Order: sortMenu(locale, f), Pager: newPager(f, number, result), Follow: follow, hasDefaults: len(defaults) > 0,
		},
	})
}

func newPager(f form, current int, result index.Result) pager {
	last := (result.Listed() + pageSize - 1) / pageSize
	if (result.TotalIsLowerBound || result.PartialIsLowerBound) && len(result.Hits) == pageSize {
		last = max(last, current+1)
	}
	last = min(last, lastPage)
	if last < 2 || current > last {
		return pager{}
	}
	route := func(n int) string {
		if n == 1 {
			return f.route()
		}
		return f.with("page", strconv.Itoa(n)).route()
	}
	var p pager
	first := max(1, min(current-pagerWidth/2, last-pagerWidth+1))
	for n := first; n <= min(last, first+pagerWidth-1); n++ {
		p.Pages = append(p.Pages, navLink{Label: strconv.Itoa(n), Href: route(n), Current: n == current})
	}
	if current > 1 {
		p.Previous = route(current - 1)
	}
	if current < last {
		p.Next = route(current + 1)
	}
	return p
}

// CutAt is the number of results after which the list ends, on the last page of a longer one. Otherwise it is 0.
func (r results) CutAt() int {
	if r.Page == lastPage && r.Listed() > index.MaxDepth {
		return index.MaxDepth
	}
	return 0
}

// With is the route of this search with one parameter changed.
func (r results) With(name, value string) string { return r.with(name, value).route() }

// Unfiltered is the route of this search without its filters, if it has any.
func (r results) Unfiltered() string {
	if !r.filtered() {
		return ""
	}
	return r.only("q", "sort", "counts").route()
}

// Kept is what the search box carries over to the next query.
func (r results) Kept() map[string][]string { return r.with("q", "").with("correct", "").Values }
