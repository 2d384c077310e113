package robots

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// An audience is how closely some User-agent lines address us.
type audience int

const (
	others audience = iota
	everyone
	us
)

func audienceOf(value, agent string) audience {
	if value == "*" || strings.HasPrefix(value, "* ") || strings.HasPrefix(value, "*\t") {
		return everyone
	}
	if token := productToken(value); token != "" && token == agent {
		return us
	}
	return others
}

// A group is some User-agent lines and the rules after them.
type group struct {
	audience audience
	rules    []rule
	hasRules bool // even empty ones: the next User-agent line starts a new group

	// Crawl-delay does not end a group, so one group may give each run of
	// User-agent lines a delay of its own.
	delays   [us + 1]time.Duration
	run      audience
	runEnded bool
}

func (g *group) add(r record, agent string) {
	switch r.field {
	case userAgent:
		if g.runEnded {
			g.run, g.runEnded = others, false
		}
		g.run = max(g.run, audienceOf(r.value, agent))
		g.audience = max(g.audience, g.run)
	case crawlDelay:
		g.delays[g.run] = max(g.delays[g.run], parseDelay(r.value))
		g.runEnded = true
	case allow, disallow:
		g.hasRules = true
		if r.value != "" && g.audience != others {
			g.rules = append(g.rules, newRule(r.field == allow, r.value))
		}
	}
}

// delay is the one written for our run of lines, else the longest in the group.
func (g *group) delay() time.Duration {
	return cmp.Or(g.delays[g.audience], slices.Max(g.delays[:]))
}

// merge joins the groups that address us most closely.
func merge(groups []*group) Rules {
	closest := everyone
	for _, g := range groups {
		closest = max(closest, g.audience)
	}
	var merged Rules
	for _, g := range groups {
		if g.audience == closest {
			merged.rules = append(merged.rules, g.rules...)
			merged.Delay = max(merged.Delay, g.delay())
		}
	}
	slices.SortStableFunc(merged.rules, func(a, b rule) int { return b.rank - a.rank })
	return merged
}
