package weburl

import (
	"net/netip"
	"strconv"
	"strings"
)

// A Base resolves the links of one page. It is safe for concurrent use.
//
// The WHATWG parser takes ten microseconds a link and a page may have
// thousands, so links that need no escaping are joined to the base directly.
type Base struct {
	url, origin, folder string
}

// NewBase returns the Base of the page at an absolute URL.
func NewBase(url string) (*Base, error) {
	normal, err := Normalize(url)
	if err != nil {
		return nil, err
	}
	return &Base{url: normal, origin: Origin(normal), folder: Folder(normal)}, nil
}

// NewPageBase is NewBase for a page that may have a file's address. Of its links, only those to the web can then be resolved.
func NewPageBase(url string) (*Base, error) {
	if IsFile(url) {
		return &Base{}, nil
	}
	return NewBase(url)
}

// Resolve returns the normal form of a link.
func (b *Base) Resolve(ref string) (string, error) {
	if b.url == "" {
		return Normalize(ref)
	}
	if normal, ok := b.resolveSimple(ref); ok {
		return normal, nil
	}
	return parse(b.url, ref)
}

func (b *Base) resolveSimple(ref string) (normal string, ok bool) {
	if rest, ok := strings.CutPrefix(ref, b.origin); ok && strings.HasPrefix(rest, "/") {
		return join(b.origin, "/", rest[1:])
	}
	switch end := strings.IndexAny(ref, ":/?#"); {
	case ref == "" || ref[0] == '#':
		return b.url, len(ref) <= maxInput
	case end >= 0 && ref[end] == ':':
		return simpleAbsolute(ref)
	case ref[0] == '?' || strings.HasPrefix(ref, "//"):
		return "", false
	case ref[0] == '/':
		return join(b.origin, "/", ref[1:])
	}
	return join(b.origin, b.folder[len(b.origin):], ref)
}

var hostBytes = newByteSet("abcdefghijklmnopqrstuvwxyz0123456789-.")

// simpleAbsolute handles an absolute URL whose host and port are in normal form, and plainly so.
func simpleAbsolute(raw string) (normal string, ok bool) {
	rest, ok := strings.CutPrefix(raw, "https://")
	if !ok {
		if rest, ok = strings.CutPrefix(raw, "http://"); !ok {
			return "", false
		}
	}
	authority, ref, _ := strings.Cut(rest, "/")
	if host, port, hasPort := strings.Cut(authority, ":"); !isSimpleHost(host) || hasPort && !isSimplePort(port) {
		return "", false
	}
	return join(raw[:len(raw)-len(rest)+len(authority)], "/", ref)
}

// isSimpleHost is true of a lower-case ASCII name, and of an IPv4 address in four decimal numbers.
func isSimpleHost(host string) bool {
	// A last label that starts with a digit may be part of an IPv4 address.
	if last := host[strings.LastIndexByte(host, '.')+1:]; last == "" || last[0] < 'a' {
		address, err := netip.ParseAddr(host)
		return err == nil && address.Is4()
	}
	return hostBytes.holdsAll(host) && !strings.Contains(host, "xn--")
}

// isSimplePort is false of the ports that a scheme may imply.
func isSimplePort(port string) bool {
	n, err := strconv.ParseUint(port, 10, 16)
	return err == nil && port[0] != '0' && n != 80 && n != 443
}

// join appends a relative reference to a folder, unless it needs the general parser.
func join(origin, folder, ref string) (normal string, ok bool) {
	if len(origin)+len(folder)+len(ref) > MaxLength {
		return "", false
	}
	ref, _, _ = strings.Cut(ref, "#")
	path, query, _ := strings.Cut(ref, "?")
	if !pathBytes.holdsAll(path) || !queryBytes.holdsAll(query) {
		return "", false
	}
	for {
		if rest, ok := strings.CutPrefix(path, "./"); ok {
			path = rest
		} else if rest, ok := strings.CutPrefix(path, "../"); ok {
			path = rest
			if folder != "/" {
				folder = folder[:strings.LastIndexByte(folder[:len(folder)-1], '/')+1]
			}
		} else {
			break
		}
	}
	if strings.HasPrefix(path, ".") || strings.Contains(path, "/.") {
		return "", false
	}
	return origin + folder + withoutSession(path) + cleanQuery(query), true
}
