package weburl

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"unicode"

	"freshet/internal/i18n"
)

// errCredentials refuses a typed address whose normal form would lose them in silence.
var errCredentials = i18n.NewError("address.credentials")

var (
	// A password may hold a slash, unless what stands before that could be a port.
	credentials = regexp.MustCompile(`(^|[\s,;|"'(<\[])(\w+://)(?:[^\s/?#:\[]*:\d*[^\s\d/?#]\S*|[^\s/?#]*)@`)
	// bareCredentials are those of an address that was typed without its scheme.
	bareCredentials = regexp.MustCompile(`^\s*[^\s/?#:\[]+:\d*[^\s\d/?#]\S*@`)
)

// WithoutCredentials hides the user name and password of each address in a text.
func WithoutCredentials(text string) string {
	if !strings.HasPrefix(text, "mailto:") && !strings.HasPrefix(text, "feed:") {
		text = bareCredentials.ReplaceAllString(text, "…@")
	}
	return credentials.ReplaceAllString(text, "$1$2…@")
}

// Complete returns the normal form of an address as a person typed or pasted it.
// A missing scheme is http for localhost and private IP addresses, else https.
// Its errors quote the address, but never a password.
func Complete(typed string) (string, error) {
	if shown := WithoutCredentials(typed); shown != typed {
		return "", i18n.Wrap(fmt.Sprintf("%.200q", shown), errCredentials)
	}
	normal, err := complete(strings.TrimFunc(typed, isPadding))
	if err != nil {
		return "", i18n.Wrap(fmt.Sprintf("%.200q", typed), err)
	}
	return normal, nil
}

// isPadding matches what surrounds an address that was copied from a mail or a document.
func isPadding(r rune) bool {
	return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune(`<>"“”„«»`, r)
}

func complete(s string) (string, error) {
	if scheme, rest, _ := strings.Cut(s, ":"); strings.EqualFold(scheme, "feed") {
		s = rest // feed://host/path and feed:https://host/path
	}
	s = strings.TrimPrefix(s, "//")
	authority := s
	if end := strings.IndexAny(s, `/\?#`); end >= 0 {
		authority = s[:end]
	}
	if namesScheme(authority) {
		return Normalize(s)
	}
	// These would parse, but are a file's path, a mail address or a scheme that lost its colon.
	if authority == "" || authority[0] == '.' || strings.Contains(authority, "@") ||
		strings.EqualFold(authority, "http") || strings.EqualFold(authority, "https") {
		return "", ErrInvalid
	}
	normal, err := Normalize("http://" + s)
	if err != nil || isLocal(normal) {
		return normal, err
	}
	return Normalize("https://" + s)
}

// namesScheme tells "mailto:x" and "https:" from "example.org:8080" and "[::1]".
func namesScheme(authority string) bool {
	_, port, ok := strings.Cut(authority, ":")
	return ok && authority[0] != '[' && (port == "" || strings.Trim(port, "0123456789") != "")
}

func isLocal(normal string) bool {
	host := Hostname(normal)
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsLinkLocalUnicast()
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}
