package weburl

import "strings"

// Under reports whether a URL equals a prefix or lies below it, both in normal form. The prefix must end where a path segment or a
// parameter does, so /diary holds /diary/may and /diary?page=2, but not /diary-2019. A prefix that ends in a separator, such as
// /diary- or /view?id=, holds whatever follows.
func Under(url, prefix string) bool {
	rest, ok := strings.CutPrefix(url, prefix)
	if !ok || rest == "" || prefix == "" || strings.ContainsAny(prefix[len(prefix)-1:], "/&=-_") {
		return ok
	}
	if strings.Contains(prefix, "?") {
		return strings.ContainsAny(rest[:1], "&/;#")
	}
	return strings.ContainsAny(rest[:1], "/?;#")
}

// Site returns the host[:port] of a URL in normal form without "www.", which is the same for every spelling of one site.
func Site(normal string) string { return strings.TrimPrefix(Host(normal), "www.") }

// SiteOrigins returns the origins that have the same Site as a URL.
func SiteOrigins(normal string) []string {
	site := Site(normal)
	return []string{"https://" + site, "https://www." + site, "http://" + site, "http://www." + site}
}
