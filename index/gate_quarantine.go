package index

import (
	"fmt"
	"slices"
	"strings"

	"freshet/internal/journal"
)

const (
	// A site counts as broken above this share of quarantined pages, or above the gate's limit if that is higher.
	brokenAbove = 0.25
	// A broken site that has most of the pages is left out only if the other sites have this many pages together.
	minSoundPages = 5
)

// SiteHealth counts one site's pages, and those of them that are quarantined.
type SiteHealth struct {
	Name               string
	Pages, Quarantined int
	// Challenged are those of the quarantined pages that only ask whether their visitor is a robot.
	Challenged int
}

// JudgeQuarantined decides on the share of pages held back. examples gives quarantined URLs of one site.
//
// One broken site is left out of the count, whatever its size, so that it cannot block the others.
// Several are left out while they are the minority of both sites and pages. Beyond that the fault is likely ours.
func JudgeQuarantined(sites []SiteHealth, limit float64, examples func(site string, n int) []string) journal.Verdict {
	sites = withoutChallenged(sites)
	var all, sound SiteHealth
	var broken []string
	for _, site := range sites {
		all.add(site)
		if site.Quarantined > 1 && float64(site.Quarantined) > max(limit, brokenAbove)*float64(site.Pages) {
			broken = append(broken, site.Name)
		} else {
			sound.add(site)
		}
	}
	if all.Pages == 0 {
		return unmeasured(journal.QuarantinedGate, journal.Share, limit, "there are no pages")
	}
	const what = "pages are quarantined"
	v := judgeShare(journal.QuarantinedGate, all.Quarantined, all.Pages, limit, what)
	mostlySound := 2*sound.Pages >= all.Pages
	alone := len(broken) == 1 && (mostlySound || sound.Pages >= minSoundPages)
	few := len(broken) > 1 && mostlySound && 2*len(broken) < len(sites)
	if !v.Passed && (alone || few) {
		v = judgeShare(journal.QuarantinedGate, sound.Quarantined, sound.Pages, limit, what)
		v.Detail += fmt.Sprintf("; left out as broken: %s", strings.Join(broken[:min(len(broken), maxNamed)], ", "))
	}
	for _, site := range sites {
		if !v.Passed && site.Quarantined > 0 && len(v.Pages) < maxNamed {
			v.Pages = append(v.Pages, examples(site.Name, maxNamed-len(v.Pages))...)
		}
	}
	return v
}

// withoutChallenged leaves out the pages that are bot challenges, since those are no sign of a fault of ours.
// It keeps them if there is no other page to release.
func withoutChallenged(sites []SiteHealth) (rest []SiteHealth) {
	if !slices.ContainsFunc(sites, func(s SiteHealth) bool { return s.Pages > s.Quarantined }) {
		return sites
	}
	for _, s := range sites {
		if s.Pages > s.Challenged {
			rest = append(rest, SiteHealth{Name: s.Name, Pages: s.Pages - s.Challenged, Quarantined: s.Quarantined - s.Challenged})
		}
	}
	return rest
}

func (s *SiteHealth) add(other SiteHealth) {
	s.Pages += other.Pages
	s.Quarantined += other.Quarantined
}
