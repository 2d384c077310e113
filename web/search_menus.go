package web

import (
	"slices"
	"strings"
	"time"

	"freshet/index"
	"freshet/internal/i18n"
)

// menuLength bounds a menu. Any other site is one `site:` away.
const menuLength = 12

// A menu is one filter above the results.
type menu struct {
	// Name is the code of its message.
	Name string
	// Label is the choice in force, and Active whether it is other than the default.
	Label   string
	Active  bool
	Choices []choice
	// Counting turns the choices' counts on or off, in a menu that has any.
	Counting *choice
}

// ID names the menu for styles and scripts, the same in every language.
func (m menu) ID() string { return i18n.English.Text(m.Name) }

type choice struct {
	Label, Href string
	// Pages is 0 unless counts were asked for.
	Pages   int
	Current bool
}

// menus offers the values among the matches when these were counted, and otherwise those of the whole index.
func menus(locale i18n.Locale, f form, result index.Result, summary index.Summary, defaultCollections []string) []menu {
	if result.Counts != nil && result.Corrected != "" { // the counts are those of the correction
		f = f.with("q", result.Corrected)
	}
	var values index.Counts
	if result.Counts != nil && result.Total > 0 { // partial matches are not counted
		values = *result.Counts
	} else {
		values = likelyValues(result.Hits, summary.Counts)
	}
	var all []menu
	if m := collectionMenu(locale, f, result, summary.Counts.Collections, defaultCollections); m.Choices != nil {
		all = append(all, m)
	}
	add := func(name, parameter, anyLabel string, counts []index.Count, label func(string) string) {
		if parameter != "type" { // there are only a few more types
			counts = counts[:min(len(counts), menuLength)]
		}
		if len(counts) > 1 || f.Has(parameter) || (result.Counts != nil && len(counts) > 0) {
			all = append(all, valueMenu(locale, f, name, parameter, anyLabel, counts, label))
		}
	}
	add("filter.site", "site", locale.Text("filter.all_sites"), withChosenPath(f, values.Sites), func(site string) string { return site })
	add("filter.language", "lang", locale.Text("filter.any_language"), values.Languages, func(code string) string { return i18n.Capitalize(locale.LanguageName(code)) })
	add("filter.type", "type", locale.Text("filter.any_type"), values.Types, func(value string) string { return typeName(locale, value) })
	return append(all, dateMenu(locale, f))
}

// withChosenPath keeps the path of a chosen site with each site that was counted under it, or its link would list more than its count.
func withChosenPath(f form, sites []index.Count) []index.Count {
	chosen := strings.TrimSpace(f.Get("site"))
	if _, rest, ok := strings.Cut(chosen, "://"); ok {
		chosen = rest
	}
	_, path, _ := strings.Cut(chosen, "/")
	sites = slices.Clone(sites)
	for i, site := range sites {
		if path != "" && site.Pages > 0 && len(f.Values["site"]) == 1 {
			sites[i].Value += "/" + path
		}
	}
	return sites
}

// likelyValues lists the index's values without counts, led by the sites that are known to match.
func likelyValues(hits []index.Hit, whole index.Counts) index.Counts {
	add := func(list []index.Count, more ...index.Count) []index.Count {
		for _, c := range more {
			if len(list) == menuLength {
				break
			}
			if c.Pages = 0; c.Value != "" && !slices.Contains(list, c) {
				list = append(list, c)
			}
		}
		return list
	}
	var sites []index.Count
	for _, hit := range hits {
		sites = add(sites, index.Count{Value: hit.Site})
	}
	types := slices.Clone(whole.Types)
	for i := range types {
		types[i].Pages = 0
	}
	return index.Counts{Sites: add(sites, whole.Sites...), Languages: add(nil, whole.Languages...), Types: types}
}

func valueMenu(locale i18n.Locale, f form, name, parameter, anyLabel string, counts []index.Count, label func(string) string) menu {
	current := f.Values[parameter]
	for _, value := range slices.Backward(current) {
		if !slices.ContainsFunc(counts, func(c index.Count) bool { return c.Value == value }) {
			counts = slices.Concat([]index.Count{{Value: value}}, counts)
		}
	}
	choices := []choice{{Label: anyLabel, Href: f.with(parameter, "").route(), Current: len(current) == 0}}
	for _, c := range counts {
		if c.Value != "" {
			choices = append(choices, choice{label(c.Value), f.with(parameter, c.Value).route(), c.Pages, slices.Contains(current, c.Value)})
		}
	}
	m := newMenu(name, choices)
	m.Counting = &choice{Label: locale.Text("filter.show_counts"), Href: f.with("counts", "true").route()}
	if counted, _ := f.flag("counts"); counted {
		m.Counting = &choice{Label: locale.Text("filter.hide_counts"), Href: f.with("counts", "").route()}
	}
	return m
}

func dateMenu(locale i18n.Locale, f form) menu {
	undated := f.with("past", "").with("after", "").with("before", "")
	var span []string
	for _, bound := range []string{"after", "before"} {
		if f.Has(bound) {
			span = append(span, locale.Text("filter."+bound, "date", dateParameter(f.Get(bound))))
		}
	}
	choices := []choice{{Label: locale.Text("filter.any_time"), Href: undated.route(), Current: !f.Has("past") && span == nil}}
	for _, p := range periods {
		choices = append(choices, choice{Label: locale.Text(p.Label), Href: undated.with("past", p.Name).route(), Current: f.Get("past") == p.Name})
	}
	if span != nil {
		choices = append(choices, choice{Label: locale.Text("filter.published", "span", strings.Join(span, ", ")), Href: f.route(), Current: true})
	}
	return newMenu("filter.date", choices)
}

// dateParameter reads a date that the search has accepted.
func dateParameter(value string) i18n.Message {
	t, _ := time.Parse(time.DateOnly, strings.TrimSpace(value))
	return i18n.Date(t)
}

func sortMenu(locale i18n.Locale, f form) menu {
	byDate := f.Get("sort") == "date"
	return newMenu("filter.order", []choice{
		{Label: locale.Text("filter.best"), Href: f.with("sort", "").route(), Current: !byDate},
		{Label: locale.Text("filter.newest"), Href: f.with("sort", "date").route(), Current: byDate},
	})
}

// newMenu takes the first choice for the default.
func newMenu(name string, choices []choice) menu {
	m := menu{Name: name, Choices: choices}
	var labels []string
	for i, c := range choices {
		if c.Current {
			labels, m.Active = append(labels, c.Label), i > 0
		}
	}
	m.Label = strings.Join(labels, ", ")
	return m
}
