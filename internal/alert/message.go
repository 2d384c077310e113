package alert

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"freshet/internal/textfmt"
)

// maxNamed is how many troubles of one kind a message's text names.
const maxNamed = 5

// message is what a channel tells at once. A trouble that came and went while it could not be told is in both lists.
type message struct {
	// id is the same when the same changes are told again.
	id             string
	instance       string
	started, ended []Trouble
	test           bool
}

func newMessage(instance string, news []episode, told int, zone *time.Location) message {
	m, digest := message{instance: instance}, sha256.New()
	for _, e := range news {
		fmt.Fprintln(digest, e.ID, e.Start.Number > told, e.ended())
		t := e.trouble(zone)
		if !e.ended() {
			t.Until = nil
		}
		if e.Start.Number > told {
			m.started = append(m.started, t)
		}
		if e.ended() {
			m.ended = append(m.ended, t)
		}
	}
	m.id = fmt.Sprintf("%.12x", digest.Sum(nil))
	return m
}

// Group is the troubles of one kind, which are told together.
type Group []Trouble

// Groups sorts troubles by kind, the gravest first.
func Groups(troubles []Trouble) (groups []Group) {
	for _, kind := range Kinds {
		if g := slices.DeleteFunc(slices.Clone(troubles), func(t Trouble) bool { return t.Kind != kind }); len(g) > 0 {
			groups = append(groups, g)
		}
	}
	return groups
}

// Title says in a line what has happened.
func (g Group) Title() string {
	n := natures[g[0].Kind]
	switch {
	case len(g) == 1:
		return g[0].Title
	case n.many == "":
		return fmt.Sprintf("%s (%d times)", g[0].Title, len(g))
	}
	return fmt.Sprintf(n.many, len(g))
}

// lines gives a line for each of the first troubles.
func (g Group) lines(about func(Trouble) string) string {
	if len(g) == 1 {
		return about(g[0]) + "\n"
	}
	var text strings.Builder
	for _, t := range g[:min(len(g), maxNamed)] {
		fmt.Fprintf(&text, "- %s: %s\n", cmp.Or(t.Subject, t.Since.Format(moment)), about(t))
	}
	if more := len(g) - maxNamed; more > 0 {
		fmt.Fprintf(&text, "- and %d more, which `freshet alerts` lists\n", more)
	}
	return text.String()
}

// details says what is wrong with each of the first troubles.
func (g Group) details() string {
	return strings.TrimSuffix(g.lines(func(t Trouble) string { return t.Detail }), "\n")
}

const moment = "2006-01-02 15:04 MST"

// open is the troubles that have started and not ended.
func (m message) open() []Trouble {
	return slices.DeleteFunc(slices.Clone(m.started), func(t Trouble) bool { return t.Until != nil })
}

// headline is an e-mail's subject.
func (m message) headline() string {
	var parts []string
	for _, g := range Groups(m.open()) {
		parts = append(parts, g.Title())
	}
	for _, g := range Groups(m.ended) {
		parts = append(parts, "Over: "+g.Title())
	}
	switch {
	case m.test:
		return "A test of the alerts"
	case len(parts) > 1:
		return fmt.Sprintf("%s (and %d more)", parts[0], len(parts)-1)
	}
	return parts[0]
}

func (m message) text() string {
	var text strings.Builder
	if m.test {
		text.WriteString("A test of the alerts\nThis channel works. It will tell you when a trouble starts and when it ends.\n\n")
	}
	for _, g := range Groups(m.open()) {
		fmt.Fprintf(&text, "Trouble: %s\n%s\nSince %s. %s\nWhat to do: %s\n\n", g.Title(), g.details(), g[0].Since.Format(moment), g[0].Meaning, g[0].Advice)
	}
	for _, g := range Groups(m.ended) {
		fmt.Fprintf(&text, "Over: %s\n%s\n", g.Title(), g.lines(func(t Trouble) string {
			return fmt.Sprintf("It lasted %s, until %s. It was: %s", textfmt.Duration(t.Until.Sub(t.Since)), t.Until.Format(moment), t.Detail)
		}))
	}
	return text.String() + "From Freshet at " + m.instance
}
