package weburl

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
)

// Secret is the address of a removal that must not be published. With Prefix, it is every URL that begins with that address.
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
	// goesOn matches the text after an address if that address is only the beginning of a longer one.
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

// spellings returns the ways in which each secret may be written: without the scheme and "www.", as a bare path, and with an
// international host name in both of its forms.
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

// namedIn reports whether a word contains the secret address. A longer address that only begins with it does not count, since
// withholding that would hint at the secret.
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
