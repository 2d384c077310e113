package weburl

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
)

// Secret is the scope of an order whose address is not to be published. With Prefix, it is every URL that begins so.
type Secret struct {
	URL    string
	Prefix bool
}

// Secrets are the addresses that no public text may name.
type Secrets []Secret

// Cover reports whether a URL is one of the secret addresses, or lies under one.
func (all Secrets) Cover(url string) bool {
	return slices.ContainsFunc(all, func(s Secret) bool { return url == s.URL || (s.Prefix && strings.HasPrefix(url, s.URL)) })
}

var (
	// wordPattern has the punctuation around a word in its groups.
	wordPattern = regexp.MustCompile(`^([(\[<"'“‘` + "`" + `]*).*?([)\]>"'”’` + "`" + `.,:;!?]*)$`)
	// goesOn tells that an address is only the beginning of another.
	goesOn = regexp.MustCompile(`^[/._-]?[\pL\pN]`)
	spaced = regexp.MustCompile(`\S+`)
)

// Redact withholds each word of a text that names a secret address, in any of the ways that people write one.
func (all Secrets) Redact(text string) string {
	if len(all) == 0 || !strings.ContainsAny(text, "./") {
		return text
	}
	spellings := all.spellings()
	return spaced.ReplaceAllStringFunc(text, func(word string) string {
		plain := readable(word)
		if !slices.ContainsFunc(spellings, func(s Secret) bool { return s.namedIn(plain) }) {
			return word
		}
		around := wordPattern.FindStringSubmatch(word)
		return around[1] + "[address withheld]" + around[2]
	})
}

// spellings leaves out the scheme and "www.", or the whole host, and gives an international host name in both of its forms.
func (all Secrets) spellings() (spellings Secrets) {
	for _, s := range all {
		_, bare, _ := strings.Cut(s.URL, "://")
		host, path, _ := strings.Cut(bare, "/")
		if short := strings.TrimPrefix(host, "www."); strings.Contains(short, ".") {
			host = short
		}
		spellings = append(spellings, Secret{readable(host + "/" + path), s.Prefix})
		if path != "" {
			spellings = append(spellings, Secret{readable("/" + path), s.Prefix})
		}
		if native, err := idna.ToUnicode(host); err == nil && native != host {
			spellings = append(spellings, Secret{readable(native + "/" + path), s.Prefix})
		}
	}
	return spellings
}

// namedIn looks at every place where a word holds the address. A longer address does not count, since to withhold that one would hint at the secret.
func (s Secret) namedIn(word string) bool {
	address := strings.TrimSuffix(s.URL, "/")
	for start := 0; start < len(word); start++ {
		i := strings.Index(word[start:], address)
		if start += i; i < 0 || (s.URL[0] == '/' && strings.ContainsFunc(word[:start], unicode.IsLetter)) { // the same path on another site
			return false
		}
		if !goesOn.MatchString(word[start+len(address):]) || (s.Prefix && strings.HasPrefix(word[start:], s.URL)) {
			return true
		}
	}
	return false
}

// readable is an address as a browser shows it, in lower case.
func readable(address string) string {
	if plain, err := url.PathUnescape(address); err == nil {
		address = plain
	}
	return strings.ToLower(address)
}
