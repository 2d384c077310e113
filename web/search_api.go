package web

import (
	"errors"
	"net/http"
	"reflect"
	"slices"
	"time"
	"unicode/utf8"

	"freshet/index"
	"freshet/internal/i18n"
	"freshet/internal/nullable"
	"freshet/internal/page"
)

// SearchAnswer is the body of /api/v1/search. What is not known is nil.
type SearchAnswer struct {
	Version             *string       `json:"version" doc:"The version of the index that answered; null before the first release."`
	Total               int           `json:"total" doc:"How many pages match in full. Duplicates count once."`
	TotalIsLowerBound   bool          `json:"total_is_lower_bound" doc:"More pages may match; counts=true gives the exact total."`
	PartialTotal        int           `json:"partial_total" doc:"How many partial matches follow those. There are none beside ten or more full ones."`
	PartialIsLowerBound bool          `json:"partial_total_is_lower_bound" doc:"More pages may match in part."`
	MeaningTotal        int           `json:"meaning_total" doc:"How many more pages are listed for their meaning alone. It is 0 without a model."`
	Hits                []SearchHit   `json:"hits"`
	Correction          *string       `json:"correction" doc:"A query to offer as \"did you mean\"."`
	Corrected           *string       `json:"corrected" doc:"With correct=true: the query that was answered in place of the one that was asked."`
	ReadAsWords         []string      `json:"read_as_words" doc:"The parts of the query that look like filters but are none, such as after:lunch."`
	DefaultCollections  []string      `json:"default_collections" doc:"The collections that are searched when a request names none. Empty is all."`
	Counts              *index.Counts `json:"counts" doc:"The total that each site, language, type and collection would give; null unless counts=true."`
}

// SearchHit is one page of a SearchAnswer. Every text is plain.
type SearchHit struct {
	URL          string          `json:"url"`
	Title        string          `json:"title"`
	Snippet      string          `json:"snippet" doc:"Empty where the page forbids an excerpt."`
	Section      *SearchSection  `json:"section" doc:"The part of the page that matches best, and that the snippet is from; null for the top of the page."`
	MoreSections []SearchSection `json:"more_sections" doc:"Up to two other parts of the page that match well."`
	Published    *time.Time      `json:"published"`
	Seen         *time.Time      `json:"seen" doc:"When the site last served or confirmed the page."`
	Site         string          `json:"site" doc:"What the site parameter takes."`
	Lang         *string         `json:"lang" doc:"An ISO 639 code."`
	Type         page.Type       `json:"type" doc:"The kind of document, such as html, pdf or txt."`
	Collection   *string         `json:"collection" doc:"What the collection parameter takes; null for a page of none."`
	Pinned       bool            `json:"pinned" doc:"The operator has put this page first for this query."`
	ByMeaning    bool            `json:"by_meaning" doc:"The words alone would not have found this page."`
	Score        float64         `json:"score" doc:"Comparable only within one answer."`
	TitleMarks   []page.Span     `json:"title_marks" doc:"Where the query matched, in Unicode code points; end is exclusive."`
	SnippetMarks []page.Span     `json:"snippet_marks" doc:"As title_marks."`
	Missing      []string        `json:"missing" doc:"The query's words that a partial match lacks."`
	MoreFromSite bool            `json:"more_from_site" doc:"With spread=true: further hits of this site were moved down."`
	Explanation  []index.Factor  `json:"explanation,omitempty" doc:"With explain=true: the parts of the score."`
}

// SearchSection is a part of a hit's page.
type SearchSection struct {
	Title      string      `json:"title"`
	URL        string      `json:"url" doc:"The page's address with the section's fragment."`
	TitleMarks []page.Span `json:"title_marks" doc:"As the hit's title_marks."`
}

func newSearchSection(s index.Section) SearchSection {
	return SearchSection{Title: s.Title, URL: s.URL, TitleMarks: codePoints(s.Title, s.TitleMarks)}
}

