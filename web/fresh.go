package web

import (
	"net/http"
	"reflect"
	"time"

	"freshet/freshness/probe"
	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/latency"
	"freshet/internal/nullable"
	"freshet/internal/page"
)

// recentWords is how many words the page lists.
const recentWords = 8

type freshView struct {
	probe.Path
	Fast    bool
	Word    probe.Word
	Steps   []stepView
	Recent  []probe.Word
	Chart   chart
	Version string
	Built   time.Time
	Pages   latency.Table
	Routes  []routeTimes
	// Withheld says that Pages is left out, since it would count hidden ones.
	Withheld bool
}

// A stepView is one step of the page path. At is zero until it is reached.
type stepView struct {
	// Name is the code of its message.
	Name string
	At   time.Time
	// After is the time since the step before, and Next marks the first step not yet taken.
	After i18n.Message
	Next  bool
	// Stopped marks a step that the page is not heading for.
	Stopped bool
}

// routeTimes are the rows of one route.
type routeTimes struct {
	Route page.Route
	Rows  []spanTimes
}

type spanTimes struct {
	Name, Median, P95 i18n.Message
	Sample            int
}

var spanNames = map[latency.Span]i18n.Message{
	latency.ToFound: i18n.New("step.to_found"), latency.ToIndexed: i18n.New("step.to_indexed"),
	latency.ToSearchable: i18n.New("step.to_searchable"), latency.Whole: i18n.New("step.whole"),
}

func (s *server) nightlyPage(w http.ResponseWriter, r *http.Request) error {
	report := s.Fresh()
	return s.freshPage(w, r, i18n.New("page.freshness"), freshView{Path: report.Nightly}, report)
}

func (s *server) fastPage(w http.ResponseWriter, r *http.Request) error {
	report := s.Fresh()
	return s.freshPage(w, r, i18n.New("page.fast"), freshView{Path: report.Fast, Fast: true}, report)
}

func (s *server) freshPage(w http.ResponseWriter, r *http.Request, title i18n.Message, v freshView, report probe.Report) error {
	if len(v.Words) == 0 {
		return errUnavailable
	}
	// A source or a link may lead our crawler here under any other name. That copy would hold the word too.
	if !fromOwnCrawler(r) || readerOf(r).chosen {
		w.Header().Set("X-Robots-Tag", s.Config.Bot.Name+": noindex")
	}
	v.Next = v.Next.In(s.Config.Timezone.Location)
	v.Word, v.Recent = v.Words[0], v.Words[:min(len(v.Words), recentWords)]
	v.Steps = pathSteps(v.Word.Published, v.Word.Found, v.Word.Indexed, v.Word.Searchable)
	v.Chart = newChart(v.Words, v.Fast, time.Now().In(s.Config.Timezone.Location))
	if v.Withheld = !s.seesTotals(r); v.Withheld {
		report.Pages = latency.Table{}
	}
	v.Version, v.Built, v.Pages, v.Routes = report.Version, report.Built, report.Pages, byRoute(report.Pages)
	return s.render(w, r, view{Template: "fresh", Title: title, Data: v})
}

func fromOwnCrawler(r *http.Request) bool { return "http://"+r.Host == page.ControlOrigin }

func pathSteps(published, found, indexed, searchable time.Time) []stepView {
	steps := []stepView{{Name: "step.published", At: published}, {Name: "step.found", At: found}, {Name: "step.indexed", At: indexed}, {Name: "step.searchable", At: searchable}}
	for i := 1; i < len(steps); i++ {
		before, step := steps[i-1].At, &steps[i]
		if step.Next = step.At.IsZero() && !before.IsZero(); !before.IsZero() && !step.At.Before(before) {
			if step.After = i18n.New("step.at_once"); step.At.Sub(before) >= time.Millisecond {
				step.After = i18n.New("step.later", "time", i18n.Duration(step.At.Sub(before)))
			}
		}
	}
	return steps
}

func byRoute(table latency.Table) (routes []routeTimes) {
	say := func(seconds float64) i18n.Message {
		return i18n.Duration(time.Duration(seconds * float64(time.Second)))
	}
	for _, row := range table.Rows {
		if len(routes) == 0 || routes[len(routes)-1].Route != row.Route {
			routes = append(routes, routeTimes{Route: row.Route})
		}
		last := &routes[len(routes)-1]
		last.Rows = append(last.Rows, spanTimes{spanNames[row.Span], say(row.Median), say(row.P95), row.Sample})
	}
	return routes
}

type freshAnswer struct {
	Nightly []wordAnswer   `json:"nightly" doc:"The words of /fresh in the last 30 days, newest first."`
	Fast    []wordAnswer   `json:"fast" doc:"Those of /fresh/fast."`
	Summary freshSummary   `json:"summary" doc:"The sentences that the two pages open with."`
	Version *string        `json:"version" doc:"The version in service."`
	Built   *time.Time     `json:"built"`
	Pages   *latency.Table `json:"real_pages" doc:"How long real pages took in the last 30 days, by route and step. Null if that would count pages that you may not see."`
}

type freshSummary struct {
	Nightly string `json:"nightly"`
	Fast    string `json:"fast"`
}

type wordAnswer struct {
	Word       string                `json:"word"`
	Published  time.Time             `json:"published"`
	Found      *time.Time            `json:"found"`
	Indexed    *time.Time            `json:"indexed"`
	Searchable *time.Time            `json:"searchable" doc:"When the probe's search first returned the page."`
	Verdict    *journal.ProbeVerdict `json:"verdict" doc:"kept, missed or no_data; null until it is known."`
	Cause      *string               `json:"cause" doc:"Why it was missed or not measured, or where it now stands."`
}

func freshOperation() *operation {
	return &operation{ID: "fresh", Summary: i18n.New("api.fresh"), Answer: reflect.TypeFor[freshAnswer]()}
}

func (s *server) freshAPI(w http.ResponseWriter, r *http.Request) error {
	report := s.Fresh()
	pages := &report.Pages
	if !s.seesTotals(r) {
		pages = nil
	}
	return writeJSON(w, http.StatusOK, freshAnswer{
		Nightly: wordAnswers(report.Nightly), Fast: wordAnswers(report.Fast),
		Summary: freshSummary{report.Nightly.Summary.String(), report.Fast.Summary.String()},
		Version: nullable.IfZero(report.Version), Built: nullable.IfZero(report.Built.UTC()), Pages: pages,
	})
}

func wordAnswers(path probe.Path) []wordAnswer {
	answers := make([]wordAnswer, len(path.Words))
	for i, w := range path.Words {
		if i == 0 && w.Verdict == "" {
			w.Cause = path.Position
		}
		answers[i] = wordAnswer{w.Text, w.Published, nullable.IfZero(w.Found), nullable.IfZero(w.Indexed), nullable.IfZero(w.Searchable), nullable.IfZero(w.Verdict), nullable.IfZero(w.Cause.String())}
	}
	return answers
}
