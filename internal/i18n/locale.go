// Package i18n writes the public texts in the reader's language. Each language is one file in messages/.
//
// A message has a code, such as "home.title", and may hold placeholders. Its arguments are given as pairs of a name and a value:
// a string, a number or another Message. The argument named count chooses the plural form.
// {Name} is the argument name with a capital letter, and {brand} is the name of the site.
package i18n

import (
	"cmp"
	"embed"
	"fmt"
	"html"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	goi18n "github.com/nicksnyder/go-i18n/v2/i18n"
	"github.com/nicksnyder/go-i18n/v2/i18n/template"
	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"
)

//go:embed messages/*.toml
var files embed.FS

// Locale is one of the languages that have a message file.
type Locale struct {
	tag     language.Tag
	catalog func() *catalog
	brand   string
}

type catalog struct {
	messages map[string]*goi18n.Message
	plurals  *goi18n.Localizer
	numbers  *message.Printer
}

var (
	// All has English first. A language's file is parsed when it is first used.
	All = listLocales()
	// English is the language of JSON, commands and the console, and of visitors whose own we lack.
	English = All[0]
)

func listLocales() []Locale {
	names, _ := fs.Glob(files, "messages/*.toml") // the pattern is well formed
	var all []Locale
	for _, name := range names {
		tag := language.MustParse(strings.TrimSuffix(path.Base(name), ".toml"))
		l := Locale{tag: tag, catalog: sync.OnceValue(func() *catalog { return load(name, tag) })}
		if tag == language.English {
			all = slices.Insert(all, 0, l)
		} else {
			all = append(all, l)
		}
	}
	return all
}

func load(name string, tag language.Tag) *catalog {
	bundle := goi18n.NewBundle(tag)
	bundle.RegisterUnmarshalFunc("toml", toml.Unmarshal)
	file, err := bundle.LoadMessageFileFS(files, name)
	if err != nil {
		panic(fmt.Errorf("read %s: %w", name, err)) // it is built in, and the tests read it
	}
	c := &catalog{map[string]*goi18n.Message{}, goi18n.NewLocalizer(bundle, tag.String()), message.NewPrinter(tag)}
	for _, m := range file.Messages {
		c.messages[m.ID] = m
	}
	return c
}

// Code is the language's tag, such as "ru".
func (l Locale) Code() string { return l.tag.String() }

// Branded returns the locale with another name than Freshet for {brand}.
func (l Locale) Branded(name string) Locale {
	l.brand = name
	return l
}

// Brand is the name of the site.
func (l Locale) Brand() string { return cmp.Or(l.brand, "Freshet") }

// Has reports whether there is a message with the code.
func (l Locale) Has(code string) bool { return l.catalog().messages[code] != nil }

// Text writes a message as plain text.
func (l Locale) Text(code string, args ...any) string {
	return l.write(code, args, func(text string) string { return text })
}

// Markup is an argument of HTML that is not escaped.
type Markup string

// HTML writes a message that may hold tags, and escapes its arguments.
func (l Locale) HTML(code string, args ...any) string { return l.write(code, args, html.EscapeString) }

// write fills in the placeholders in one pass, so that braces in an argument are never taken for one.
func (l Locale) write(code string, args []any, escape func(string) string) string {
	rest := l.pattern(code, args)
	var out strings.Builder
	for {
		before, after, _ := strings.Cut(rest, "{")
		name, after, closed := strings.Cut(after, "}")
		if !closed && out.Len() == 0 {
			return rest
		} else if !closed {
			return out.String() + rest
		}
		out.WriteString(before)
		lower := strings.ToLower(name)
		switch value := argument(args, lower).(type) {
		case Markup:
			out.WriteString(string(value))
		default:
			text := l.format(lower, value)
			if name != lower {
				text = Capitalize(text)
			}
			out.WriteString(escape(text))
		}
		rest = after
	}
}

// pattern returns a message in the plural form that its count asks for. One that is unknown shows as its code.
func (l Locale) pattern(code string, args []any) string {
	c := l.catalog()
	m := c.messages[code]
	if m == nil {
		return code
	}
	count := argument(args, "count")
	if m.One == "" || count == nil {
		return m.Other
	}
	text, _ := c.plurals.Localize(&goi18n.LocalizeConfig{MessageID: code, PluralCount: fmt.Sprint(count), TemplateParser: template.IdentityParser{}})
	return cmp.Or(text, m.Other)
}

func argument(args []any, name string) any {
	for i := 0; i+1 < len(args); i += 2 {
		if args[i] == name {
			return args[i+1]
		}
	}
	return nil
}

func (l Locale) format(name string, value any) string {
	switch value := value.(type) {
	case nil:
		if name == "brand" {
			return l.Brand()
		}
		return "{" + name + "}"
	case string:
		return value
	case Message:
		return l.Say(value)
	case int, int64, float64:
		return l.Number(value)
	}
	return fmt.Sprint(value)
}

// Number writes an integer or a fraction with the language's separators.
func (l Locale) Number(n any) string { return l.catalog().numbers.Sprint(number.Decimal(n)) }

// Capitalize gives a text a capital letter, unless it begins with an address or the name of a file.
func Capitalize(text string) string {
	word, _, _ := strings.Cut(text, " ")
	first, size := utf8.DecodeRuneInString(text)
	if !unicode.IsLower(first) || strings.ContainsAny(strings.TrimRight(word, ".:"), ".:") {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// Forms returns the messages of some sections by their codes, each by its plural forms, for a script to choose from.
func (l Locale) Forms(sections ...string) map[string]map[string]string {
	all := map[string]map[string]string{}
	for code, m := range l.catalog().messages {
		if section, _, _ := strings.Cut(code, "."); slices.Contains(sections, section) {
			all[code] = formsOf(m)
		}
	}
	return all
}

func formsOf(m *goi18n.Message) map[string]string {
	forms := map[string]string{"zero": m.Zero, "one": m.One, "two": m.Two, "few": m.Few, "many": m.Many, "other": m.Other}
	maps.DeleteFunc(forms, func(_, text string) bool { return text == "" })
	return forms
}
