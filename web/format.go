package web

import (
	"cmp"
	"html/template"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"freshet/crawl/extract"
	"freshet/internal/page"
	"freshet/internal/textfmt"
)

func templateFuncs(l links, zone *time.Location) template.FuncMap {
	return template.FuncMap{
		"path":        l.path,
		"absolute":    l.absolute,
		"asset":       l.asset,
		"number":      textfmt.Number[int],
		"count":       textfmt.Count[int],
		"type":        typeName,
		"marked":      splitAtMarks,
		"quoted":      splitAtBackticks,
		"displayPath": displayPath,
		"stamp":       func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"day":         func(t time.Time) string { return day(t, zone) },
		"moment":      func(t time.Time) string { return t.In(zone).Format("2 Jan 2006, 15:04 MST") },
		"second":      func(t time.Time) string { return t.In(zone).Format("2 Jan, 15:04:05") },
		"relative":    func(t time.Time) string { return relative(t, time.Now()) },
	}
}

func day(t time.Time, zone *time.Location) string {
	// A date without a time is kept as midnight UTC, and must not slip to the day before in the west.
	if t.Equal(t.Truncate(24 * time.Hour)) {
		zone = time.UTC
	}
	return t.In(zone).Format("2 Jan 2006")
}

// relative gives "3 hours ago" or "in 5 minutes".
func relative(t, now time.Time) string {
	const day = 24 * time.Hour
	var span string
	switch d := now.Sub(t).Abs(); {
	case d < time.Minute && t.After(now):
		return "in under a minute"
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		span = textfmt.Count(int(d/time.Minute), "minute")
	case d < 2*day:
		span = textfmt.Count(int(d/time.Hour), "hour")
	case d < 61*day:
		span = textfmt.Count(int(d/day), "day")
	case d < 730*day:
		span = textfmt.Count(int(d/(30*day)), "month")
	default:
		span = textfmt.Count(int(d/(365*day)), "year")
	}
	if t.After(now) {
		return "in " + span
	}
	return span + " ago"
}

func languageName(code string) string {
	base, err := language.ParseBase(code)
	if err != nil {
		return code
	}
	return cmp.Or(display.English.Languages().Name(base), code)
}

func typeName(value string) string {
	format, _ := extract.ByType(page.Type(value))
	return cmp.Or(format.Label, value)
}

// fileTypes returns the values that the type filter takes.
func fileTypes() (types []string) {
	for _, format := range extract.Formats {
		types = append(types, string(format.Type))
	}
	return types
}

// A textRun is a run of text that either matched the query or did not.
type textRun struct {
	Text  string
	Match bool
}

// splitAtMarks cuts a text at its marks, so that the template escapes every piece and no HTML is ever built by hand.
func splitAtMarks(text string, marks []page.Span) []textRun {
	var pieces []textRun
	at := 0
	for _, m := range marks {
		if m.Start < at || m.End <= m.Start || m.End > len(text) {
			continue
		}
		pieces = append(pieces, textRun{Text: text[at:m.Start]}, textRun{text[m.Start:m.End], true})
		at = m.End
	}
	return append(pieces, textRun{Text: text[at:]})
}

// splitAtBackticks cuts a message at the backticks around its commands, which become the matches. A backtick without a partner is text.
func splitAtBackticks(message string) []textRun {
	var pieces []textRun
	for {
		before, rest, _ := strings.Cut(message, "`")
		code, after, closed := strings.Cut(rest, "`")
		if !closed {
			return append(pieces, textRun{Text: message})
		}
		pieces, message = append(pieces, textRun{Text: before}, textRun{code, true}), after
	}
}

// displayPath is a URL's path and query for reading. It stays encoded if decoding would bring out
// characters that are invisible or turn the text around, with which one address could pass for another.
func displayPath(address string) string {
	_, rest, _ := strings.Cut(address, "://")
	slash := strings.IndexByte(rest, '/')
	if slash < 0 || rest[slash:] == "/" {
		return ""
	}
	plain, err := url.PathUnescape(rest[slash:])
	if err != nil || !utf8.ValidString(plain) || strings.ContainsFunc(plain, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return rest[slash:]
	}
	return plain
}
