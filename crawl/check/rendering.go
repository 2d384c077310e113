package check

import (
	"freshet/crawl/render"
	"freshet/internal/nullable"
)

// Rendering is what happened to a page in the browser.
type Rendering struct {
	// Moved is the page that a script led to.
	Moved *string `json:"moved"`
	// Missing are the scripts and data that the page did not get, each with the reason.
	Missing []string `json:"missing"`
}

// RenderingOf describes a rendered page.
func RenderingOf(rendered render.Rendered) *Rendering {
	r := &Rendering{Moved: nullable.IfZero(rendered.Moved), Missing: []string{}}
	for _, m := range rendered.Missing {
		r.Missing = append(r.Missing, m.URL+": "+m.Cause.String())
	}
	return r
}
