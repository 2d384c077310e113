// Package table turns measurements into lines of a Markdown table, each with its target and its verdict.
package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// Header opens the table.
const Header = "| what | Freshet | against | ratio | target | verdict |\n|---|---|---|---|---|---|"

// Line is one figure, measured once a round.
type Line struct {
	What string
	Ours []float64
	// Against names what Theirs measures. Both are empty for a figure that stands alone.
	Against string
	Theirs  []float64
	// Target is zero for a figure that is only reported.
	Target Target
}

// Target judges a line by its median.
type Target struct {
	text string
	met  func(Line) bool
}

// RatioAtLeast is met if ours, over theirs, reaches the bound.
func RatioAtLeast(bound float64) Target {
	return Target{"ratio ≥ " + Number(bound), func(l Line) bool { return Median(l.ratios()) >= bound }}
}

// RatioAtMost is met if ours, over theirs, does not pass the bound.
func RatioAtMost(bound float64) Target {
	return Target{"ratio ≤ " + Number(bound), func(l Line) bool { return Median(l.ratios()) <= bound }}
}

// AtLeast is met if our figure reaches the bound.
func AtLeast(bound float64) Target {
	return Target{"≥ " + Number(bound), func(l Line) bool { return Median(l.Ours) >= bound }}
}

// Under is a limit, which every round must keep.
func Under(bound float64) Target {
	return Target{"< " + Number(bound), func(l Line) bool { return slices.Max(l.Ours) < bound }}
}

// None is for what must not happen in any round.
func None() Target {
	return Target{"0", func(l Line) bool { return slices.Max(l.Ours) == 0 }}
}

// Add records a round.
func (l *Line) Add(ours, theirs float64) {
	l.Ours, l.Theirs = append(l.Ours, ours), append(l.Theirs, theirs)
}

// ratios are taken round by round, so that a slow minute of the machine weighs on both sides.
func (l Line) ratios() (ratios []float64) {
	for i, theirs := range l.Theirs {
		ratios = append(ratios, l.Ours[i]/theirs)
	}
	return ratios
}

func (l Line) String() string {
	ours, against, ratio, verdict := spread(l.Ours), "", "", ""
	if l.Against != "" {
		ours, against, ratio = Number(Median(l.Ours)), l.Against+": "+Number(Median(l.Theirs)), spread(l.ratios())
	}
	if l.Target.met != nil {
		if verdict = "**missed**"; l.Target.met(l) {
			verdict = "met"
		}
	}
	return "| " + strings.Join([]string{l.What, ours, against, ratio, l.Target.text, verdict}, " | ") + " |"
}

func spread(rounds []float64) string {
	if len(rounds) == 1 {
		return Number(rounds[0])
	}
	return fmt.Sprintf("%s (%s to %s, %d rounds)", Number(Median(rounds)), Number(slices.Min(rounds)), Number(slices.Max(rounds)), len(rounds))
}

// Number writes three significant digits, or a larger number whole.
func Number(n float64) string {
	if math.Abs(n) >= 100 {
		return humanize.Comma(int64(math.Round(n)))
	}
	return fmt.Sprintf("%.3g", n)
}
