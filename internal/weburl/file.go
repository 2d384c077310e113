package weburl

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"freshet/internal/i18n"
)

// A file of a folder may have an smb or a file address in place of a web address. Nothing is ever fetched from one, so Normalize,
// Complete and Resolve go on refusing them, and no page, feed or redirect can bring one in.

// IsFile reports whether an address is an smb or a file address.
func IsFile(address string) bool {
	scheme, _, _ := strings.Cut(address, "://")
	return len(scheme) < len(address) && (strings.EqualFold(scheme, "smb") || strings.EqualFold(scheme, "file"))
}

// NormalizePage is Normalize for the address of a stored page, which may be a file's.
func NormalizePage(raw string) (string, error) {
	if !IsFile(raw) {
		return Normalize(raw)
	}
	u, err := url.Parse(escapeStrayPercents(raw))
	if err != nil || u.RawQuery != "" {
		return "", ErrInvalid
	}
	return fileAddress(u.Scheme, u.Host, u.Path)
}

var percentSign = regexp.MustCompile(`%(?:[0-9A-Fa-f]{2})?`)

// escapeStrayPercents takes the sign in "100% cotton.docx" for itself.
func escapeStrayPercents(raw string) string {
	return percentSign.ReplaceAllStringFunc(raw, func(escape string) string {
		if escape == "%" {
			return "%25"
		}
		return escape
	})
}

var serverName = regexp.MustCompile(`^(?:[a-z0-9_][a-z0-9_.-]*|\[[0-9a-f:.]+\])(?::\d+)?$`)

func fileAddress(scheme, host, name string) (string, error) {
	if host = strings.ToLower(host); !serverName.MatchString(host) && (host != "" || scheme != "file") {
		return "", ErrInvalid
	}
	clean := path.Clean("/" + name)
	if strings.HasSuffix(name, "/") && clean != "/" {
		clean += "/"
	}
	normal := scheme + "://" + host + EscapeName(clean)
	if len(normal) > MaxLength {
		return "", ErrTooLong
	}
	return normal, nil
}

// EscapeName spells a file's name, or its path with slashes, as a path in normal form.
func EscapeName(name string) string { return escapePath(strings.ReplaceAll(name, "%", "%25")) }

// CompletePage is Complete for the address of a stored page. It also takes \\server\share\name, as Windows writes an smb address.
func CompletePage(typed string) (normal string, err error) {
	trimmed := strings.TrimFunc(typed, isPadding)
	switch share, isUNC := strings.CutPrefix(trimmed, `\\`); {
	case isUNC:
		server, name, _ := strings.Cut(share, `\`)
		normal, err = fileAddress("smb", server, strings.ReplaceAll(name, `\`, "/"))
	case IsFile(trimmed) && WithoutCredentials(typed) == typed:
		normal, err = NormalizePage(trimmed)
	default:
		return Complete(typed)
	}
	if err != nil {
		return "", i18n.Wrap(fmt.Sprintf("%.200q", typed), err)
	}
	return normal, nil
}

// LocalPath returns a file's address as a file manager takes it: \\server\share\name, Z:\name or /srv/name.
func LocalPath(normal string) string {
	name, _ := url.PathUnescape(normal[len(Origin(normal)):]) // a normal form has only whole escapes
	switch host := Hostname(normal); {
	case host != "":
		return `\\` + host + strings.ReplaceAll(name, "/", `\`)
	case len(name) > 2 && name[2] == ':':
		return strings.ReplaceAll(name[1:], "/", `\`)
	}
	return name
}
