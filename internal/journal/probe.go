package journal

import "time"

// ProbePath names the control page that a Probe line is about.
type ProbePath string

// The two paths that are measured.
const (
	NightlyPath ProbePath = "nightly"
	FastPath    ProbePath = "fast"
)

// ProbeVerdict is what became of a control word's promise.
type ProbeVerdict string

// Each word gets one line with a verdict, as soon as that is known.
const (
	Kept       ProbeVerdict = "kept"
	Missed     ProbeVerdict = "missed"
	Unmeasured ProbeVerdict = "no_data" // the probe was not running when it mattered
)

// Probe records that a control word went up, a step that it took, or the verdict on it.
type Probe struct {
	At   time.Time `json:"at"`
	Path ProbePath `json:"path"`
	Word string    `json:"word"`
	// Published is when the word went up. A word belongs to the local day of that time.
	Published time.Time `json:"published"`
	// Step was Reached at the time of the step line that confirms it; Searchable, when the probe's search first hit.
	Step    StepName     `json:"step,omitempty"`
	Reached time.Time    `json:"reached,omitzero"`
	Verdict ProbeVerdict `json:"verdict,omitempty"`
	// HeldUp tells, in a line of its own, of a fault that stands in the word's way.
	HeldUp string `json:"held_up,omitempty"`
	// Cause says in plain words why a word was missed or not measured.
	Cause string `json:"cause,omitempty"`
}

// Stream implements Event.
func (Probe) Stream() Stream { return "probes" }

// When implements Event.
func (p Probe) When() time.Time { return p.At }
