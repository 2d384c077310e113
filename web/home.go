package web

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"slices"

	"freshet/index"
	"freshet/internal/i18n"
)

const (
	homeSites     = 8
	homeLanguages = 4
	// waitingRefresh is in seconds. A first version takes about half a minute.
	waitingRefresh = 5
)

// home says what is indexed.
type home struct {
	Pages, SiteCount int
	Sites            []siteShare
	OtherSites       int
	Languages        string
}

type siteShare struct {
	index.Count
	Href string
	// Percent is the site's size against the largest one's.
	Percent int
}

func (s *server) homePage(w http.ResponseWriter, r *http.Request) error {
	summary, err := s.indexSummary(r.Context())
	if errors.Is(err, index.ErrNoVersion) {
		return s.waitingPage(w, r)
	}
	if err != nil {
		return err
	}
	sites := slices.DeleteFunc(slices.Clone(summary.Counts.Sites), func(c index.Count) bool { return c.Value == "" }) // file:/// has no host
	h := home{
		Pages: summary.Pages, SiteCount: len(sites), OtherSites: max(0, len(sites)-homeSites),
		Languages: languageList(s.locale(r), summary.Counts.Languages),
	}
	if len(s.Config.Search.DefaultCollections) > 0 { // the sites' numbers are of those alone, and each page has one type
		h.Pages = 0
		for _, t := range summary.Counts.Types {
			h.Pages += t.Pages
		}
	}
	for _, site := range sites[:min(len(sites), homeSites)] {
		href := form{map[string][]string{"site": {site.Value}}}.route()
		h.Sites = append(h.Sites, siteShare{site, href, max(1, 100*site.Pages/max(1, sites[0].Pages))})
	}
	return s.render(w, r, view{Template: "home", Data: h})
}

// languageList gives "English, Czech and German", naming only the commonest.
func languageList(locale i18n.Locale, languages []index.Count) string {
	var names []i18n.Message
	for _, l := range languages {
		if l.Value != "" {
			names = append(names, i18n.Plain(locale.LanguageName(l.Value)))
		}
	}
	if others := len(names) - homeLanguages; others > 1 {
		names = append(names[:homeLanguages], i18n.New("home.other_languages", "count", others))
	}
	return locale.Say(i18n.And(names...))
}

// waitingPage stands in for the home page and for results until the first release, and then becomes them.
func (s *server) waitingPage(w http.ResponseWriter, r *http.Request) error {
	status, err := s.Status(r.Context())
	if err != nil {
		return err
	}
	return s.render(w, r, view{Template: "waiting", Title: i18n.New("page.waiting"), Refresh: waitingRefresh, Data: status})
}

type summaryAnswer struct {
	Pages  int          `json:"pages" doc:"How many pages a search can find, duplicates included."`
	Counts index.Counts `json:"counts" doc:"The total of a search for each site, language, type and collection, the largest first."`
}

func summaryOperation() *operation {
	return &operation{ID: "summary", Summary: i18n.New("api.summary"), Answer: reflect.TypeFor[summaryAnswer]()}
}

func (s *server) summaryAPI(w http.ResponseWriter, r *http.Request) error {
	summary, err := s.indexSummary(r.Context())
	if err != nil && !errors.Is(err, index.ErrNoVersion) {
		return err
	}
	return writeJSON(w, http.StatusOK, summaryAnswer{summary.Pages, summary.Counts.WithEmptyLists()})
}

func (s *server) indexSummary(ctx context.Context) (summaryAnswer, error) {
	summary, err := s.Searcher.Summary(ctx, 0)
	if err != nil {
		return summaryAnswer{}, err
	}
	counts, err := s.Searcher.Counts(ctx)
	return summaryAnswer{summary.Pages, counts}, err
}
