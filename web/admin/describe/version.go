package describe

import (
	"fmt"

	"freshet/internal/journal"
	"freshet/internal/textfmt"
	"freshet/serve/release"
)

// Version is a build in words.
type Version struct{ release.Version }

// PageCount is "-" when it is not known.
func (v Version) PageCount() string {
	if v.Pages == nil {
		return "-"
	}
	return textfmt.Number(*v.Pages)
}

// Size is "-" unless the version is on the disk.
func (v Version) Size() string {
	if v.Bytes == nil {
		return "-"
	}
	return textfmt.Bytes(*v.Bytes)
}

// Gates names what went against the version, then makes the Remarks.
func (v Version) Gates() []string {
	var parts []string
	for _, verdict := range (journal.Release{Verdicts: v.Verdicts}).Failed() {
		parts = append(parts, fmt.Sprintf("%s failed: %s", verdict.Gate, verdict.Detail))
	}
	if parts = append(parts, present(v.Error)...); len(parts) == 0 {
		parts = append(parts, "all passed")
	}
	return append(parts, v.Remarks()...)
}

// Remarks say what the operator did to it, and where it is kept.
func (v Version) Remarks() []string {
	return present(when(v.Forced, "forced"), when(v.Note != "", "note: "+v.Note), when(v.RolledBack, "was rolled back"),
		when(v.Index != "", "in the cluster as "+v.Index))
}
