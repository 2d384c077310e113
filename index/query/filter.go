package query

import (
	"net/url"
	"strings"
	"time"

	"freshet/index/analysis"
	"freshet/internal/page"
	"freshet/internal/weburl"
)

var typeAliases = map[string]page.Type{
	"htm": page.HTML, "xhtml": page.HTML, "text": page.Text, "markdown": "md", "tsv": "csv", "tif": "tiff",
	"docm": "docx", "dotx": "docx", "xlsm": "xlsx", "xltx": "xlsx", "pptm": "pptx", "ppsx": "pptx", "pps": "ppt", "ott": "odt", "ots": "ods", "otp": "odp",
}

var dateLayouts = []string{"2006-1-2", "2006/1/2", "2006-1", "2006", time.RFC3339}

// newFilter puts an operator's value in normal form. It fails for a value that the operator cannot take.
func newFilter(operator Operator, value string) (Filter, bool) {
	f := Filter{Operator: operator}
	switch value = strings.TrimSpace(value); operator {
	case Site, Link:
		address, err := weburl.CompletePage(strings.TrimLeft(value, "*."))
		if err != nil {
			return f, false
		}
		f.Value, f.Path = SplitURL(address)
		// A bare host stands for all its pages, but link:example.org/ for its home page.
		if f.Path == "/" && (operator == Site || !strings.HasSuffix(value, "/")) {
			f.Path = ""
		}
	case InURL:
		f.Value = DecodeURL(value)
	case Lang:
		f.Value = analysis.BaseCode(value)
	case Collection:
		if f.Value = value; value != AnyCollection {
			f.Value, _ = page.CollectionName(value) // which is empty if it is no name
		}
	case FileType:
		f.Value = strings.ToLower(strings.TrimPrefix(value, "."))
		if alias, ok := typeAliases[f.Value]; ok {
			f.Value = string(alias)
		}
	default:
		for _, layout := range dateLayouts {
			var err error
			if f.Time, err = time.Parse(layout, value); err == nil {
				return f, true
			}
		}
	}
	return f, f.Value != ""
}

// meantAsDate tells after:2026-13-45 from text that only looks like the operator, such as CSS's after:content.
func meantAsDate(operator Operator, value string) bool {
	return (operator == After || operator == Before) && value != "" && '0' <= value[0] && value[0] <= '9'
}

// pastedURL reads a whole URL among a query's words, which asks for that page as well as for pages that mention it.
func pastedURL(text string) (Filter, bool) {
	if !strings.HasPrefix(text, "https://") && !strings.HasPrefix(text, "http://") {
		return Filter{}, false
	}
	return newFilter(Site, text)
}

// SplitURL returns a URL's host, with its port, and what follows the host.
func SplitURL(address string) (host, path string) {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	if i := strings.IndexByte(address, '/'); i >= 0 {
		return address[:i], address[i:]
	}
	return address, ""
}

// DecodeURL returns a URL as inurl: reads it: decoded and in lower case.
func DecodeURL(address string) string {
	if decoded, err := url.PathUnescape(address); err == nil {
		address = decoded
	}
	return strings.ToLower(address)
}

// CoversHost reports whether a Site filter takes in a host: itself or a subdomain, on any port unless it names one.
func (f Filter) CoversHost(host string) bool {
	if !hasPort(f.Value) && hasPort(host) {
		host = host[:strings.LastIndexByte(host, ':')]
	}
	sub, ok := strings.CutSuffix(host, f.Value)
	return ok && (sub == "" || strings.HasSuffix(sub, "."))
}

// SitesOf returns each value of site: that covers a host: itself and its parents, with its port and without.
func SitesOf(host string) (sites []string) {
	names := []string{host}
	if hasPort(host) {
		names = append(names, host[:strings.LastIndexByte(host, ':')])
	}
	for _, name := range names {
		for more := true; more; _, name, more = strings.Cut(name, ".") {
			sites = append(sites, name)
		}
	}
	return sites
}

// CoveringSites returns, for each of some hosts, those of them that cover it as a value of site:.
func CoveringSites(hosts []string) map[string][]string {
	covering := make(map[string][]string, len(hosts))
	for _, host := range hosts {
		covering[host] = nil
	}
	for _, host := range hosts {
		for _, site := range SitesOf(host) {
			if _, listed := covering[site]; listed {
				covering[host] = append(covering[host], site)
			}
		}
	}
	return covering
}

func hasPort(host string) bool {
	return strings.LastIndexByte(host, ':') > strings.LastIndexByte(host, ']')
}
