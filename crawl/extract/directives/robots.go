// Package directives reads what a page asks of crawlers: robots rules, refreshes and Link headers.
package directives

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"freshet/crawl/extract/dates"
	"freshet/internal/page"
)

// Robots is the sum of a page's rules. The most restrictive wins, and the zero value allows all.
type Robots struct {
	NoIndex, NoFollow, NoSnippet bool
	// MaxSnippet is in characters; 0 sets no cap.
	MaxSnippet       int
	UnavailableAfter time.Time

	datesRead int
}

// Reading a date is slow, and no real page names this many.
const maxDates = 16

// People also part rules with spaces and semicolons.
var spaced = strings.NewReplacer(" : ", ":", " :", ":", ": ", ":", ";", " ")

// FromHeader reads the X-Robots-Tag lines that address all bots or agent.
func FromHeader(header http.Header, agent string) Robots {
	var r Robots
	for _, line := range header.Values("X-Robots-Tag") {
		r.add(line, agent)
	}
	r.datesRead = 0 // so that the rules alone decide what is equal
	return r
}

// AddMeta adds the rules of a meta tag, if its name addresses all bots or agent.
func (r *Robots) AddMeta(name, content, agent string) {
	if name = strings.TrimSpace(name); strings.EqualFold(name, "robots") || names(name, agent) {
		r.add(content, agent)
	}
}

// Restricts reports whether the rules limit what is shown of a page that is indexed.
func (r Robots) Restricts() bool {
	return r.NoSnippet || r.MaxSnippet > 0 || !r.UnavailableAfter.IsZero()
}

// Restrict adds those limits to a page's own.
func (r Robots) Restrict(c *page.Content) {
	c.NoSnippet = c.NoSnippet || r.NoSnippet
	if r.MaxSnippet > 0 && (c.MaxSnippet == 0 || r.MaxSnippet < c.MaxSnippet) {
		c.MaxSnippet = r.MaxSnippet
	}
	if !r.UnavailableAfter.IsZero() && (c.UnavailableAfter.IsZero() || r.UnavailableAfter.Before(c.UnavailableAfter)) {
		c.UnavailableAfter = r.UnavailableAfter
	}
}

// names compares product tokens, so that "FreshetBot/1.2" names FreshetBot.
func names(bot, agent string) bool {
	bot, _, _ = strings.Cut(bot, "/")
	agent, _, _ = strings.Cut(agent, "/")
	return bot != "" && strings.EqualFold(bot, agent)
}

// add reads a list of rules, in which "bot:" scopes all that follow it.
func (r *Robots) add(list, agent string) {
	ours := true
	items := strings.Split(list, ",")
	for i, item := range items {
		if name, value, hasValue := cutRule(item); hasValue && isBot(name) {
			ours = name == "*" || name == "robots" || names(name, agent)
			item = value
		}
		if !ours {
			continue
		}
		if _, date, ok := strings.Cut(strings.ToLower(item), "unavailable_after"); ok {
			r.expire(strings.TrimLeft(date, ": "), items[i+1:])
		}
		for rule := range strings.FieldsSeq(spaced.Replace(strings.Join(strings.Fields(item), " "))) {
			r.apply(rule)
		}
	}
}

func cutRule(item string) (name, value string, hasValue bool) {
	name, value, hasValue = strings.Cut(item, ":")
	return strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value), hasValue
}

// isBot tells a bot's name from a rule that takes a value, and from the tail of a date.
func isBot(name string) bool {
	return name != "" && name != "unavailable_after" && !strings.HasPrefix(name, "max-") &&
		!strings.ContainsAny(name, " ;") && (name[0] < '0' || name[0] > '9' || strings.HasSuffix(name, "spider"))
}

func (r *Robots) apply(rule string) {
	switch name, value, _ := cutRule(rule); name {
	case "noindex":
		r.NoIndex = true
	case "nofollow":
		r.NoFollow = true
	case "none":
		r.NoIndex, r.NoFollow = true, true
	case "nosnippet":
		r.NoSnippet = true
	case "max-snippet":
		switch n, err := strconv.Atoi(value); {
		case err != nil || n < 0:
		case n == 0:
			r.NoSnippet = true
		case r.MaxSnippet == 0 || n < r.MaxSnippet:
			r.MaxSnippet = n
		}
	}
}

// expire reads a date, which may itself hold commas and so go on in the next items.
func (r *Robots) expire(value string, rest []string) {
	if r.datesRead++; r.datesRead > maxDates {
		return
	}
	when, ok := dates.Parse(value)
	for i := 0; !ok && i < min(2, len(rest)); i++ {
		value += "," + rest[i]
		when, ok = dates.Parse(value)
	}
	if ok && (r.UnavailableAfter.IsZero() || when.Before(r.UnavailableAfter)) {
		r.UnavailableAfter = when
	}
}
