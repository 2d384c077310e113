package directives

import (
	"net/http"

	"freshet/crawl/extract/dom"
	"freshet/crawl/internal/linkheader"
)

// Canonicals returns the targets of the Link headers with rel=canonical, unresolved.
func Canonicals(header http.Header) (targets []string) {
	for target, parameters := range linkheader.Links(header) {
		if IsCanonical(func(key string) string { return parameters[key] }) {
			targets = append(targets, target)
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
