package web

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"freshet/index"
	"freshet/internal/i18n"
)

// maxCollections bounds the menu. It is longer than the others, since a manual may have many versions.
const maxCollections = 50

var digits = regexp.MustCompile(`[0-9]+`)

// padNumbers makes 3.9 sort before 3.10.
func padNumbers(name string) string {
	return digits.ReplaceAllStringFunc(name, func(number string) string { return fmt.Sprintf("%020s", number) })
}

// collectionMenu offers each collection in place of the one in force. It has no choices where there is nothing to choose.
func collectionMenu(locale i18n.Locale, f form, result index.Result, whole []index.Count, defaults []string) menu {
	const parameter = "collection"
	if len(whole) == 0 && !f.Has(parameter) {
		return menu{}
	}
	// Collections without a match are offered too: the menu is also how a visitor changes version for the next search.
	var offered []index.Count
	if result.Counts != nil {
		offered = slices.Clone(result.Counts.Collections)
	}
	for _, c := range whole {
		if !slices.ContainsFunc(offered, func(counted index.Count) bool { return counted.Value == c.Value }) {
			offered = append(offered, index.Count{Value: c.Value})
		}
	}
	offered = offered[:min(len(offered), maxCollections)]
	slices.SortFunc(offered, func(a, b index.Count) int { return strings.Compare(padNumbers(a.Value), padNumbers(b.Value)) })

	all := locale.Text("filter.all_collections")
	label := func(name string) string {
		if name == index.AnyCollection {
			return all
		}
		return name
	}
	if len(defaults) == 0 {
		return valueMenu(locale, f, "filter.collection", parameter, all, offered, label)
	}
	m := valueMenu(locale, f, "filter.collection", parameter, locale.Text("filter.default_collections", "names", strings.Join(defaults, ", ")), append(offered, index.Count{Value: index.AnyCollection}), label)
	m.Active = true // the default leaves pages out too
	return m
}

// AllCollections is the route of this search in every collection, if only the default ones were searched.
func (r results) AllCollections() string {
	if !r.hasDefaults || r.Has("collection") {
		return ""
	}
	return r.With("collection", index.AnyCollection)
}
