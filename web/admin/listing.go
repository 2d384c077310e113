package admin

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"freshet/web/admin/api"
)

const perPage = 50

// listing is one page of a long list.
type listing[T any] struct {
	api.List[T]

	query url.Values
}

// list filters by the words in q, which must all occur in an item's text, and cuts out the page that is asked for.
func list[T any](x exchange, all []T, text func(T) string) listing[T] {
	if wanted := strings.Fields(strings.ToLower(x.param("q"))); len(wanted) > 0 {
		all = slices.DeleteFunc(slices.Clone(all), func(item T) bool {
			has := strings.ToLower(text(item))
			return slices.ContainsFunc(wanted, func(word string) bool { return !strings.Contains(has, word) })
		})
	}
	l := pageOf(all, x.number("page", 1), x.number("per_page", perPage))
	l.query = x.r.URL.Query()
	l.query.Del("job")
	return l
}

func pageOf[T any](all []T, page, size int) listing[T] {
	pages := max(len(all)-1, 0)/size + 1
	page = min(max(page, 1), pages)
	rest := all[(page-1)*size:]
	return listing[T]{List: api.List[T]{Items: append([]T{}, rest[:min(size, len(rest))]...), Total: len(all), Page: page, Pages: pages}}
}

// The rest is for the templates.

func (l listing[T]) Param(name string) string { return l.query.Get(name) }
func (l listing[T]) Filtered() bool           { return l.Param("q")+l.Param("show") != "" }
func (l listing[T]) Unshown() int             { return l.Total - len(l.Items) }

// Turn returns the link to the page that is by pages further on, or "" if there is none.
func (l listing[T]) Turn(by int) string {
	if l.Page+by < 1 || l.Page+by > l.Pages {
		return ""
	}
	l.query.Set("page", strconv.Itoa(l.Page+by))
	return "?" + l.query.Encode()
}
