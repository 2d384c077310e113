package sourcelist

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// jsonStart tells JSON, and what is meant as JSON, from a Markdown link.
var jsonStart = regexp.MustCompile(`^(\[\s*(["'{\[]|\]$)|\{\s*["'])`)

// aroundJSON matches the comments and Markdown fences that pasted JSON comes with. No line of JSON begins so.
var aroundJSON = regexp.MustCompile("(?m)^[ \\t]*(#|//|```).*$")

// readJSON reads an array of addresses or of objects, or an object on each line.
func (r *reader) readJSON(text string) error {
	values := json.NewDecoder(strings.NewReader(text))
	line, counted := 1, 0
	lineAt := func(offset int) int {
		line, counted = line+strings.Count(text[counted:offset], "\n"), offset
		return line
	}
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		_, _ = values.Token() // the bracket
	}
	invalid := func(err error) error {
		return fmt.Errorf("it is not valid JSON from line %d on (%w); mend it, or write one address a line", lineAt(int(values.InputOffset())), err)
	}
	for values.More() {
		var value json.RawMessage
		if err := values.Decode(&value); err != nil {
			return invalid(err)
		}
		r.readJSONValue(lineAt(int(values.InputOffset())-len(value)), value)
	}
	rest := strings.TrimSpace(text[values.InputOffset():])
	if strings.HasPrefix(strings.TrimSpace(text), "[") && rest == "" {
		return invalid(io.ErrUnexpectedEOF)
	}
	if rest != "" && rest != "]" {
		return invalid(errors.New("more follows its end"))
	}
	return nil
}

// readJSONValue takes an object's keys as a table's headings.
func (r *reader) readJSONValue(line int, value json.RawMessage) {
	var address string
	if json.Unmarshal(value, &address) == nil {
		r.add(line, address, false)
		return
	}
	var object map[string]json.RawMessage
	_ = json.Unmarshal(value, &object) // any other value has no keys
	best := otherColumn
	for _, key := range slices.Sorted(maps.Keys(object)) {
		var text string
		if kind := columnNamed(key); kind > best && json.Unmarshal(object[key], &text) == nil && looksLikeAddress(text) {
			address, best = text, kind
		}
	}
	if best == otherColumn {
		r.skip(line, string(value), `expected an address, or an object with one under "url" or "feed"; a file of several is one array of these`)
		return
	}
	r.add(line, address, best == feedColumn)
}
