package config

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"
)

// explain rewrites the TOML library's error so that it names the line and what to write there.
func explain(err error, file string) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var all []error
		for _, e := range unknown.Errors {
			line, _ := e.Position()
			key := strings.Join(e.Key(), ".")
			all = append(all, fmt.Errorf("line %d: there is no setting %q; %s", line, key, advise(key)))
		}
		return errors.Join(all...)
	}
	lines := strings.Split(file, "\n")
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		// The library gives no position for an unquoted value, so look for the line at which the same error begins.
		for i := range lines {
			if _, early := decode(strings.Join(lines[:i+1], "\n") + "\n"); early != nil && early.Error() == err.Error() {
				return fmt.Errorf("line %d (%s): %w", i+1, quoteLine(lines[i]), err)
			}
		}
		return err
	}
	line, _ := bad.Position()
	lines = lines[:min(line, len(lines))]
	return fmt.Errorf("line %d (%s): %s", line, quoteLine(lines[len(lines)-1]), cause(bad, lines))
}

// cause says what is wrong with the last of the lines. The library's own words often blame a single byte.
func cause(bad *toml.DecodeError, lines []string) string {
	reported := strings.TrimPrefix(bad.Error(), "toml: ")
	if key := strings.Join(bad.Key(), "."); key != "" { // the line is well formed
		if kind, known := settings()[key]; known && strings.HasPrefix(reported, "cannot ") {
			return "this setting takes " + describe(kind)
		}
		return reported
	}
	line, _, _ := strings.Cut(strings.TrimSpace(lines[len(lines)-1]), " #")
	name, value, _ := strings.Cut(line, "=")
	kind, known := settings()[strings.ToLower(sectionOf(lines)+strings.TrimSpace(name))]
	switch {
	case strings.ContainsAny(line, "“”„‘’‚«»"):
		return `it has curly quotes, as a word processor makes them; write straight quotes ("...")`
	case strings.ContainsFunc(lines[len(lines)-1], isOddSpace):
		return "it has a no-break space or an invisible character, as pasted text often does; type the line again"
	case strings.HasPrefix(line, "```"):
		return "this is the edge of a block in the text that the settings were copied from; delete the line"
	case strings.HasPrefix(line, ";") || strings.HasPrefix(line, "//") || strings.Contains(line, " // "):
		return "a comment begins with #"
	case strings.Contains(value, `\`):
		return `a backslash between double quotes must be written twice; or put the text in single quotes ('...')`
	case known && !strings.ContainsAny(value, `"'`):
		return "this setting takes " + describe(kind)
	}
	return reported
}

func isOddSpace(r rune) bool {
	return r > unicode.MaxASCII && (unicode.IsSpace(r) || unicode.Is(unicode.Cf, r))
}

var sectionLine = regexp.MustCompile(`^\s*\[+\s*([\w.]+)\s*\]`)

// sectionOf returns what the key on the last of the lines begins with, such as "crawl.".
func sectionOf(lines []string) string {
	for _, line := range slices.Backward(lines) {
		if found := sectionLine.FindStringSubmatch(line); found != nil {
			return found[1] + "."
		}
	}
	return ""
}

// A webhook's URL is its secret, and an error about the settings ends up in a log.
var urlParts = regexp.MustCompile(`(\w+://)(?:[^\s"'/]*@)?([^\s"'/?]*)[^\s"']*`)

func quoteLine(line string) string {
	return urlParts.ReplaceAllString(strings.TrimSpace(line), "$1$2/…")
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false, in small letters and without quotes"
	case reflect.Int:
		return "a whole number such as 1000, without quotes"
	case reflect.Float64:
		return "a number such as 0.5, without quotes"
	case reflect.Slice:
		if isSection(t.Elem()) {
			return "a section in double brackets for each entry; see docs/reference.md"
		}
		return `a list in square brackets, such as ["a"] or ["a", "b"]`
	default:
		return `text in straight quotes ("...")`
	}
}

// advise names the setting that an unknown key was most likely meant to be.
func advise(key string) string {
	last := func(s string) string { return s[strings.LastIndex(s, ".")+1:] }
	// An edit costs two, and the wrong section three, so that a typo within the right section is the likelier.
	best, bestDistance := "", 6
	for known := range settings() {
		section, _, _ := strings.Cut(known, ".")
		for name, d := range map[string]int{
			section: 2 * distance(key, section),
			known:   min(2*distance(key, known), 2*distance(last(key), last(known))+3),
		} {
			if d < bestDistance || (d == bestDistance && best != "" && name < best) {
				best, bestDistance = name, d
			}
		}
	}
	name := last(best)
	section, nested := strings.CutSuffix(best, "."+name)
	switch {
	case best == "":
		return "remove it, or see the list of settings in `man freshet` or docs/reference.md"
	case nested:
		return fmt.Sprintf("did you mean %s under [%s]?", name, section)
	case strings.Contains(key, "."):
		return fmt.Sprintf("did you mean %s, above the first [section]?", best)
	}
	return fmt.Sprintf("did you mean %s?", best)
}

// settings lists every key, as "section.name", with its type.
func settings() map[string]reflect.Type {
	all := map[string]reflect.Type{}
	var walk func(prefix string, t reflect.Type)
	walk = func(prefix string, t reflect.Type) {
		for field := range t.Fields() {
			if !field.IsExported() {
				continue
			}
			key := prefix + field.Tag.Get("toml")
			switch kind := field.Type; {
			case isSection(kind):
				walk(key+".", kind)
			case kind.Kind() == reflect.Slice && isSection(kind.Elem()):
				all[key] = kind
				walk(key+".", kind.Elem())
			default:
				all[key] = kind
			}
		}
	}
	walk("", reflect.TypeFor[Config]())
	return all
}

func isSection(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && !reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// distance counts the bytes to insert, delete or replace to make one string the other.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
