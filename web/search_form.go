package web

import (
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"freshet/index"
	"freshet/internal/i18n"
	"freshet/internal/page"
)

// A period is a choice of the date filter.
type period struct {
	Name, Label string
	Days        int
}

var periods = []period{{"day", "filter.past_day", 1}, {"week", "filter.past_week", 7}, {"month", "filter.past_month", 31}, {"year", "filter.past_year", 366}}

// A filter is a parameter that stands for an operator of the query language.
type filter struct {
	Name, Operator string
	// Valid keeps a value from being anything more than one operand.
	Valid func(string) bool
	Want  i18n.Message
}

var (
	sitePattern = regexp.MustCompile(`^[^\p{Z}\p{C}"()]+$`) // a count here would cost every start 10 ms
	codePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]{0,15}$`)
	filters     = []filter{
		{"site", "site:", isSite, i18n.New("problem.want_site")},
		{"collection", "collection:", isCollection, i18n.New("problem.want_collection")},
		{"lang", "lang:", codePattern.MatchString, i18n.New("problem.want_language")},
		{"type", "filetype:", isType, anyOf(fileTypes())},
		{"after", "after:", isDate, i18n.New("problem.want_date")},
		{"before", "before:", isDate, i18n.New("problem.want_date")},
	}
	// filterNames is every parameter that leaves pages out.
	filterNames = []string{"site", "collection", "lang", "type", "after", "before", "past"}
)

func anyOf(values []string) i18n.Message {
	var choices []i18n.Message
	for _, value := range values {
		choices = append(choices, i18n.Plain(value))
	}
	return i18n.Or(choices...)
}

func isType(s string) bool { return slices.Contains(fileTypes(), strings.ToLower(s)) }

func isCollection(s string) bool {
	_, err := page.CollectionName(s)
	return err == nil || s == index.AnyCollection
}

func isDate(s string) bool {
	_, err := time.Parse(time.DateOnly, s)
	return err == nil
}

// maxRepeats is how many values of a filter one request may name.
const maxRepeats = 20

// singleValued are the parameters for which two values have no meaning.
var singleValued = []string{"q", "after", "before", "past", "sort", "counts", "spread", "explain", "prefix", "correct", "limit", "offset", "page", "url", "feed", "format", "older"}

// form is a request's parameters. The page and the API read a search from it in the same way.
type form struct{ url.Values }

// parameters reads a query string as browsers do. net/url would drop a pair that holds a semicolon or a lone %.
func parameters(r *http.Request) form {
	values := url.Values{}
	for pair := range strings.SplitSeq(r.URL.RawQuery, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if plain, err := url.QueryUnescape(value); err == nil {
			value = plain
		} else {
			value = strings.ReplaceAll(value, "+", " ")
		}
		value = strings.ToValidUTF8(value, "\uFFFD")
		if value != "" && len(values[name]) <= maxRepeats && !slices.Contains(values[name], value) {
			values.Add(name, value)
		}
	}
	return form{values}
}

// checkRepeats refuses a repeated parameter of which some values would be ignored.
func (f form) checkRepeats() error {
	for _, name := range singleValued {
		if len(f.Values[name]) > 1 {
			return badRequest("problem.repeated", "name", name)
		}
	}
	for _, name := range filterNames {
		if len(f.Values[name]) > maxRepeats {
			return badRequest("problem.repeated_often", "name", name, "limit", maxRepeats)
		}
	}
	return nil
}

// request reads the query, its filters and its order.
func (f form) request(now time.Time) (index.Request, error) {
	filter, err := f.filter(now)
	if err != nil {
		return index.Request{}, err
	}
	req := index.Request{Query: f.Get("q"), Filter: filter}
	switch f.Get("sort") {
	case "", "relevance":
	case "date":
		req.Sort = index.ByDate
	default:
		return req, badRequest("problem.bad_sort")
	}
	req.Counts, err = f.flag("counts")
	return req, err
}

// filter puts the parameters that leave pages out into the query language. A repeated one allows any of its values.
func (f form) filter(now time.Time) (string, error) {
	if err := f.checkRepeats(); err != nil {
		return "", err
	}
	var operators []string
	for _, filter := range filters {
		var choices []string
		for _, value := range f.Values[filter.Name] {
			if value = strings.TrimSpace(value); value == "" {
				continue
			}
			if !filter.Valid(value) {
				return "", badRequest("problem.bad_value", "name", filter.Name, "want", filter.Want)
			}
			choices = append(choices, filter.Operator+value)
		}
		if len(choices) > 1 {
			choices = []string{"(" + strings.Join(choices, " OR ") + ")"}
		}
		operators = append(operators, choices...)
	}
	if f.Has("past") {
		i := slices.IndexFunc(periods, func(p period) bool { return p.Name == f.Get("past") })
		if i < 0 {
			return "", badRequest("problem.bad_past")
		}
		// A date without a time is kept as midnight UTC, which may still lie ahead when that day has begun in the east.
		from, until := now.UTC().AddDate(0, 0, -periods[i].Days), now.UTC().AddDate(0, 0, 1)
		operators = append(operators, "after:"+from.Format(time.RFC3339), "before:"+until.Format(time.RFC3339))
	}
	return strings.Join(operators, " "), nil
}

// usableFilters returns the parameters that leave pages out, unless one of them is mistyped.
func (f form) usableFilters() url.Values {
	filter, err := f.filter(time.Now())
	if err == nil {
		_, err = index.Narrow("", filter)
	}
	if err != nil {
		return nil
	}
	return f.only(filterNames...).Values
}

func (f form) filtered() bool { return slices.ContainsFunc(filterNames, f.Has) }

func (f form) number(name string, fallback, least, most int) (int, error) {
	if !f.Has(name) {
		return fallback, nil
	}
	n, err := strconv.Atoi(strings.TrimSpace(f.Get(name)))
	if err != nil || n < least || n > most {
		return 0, badRequest("problem.bad_number", "name", name, "least", least, "most", strconv.Itoa(most))
	}
	return n, nil
}

func (f form) flag(name string) (bool, error) {
	if !f.Has(name) {
		return false, nil
	}
	on, err := strconv.ParseBool(f.Get(name))
	if err != nil {
		return false, badRequest("problem.bad_flag", "name", name)
	}
	return on, nil
}

// only drops every parameter but those named.
func (f form) only(names ...string) form {
	kept := maps.Clone(f.Values)
	maps.DeleteFunc(kept, func(name string, _ []string) bool { return !slices.Contains(names, name) })
	return form{kept}
}

// with sets one parameter in a copy, or drops it if the value is empty.
func (f form) with(name, value string) form {
	changed := maps.Clone(f.Values)
	changed.Set(name, value)
	if value == "" {
		changed.Del(name)
	}
	return form{changed}
}

// route is the address of the search page for these parameters.
func (f form) route() string { return "/search?" + f.Encode() }

func isSite(value string) bool {
	return utf8.RuneCountInString(value) <= 300 && sitePattern.MatchString(value)
}
