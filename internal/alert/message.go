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

// maxNamed is how many alerts of one kind a message's text names.
const maxNamed = 5

// message is what a channel sends at once. An alert that started and ended while the channel was down is in both lists.
type message struct {
	// id is the same when the same changes are sent again.
	id             string
	instance       string
	started, ended []Alert
	test           bool
}

func newMessage(instance string, incidents []incident, delivered int, zone *time.Location) message {
	m, digest := message{instance: instance}, sha256.New()
	for _, e := range incidents {
		fmt.Fprintln(digest, e.ID, e.Start.Number > delivered, e.ended())
		t := e.alert(zone)
		if !e.ended() {
			t.Until = nil
		}
		if e.Start.Number > delivered {
			m.started = append(m.started, t)
		}
		if e.ended() {
			m.ended = append(m.ended, t)
		}
	}
	m.id = fmt.Sprintf("%.12x", digest.Sum(nil))
	return m
}

// Group is the alerts of one kind, which are sent together.
type Group []Alert

// Groups sorts alerts by kind, the gravest first.
func Groups(alerts []Alert) (groups []Group) {
	for _, kind := range Kinds {
		if g := slices.DeleteFunc(slices.Clone(alerts), func(t Alert) bool { return t.Kind != kind }); len(g) > 0 {
			groups = append(groups, g)
		}
	}
	return groups
}

// Title says in a line what has happened.
func (g Group) Title() string {
	n := kindInfos[g[0].Kind]
	switch {
	case len(g) == 1:
		return g[0].Title
	case n.many == "":
		return fmt.Sprintf("%s (%d times)", g[0].Title, len(g))
	}
	return fmt.Sprintf(n.many, len(g))
}

// lines gives a line for each of the first alerts.
func (g Group) lines(about func(Alert) string) string {
	if len(g) == 1 {
		return about(g[0]) + "\n"
	}
	var text strings.Builder
	for _, t := range g[:min(len(g), maxNamed)] {
		fmt.Fprintf(&text, "- %s: %s\n", cmp.Or(t.Subject, t.Since.Format(timeLayout)), about(t))
	}
	if more := len(g) - maxNamed; more > 0 {
		fmt.Fprintf(&text, "- and %d more, which `freshet alerts` lists\n", more)
	}
	return text.String()
}

// details says what is wrong with each of the first alerts.
func (g Group) details() string {
	return strings.TrimSuffix(g.lines(func(t Alert) string { return t.Detail }), "\n")
}

const timeLayout = "2006-01-02 15:04 MST"

// open is the alerts that have started and not ended.
func (m message) open() []Alert {
	return slices.DeleteFunc(slices.Clone(m.started), func(t Alert) bool { return t.Until != nil })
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
		fmt.Fprintf(&text, "Trouble: %s\n%s\nSince %s. %s\nWhat to do: %s\n\n", g.Title(), g.details(), g[0].Since.Format(timeLayout), g[0].Meaning, g[0].Advice)
	}
	for _, g := range Groups(m.ended) {
		fmt.Fprintf(&text, "Over: %s\n%s\n", g.Title(), g.lines(func(t Alert) string {
			return fmt.Sprintf("It lasted %s, until %s. It was: %s", textfmt.Duration(t.Until.Sub(t.Since)), t.Until.Format(timeLayout), t.Detail)
		}))
	}
	return text.String() + "From Freshet at " + m.instance
}
