package journal

import (
	"time"

	"freshet/internal/page"
)

// StepName is a step of the page path that Freshet itself takes.
type StepName string

// The steps after a page is published.
const (
	Found      StepName = "found"
	Indexed    StepName = "indexed"
	Searchable StepName = "searchable"
)

// Step says that a new or changed page has taken a step. It repeats the earlier times, so one line measures the path.
type Step struct {
	At       time.Time  `json:"at"`
	Step     StepName   `json:"step"`
	URL      string     `json:"url"`
	Revision uint64     `json:"revision"`
	Source   string     `json:"source,omitempty"`
	Route    page.Route `json:"route,omitempty"`
	// Update marks a page that was searchable before. Backlog marks a page that existed before its source was added.
	Update  bool `json:"update,omitempty"`
	Backlog bool `json:"backlog,omitempty"`
	// Control marks a control page, which the figures about real pages leave out.
	Control bool `json:"control,omitempty"`
	// Version is the version that took the page. On the fast path there is none.
	Version string `json:"version,omitempty"`

	Published time.Time `json:"published,omitzero"`
	Found     time.Time `json:"found,omitzero"`
	Indexed   time.Time `json:"indexed,omitzero"`
}

// Stream implements Event.
func (Step) Stream() Stream { return "steps" }

// When implements Event.
func (s Step) When() time.Time { return s.At }
