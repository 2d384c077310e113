package config

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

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
	text := quoteLine(lines[min(line, len(lines))-1])
	cause := strings.TrimPrefix(bad.Error(), "toml: ")
	if kind, known := settings()[strings.Join(bad.Key(), ".")]; known && strings.HasPrefix(cause, "cannot ") {
		cause = "this setting takes " + describe(kind)
	} else if !known && !strings.Contains(text, `"`) && strings.Contains(text, "=") {
		cause += `; text goes between straight quotes ("...")`
	}
	return fmt.Errorf("line %d (%s): %s", line, text, cause)
}

// A webhook's URL is its secret, and an error about the settings ends up in a log.
var urlParts = regexp.MustCompile(`(\w+://)(?:[^\s"'/]*@)?([^\s"'/?]*)[^\s"']*`)

func quoteLine(line string) string {
	return urlParts.ReplaceAllString(strings.TrimSpace(line), "$1$2/…")
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.Int:
		return "a whole number, without quotes"
	case reflect.Float64:
		return "a number, without quotes"
	case reflect.Slice:
		return `a list, such as ["a", "b"]`
	default:
		return "text in quotes"
	}
}

// advise names the setting that an unknown key was most likely meant to be.
func advise(key string) string {
	last := func(s string) string { return s[strings.LastIndex(s, ".")+1:] }
	best, bestDistance := "", 3
	for known := range settings() {
		section, _, _ := strings.Cut(known, ".")
		for name, d := range map[string]int{
			section: distance(key, section),
			known:   min(distance(key, known), distance(last(key), last(known))+1),
		} {
			if d < bestDistance || (d == bestDistance && best != "" && name < best) {
				best, bestDistance = name, d
			}
		}
	}
	section, name, nested := strings.Cut(best, ".")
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
			isValue := reflect.PointerTo(field.Type).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
			if field.Type.Kind() == reflect.Struct && !isValue {
				walk(key+".", field.Type)
			} else {
				all[key] = field.Type
			}
		}
	}
	walk("", reflect.TypeFor[Config]())
	return all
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
