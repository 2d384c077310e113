package scope

import (
	"regexp"
	"slices"
	"strings"
)

var (
	listEnding = regexp.MustCompile(`(?i)\.(xml|rss|atom|rdf|json)(\.gz)?$`)
	listWord   = regexp.MustCompile(`(?i)(^|[^a-z])(feed|rss|atom|podcast|sitemap)s?([^a-z]|$)`)
	secretName = regexp.MustCompile(`(?i)(^|[?&_-])(token|(api|access|private|feed)_?key|auth|secret|password)=`)
	longWord   = regexp.MustCompile(`[[:alnum:]]{12,}`)
	oddWord    = regexp.MustCompile(`[[:alnum:]]{8,}`)
	loginPath  = regexp.MustCompile(`(?i)(^|[^a-z])(log[_-]?[io]n|sign[_-]?[io]n|sso|saml2?|o?auth2?|authori[sz]e|authenticate)([^a-z]|$)`)
)

// NamesList reports whether a URL is plainly a feed's or a sitemap's, by its ending or by a token in it.
func NamesList(url string) bool {
	p, query := path(url)
	hasToken := slices.ContainsFunc(longWord.FindAllString(p+"?"+query, -1), func(word string) bool { return strings.ContainsAny(word, "0123456789") })
	return listEnding.MatchString(p) || secretName.MatchString(query) || (hasToken && listWord.MatchString(url))
}

// HasToken reports whether a URL looks as if it holds a secret: it has a query, or a word that nobody would choose as a name.
func HasToken(url string) bool {
	p, query := path(url)
	return query != "" || slices.ContainsFunc(oddWord.FindAllString(p, -1), func(word string) bool {
		return len(word) >= 20 || strings.ContainsAny(word, "0123456789")
	})
}

// NamesLogin reports whether an address looks like that of a login form.
func NamesLogin(url string) bool {
	p, _ := path(url)
	return loginPath.MatchString(p)
}
