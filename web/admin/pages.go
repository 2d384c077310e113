package admin

import (
	"cmp"
	"net/http"
	"slices"
)

// An adminPage shows what Load returns, and a script gets that as JSON.
type adminPage struct {
	Path string
	// Local pages are for commands only, and have no template.
	Local bool
	Load  func(exchange) (any, error)

	Title, Template string
	// Under is the tab of a page that has none of its own.
	Under string
	// Unused, if set, reports whether the page's feature is off. It then gets no tab.
	Unused func() bool
	// Live pages are cheap to make, and keep themselves up to date.
	Live bool
}

func (s *Server) showPage(x exchange, p adminPage) error {
	v := view{Template: p.Template, Title: p.Title, Tab: cmp.Or(p.Under, p.Path), Live: p.Live}
	// The job is read first, so that a page which says that it has ended also shows what it did.
	if j, err := s.jobs.find(x.param("job")); err == nil {
		v.Job = new(j.report())
	}
	var err error
	if v.Data, err = p.Load(x); err != nil {
		return err
	}
	if x.wantsJSON() {
		return x.sendJSON(http.StatusOK, v.Data)
	}
	return s.render(x, http.StatusOK, v)
}

// tabs returns the pages of the console's navigation.
func (s *Server) tabs() (tabs []adminPage) {
	for _, t := range s.topics() {
		tabs = append(tabs, slices.DeleteFunc(t.pages, func(p adminPage) bool { return p.Local || p.Under != "" || (p.Unused != nil && p.Unused()) })...)
	}
	return tabs
}