// NewSearchAnswer puts a result in the shape of the API.
func NewSearchAnswer(r index.Result) SearchAnswer {
	answer := SearchAnswer{
		Version: nullable.IfZero(r.Version), Total: r.Total, TotalIsLowerBound: r.TotalIsLowerBound,
		MeaningTotal: r.MeaningTotal, PartialTotal: r.PartialTotal, PartialIsLowerBound: r.PartialIsLowerBound, ReadAsWords: nullable.EmptyIfNil(r.ReadAsWords),
		DefaultCollections: nullable.EmptyIfNil(r.DefaultCollections),
		Hits:               make([]SearchHit, len(r.Hits)), Correction: nullable.IfZero(r.Correction), Corrected: nullable.IfZero(r.Corrected),
	}
	if r.Counts != nil {
		answer.Counts = new(r.Counts.WithEmptyLists())
	}
	for i, h := range r.Hits {
		answer.Hits[i] = SearchHit{
			URL: h.URL, Title: h.Title, Snippet: h.Snippet,
			Published: nullable.IfZero(h.Published.UTC()), Seen: nullable.IfZero(h.Seen.UTC()),
			Site: h.Site, Lang: nullable.IfZero(h.Lang), Type: h.Type, Score: h.Score,
			Collection: nullable.IfZero(h.Collection), Pinned: h.Pinned, ByMeaning: h.ByMeaning,
			TitleMarks: codePoints(h.Title, h.TitleMarks), SnippetMarks: codePoints(h.Snippet, h.SnippetMarks),
			Missing: nullable.EmptyIfNil(h.Missing), MoreFromSite: h.MoreFromSite, Explanation: h.Explanation,
			MoreSections: make([]SearchSection, len(h.MoreSections)),
		}
		if h.Section != nil {
			answer.Hits[i].Section = new(newSearchSection(*h.Section))
		}
		for j, section := range h.MoreSections {
			answer.Hits[i].MoreSections[j] = newSearchSection(section)
		}
	}
	return answer
}

func searchOperation() *operation {
	return &operation{
		ID: "search", Summary: i18n.New("api.search"), Answer: reflect.TypeFor[SearchAnswer](), Limited: true,
		Parameters: slices.Concat([]parameter{
			textParameter("q", i18n.New("api.q"), "river"),
			numberParameter("limit", i18n.New("api.limit"), pageSize, 1, index.MaxLimit),
			numberParameter("offset", i18n.New("api.offset", "depth", index.MaxDepth), 0, 0, index.MaxDepth-1),
			choiceParameter("sort", i18n.New("api.sort"), "relevance", "date"),
		}, filterParameters(), []parameter{
			flagParameter("prefix", i18n.New("api.prefix")),
			flagParameter("correct", i18n.New("api.correct")),
			flagParameter("words_only", i18n.New("api.words_only")),
			flagParameter("counts", i18n.New("api.counts")),
			flagParameter("spread", i18n.New("api.spread")),
			flagParameter("explain", i18n.New("api.explain")),
		}),
	}
}

func filterParameters() []parameter {
	return []parameter{
		textParameter("site", i18n.New("api.site"), "docs.example.org"),
		textParameter("collection", i18n.New("api.collection"), "*"),
		textParameter("lang", i18n.New("api.lang"), "en"),
		choiceParameter("type", i18n.New("api.type"), fileTypes()...),
		textParameter("after", i18n.New("api.after"), "2026-01-31"),
		textParameter("before", i18n.New("api.before"), "2026-01-31"),
		choiceParameter("past", i18n.New("api.past"), "day", "week", "month", "year"),
	}
}

func (s *server) searchAPI(w http.ResponseWriter, r *http.Request) error {
	req, err := apiRequest(parameters(r))
	allowance := s.searches
	if req.Prefix && req.Limit <= maxSuggestions { // one is sent for each key that is typed
		allowance = s.suggestions
	}
	if err := allowance.admit(w, r); err != nil {
		return err
	}
	if err != nil {
		return err
	}
	result, err := s.search(w, r, req)
	if err != nil && !errors.Is(err, index.ErrNoVersion) {
		return err
	}
	if err == nil && !req.Prefix { // every key on the way to a word would count
		s.noteOutcome(r, result)
	}
	return writeJSON(w, http.StatusOK, NewSearchAnswer(result))
}

func apiRequest(f form) (index.Request, error) {
	req, err := f.request(time.Now())
	var faults [7]error
	req.Offset, faults[0] = f.number("offset", 0, 0, index.MaxDepth-1)
	req.Limit, faults[1] = f.number("limit", min(pageSize, index.MaxDepth-req.Offset), 1, index.MaxLimit)
	req.Spread, faults[2] = f.flag("spread")
	req.Explain, faults[3] = f.flag("explain")
	req.Prefix, faults[4] = f.flag("prefix")
	req.Correct, faults[5] = f.flag("correct")
	req.WordsOnly, faults[6] = f.flag("words_only")
	return req, errors.Join(err, errors.Join(faults[:]...))
}

// codePoints recounts marks in characters, since a JSON client never sees our bytes.
func codePoints(text string, marks []page.Span) []page.Span {
	spans := []page.Span{}
	at := 0
	for _, p := range splitAtMarks(text, marks) {
		end := at + utf8.RuneCountInString(p.Text)
		if p.Match {
			spans = append(spans, page.Span{Start: at, End: end})
		}
		at = end
	}
	return spans
}
