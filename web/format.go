package web

import (
	"cmp"
	"html/template"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"freshet/crawl/extract"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/textfmt"
	"freshet/internal/weburl"
	"freshet/transparency"
)

func templateFuncs(l links, locale i18n.Locale, zone *time.Location) template.FuncMap {
	stamp := func(t time.Time) string { return t.UTC().Format(time.RFC3339) }
	moment := func(t time.Time) string {
		return locale.Say(i18n.At(i18n.Date(t.In(zone)), t.In(zone).Format("15:04 MST")))
	}
	return template.FuncMap{
		"t":           func(code string, args ...any) template.HTML { return translate(locale, code, args) },
		"say":         func(told any) string { return locale.Text("list.item", "text", messageArgument(told)) },
		"lang":        locale.Code,
		"path":        l.path,
		"route":       func(route string) string { return l.base + route },
		"absolute":    l.absolute,
		"feed":        func(route string) string { return l.naming(locale, route) },
		"asset":       l.asset,
		"number":      func(n any) string { return locale.Number(messageArgument(n)) },
		"count":       textfmt.Count[int], // for the console
		"type":        func(value string) string { return typeName(locale, value) },
		"marked":      splitAtMarks,
		"quoted":      splitAtBackticks,
		"displayPath": displayPath,
		"hitLink":     hitLink,
		"fileAddress": newFileAddress,
		"stamp":       stamp,
		"day":         func(t time.Time) string { return locale.Say(day(t, zone)) },
		"moment":      moment,
		"second": func(t time.Time) string {
			return locale.Say(i18n.At(i18n.Day(t.In(zone)), t.In(zone).Format(time.TimeOnly)))
		},
		"relative": func(t time.Time) string { return locale.Say(i18n.Relative(t, time.Now())) },
		"duration": func(d time.Duration) string { return locale.Say(i18n.Duration(d)) },
	}
}

// translate writes a message for a page. Only the message's own tags, and arguments that are HTML already, are not escaped.
func translate(locale i18n.Locale, code string, args []any) template.HTML {
	for i, value := range args {
		args[i] = messageArgument(value)
	}
	return template.HTML(locale.HTML(code, args...)) //nolint:gosec // the messages are built in
}

// messageArgument turns a template's value into one of the kinds that a message takes.
func messageArgument(value any) any {
	switch value := value.(type) {
	case template.HTML:
		return i18n.Markup(value)
	case i18n.Sentence:
		return value.Message
	case *i18n.Sentence:
		return value.Message
	case *int:
		return *value
	case transparency.Count:
		return int64(value)
	case interface{ Message() i18n.Message }:
		return value.Message()
	}
	return value
}

func day(t time.Time, zone *time.Location) i18n.Message {
	// A date without a time is kept as midnight UTC, and must not slip to the day before in the west.
	if t.Equal(t.Truncate(24 * time.Hour)) {
		zone = time.UTC
	}
	return i18n.Date(t.In(zone))
}

// typeName is a format's own label, unless that has words to translate.
func typeName(locale i18n.Locale, value string) string {
	if code := "type." + value; locale.Has(code) {
		return locale.Text(code)
	}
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

// hitLink lets an smb or a file address through, which the template would refuse like any scheme but the web's.
// It loses its fragment, which a file manager would take for a part of the name.
func hitLink(address string) any {
	if !weburl.IsFile(address) {
		return address
	}
	file, _, _ := strings.Cut(address, "#")
	return template.URL(file) //nolint:gosec // neither scheme runs a script, and the template still escapes the value
}

// fileAddress is a hit's smb or file address in the forms that people paste. Windows is set if it takes another form than Shown.
type fileAddress struct{ Shown, Windows string }

// newFileAddress returns nil for a web address.
func newFileAddress(address string) *fileAddress {
	if !weburl.IsFile(address) {
		return nil
	}
	origin, path := weburl.Origin(address), displayPath(address)
	switch local := weburl.LocalPath(address); {
	case strings.ContainsFunc(local, func(r rune) bool { return !unicode.IsPrint(r) }) || !utf8.ValidString(local):
		return &fileAddress{Shown: address}
	case weburl.Host(address) == "":
		return &fileAddress{Shown: local}
	case strings.ContainsAny(path, "#?%"): // it would be another address if it were pasted so
		return &fileAddress{Shown: address, Windows: local}
	default:
		return &fileAddress{Shown: origin + path, Windows: local}
	}
}
