package journal

import (
	"time"

	"freshet/internal/i18n"
)

// ProbePath names the control page that a Probe line is about.
type ProbePath string

// The two paths that are measured.
const (
	NightlyPath ProbePath = "nightly"
	FastPath    ProbePath = "fast"
)

// ProbeVerdict says whether a control word became searchable within the promised time.
type ProbeVerdict string

// Each word gets one line with a verdict, as soon as that is known.
const (
	Kept       ProbeVerdict = "kept"
	Missed     ProbeVerdict = "missed"
	Unmeasured ProbeVerdict = "no_data" // the probe was not running when it mattered
)

// Probe records that a control word was published, a step that it took, or the verdict on it.
type Probe struct {
	At   time.Time `json:"at"`
	Path ProbePath `json:"path"`
	Word string    `json:"word"`
	// Published is when the word appeared on its control page. A word belongs to the local day of that time.
	Published time.Time `json:"published"`
	// Reached is when the word took Step: the time of the matching Step line or, for Searchable, of the probe's first hit.
	Step    StepName     `json:"step,omitempty"`
	Reached time.Time    `json:"reached,omitzero"`
	Verdict ProbeVerdict `json:"verdict,omitempty"`
	// HeldUp describes a fault that is delaying the word. It gets a line of its own.
	HeldUp string `json:"held_up,omitempty"`
	// Cause says in plain words why a word was missed or not measured.
	Cause string `json:"cause,omitempty"`
	// Reason is Cause or HeldUp as a code. Older lines have none.
	Reason i18n.Message `json:"reason,omitzero"`
}

// Stream implements Event.
func (Probe) Stream() Stream { return "probes" }

// When implements Event.
func (p Probe) When() time.Time { return p.At }
