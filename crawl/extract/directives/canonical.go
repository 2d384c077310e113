package directives

import (
	"net/http"
	"regexp"
	"strings"

	"freshet/crawl/extract/dom"
)

var (
	linkValue     = regexp.MustCompile(`<([^>]*)>((?:[^,"]|"[^"]*")*)`)
	linkParameter = regexp.MustCompile(`;\s*([\w*-]+)\s*=\s*("[^"]*"|[^;\s]*)`)
)

// Canonicals returns the targets of the Link headers with rel=canonical, unresolved.
func Canonicals(header http.Header) []string {
	var targets []string
	for _, line := range header.Values("Link") {
		for _, link := range linkValue.FindAllStringSubmatch(line, -1) {
			parameters := map[string]string{}
			for _, p := range linkParameter.FindAllStringSubmatch(link[2], -1) {
				parameters[strings.ToLower(p[1])] = strings.Trim(p[2], `"'`)
			}
			if IsCanonical(func(key string) string { return parameters[key] }) {
				targets = append(targets, link[1])
			}
		}
	}
	return targets
}

// IsCanonical reports whether a link with these attributes names the page's own address.
// One that is qualified by language, medium or type names an alternative instead.
func IsCanonical(attr func(key string) string) bool {
	return dom.HasToken(attr("rel"), "canonical") &&
		attr("hreflang")+attr("lang")+attr("media")+attr("type")+attr("anchor") == ""
}
