// Package linkheader reads HTTP's Link header (RFC 8288).
package linkheader

import (
	"iter"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

var (
	linkValue = regexp.MustCompile(`<([^>]*)>((?:"(?:\\.|[^"\\])*"|[^,<"])*)`)
	parameter = regexp.MustCompile(`;\s*([\w*-]+)\s*=\s*("(?:\\.|[^"\\])*"|[^;\s]*)`)
)

// Links yields each link's target, unresolved, with its parameters by lower-case name.
func Links(header http.Header) iter.Seq2[string, map[string]string] {
	return func(yield func(string, map[string]string) bool) {
		for _, line := range header.Values("Link") {
			for _, link := range linkValue.FindAllStringSubmatch(line, -1) {
				parameters := map[string]string{}
				for _, p := range slices.Backward(parameter.FindAllStringSubmatch(link[2], -1)) { // the first of a name counts
					parameters[strings.ToLower(p[1])] = strings.Trim(p[2], `"'`)
				}
				if !yield(link[1], parameters) {
					return
				}
			}
		}
	}
}
