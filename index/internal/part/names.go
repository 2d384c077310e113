package part

import (
	"iter"
	"math/bits"
	"net/netip"
	"path"
	"strings"

	"freshet/index/analysis"
	"freshet/index/query"
	"freshet/index/snippet"
)

const (
	maxTitle     = 300 // characters shown; all of a title is searched
	maxMadeTitle = 80
	maxNameBytes = 200
)

// names returns the names that a page goes by, each with a count that says how surely it is the page's own.
func names(s *Source) map[string]int {
	counts := map[string]int{}
	add := func(name string, count int) {
		if key := analysis.Key(name); key != "" && len(key) <= maxNameBytes {
			counts[key] += count
		}
	}
	add(s.Title, 2)
	for i, part := range analysis.TitleParts(s.Title) {
		if i > 0 {
			add(part, 1)
		} else {
			add(withoutNumber(part), 3)
		}
	}
	if len(s.Headings) > 0 {
		add(withoutNumber(s.Headings[0]), 1)
	}
	add(path.Base(pathWords(s.URL)), 1)
	for _, a := range s.Anchors {
		add(a.Text, anchorCount(a.Pages))
	}
	return counts
}

// anchorCount damps the number of pages that use an anchor, which a site's menu makes large.
func anchorCount(pages int) int { return (bits.Len(uint(pages)) + 1) / 2 }

// withoutNumber drops a section number such as "5.1." from the start of a title.
func withoutNumber(title string) string {
	if words := strings.Fields(title); len(words) > 1 && strings.Contains(words[0], ".") && strings.Trim(words[0], "0123456789.") == "" {
		return strings.Join(words[1:], " ")
	}
	return title
}

// pathWords returns a URL's path without what says nothing of the page: an extension, "index", the query.
func pathWords(url string) string {
	_, rest := query.SplitAddress(url)
	rest, _, _ = strings.Cut(rest, "?")
	switch rest = query.Readable(rest); path.Ext(rest) {
	case ".html", ".htm", ".xhtml", ".shtml", ".php", ".asp", ".aspx", ".jsp", ".pdf", ".txt", ".md":
		rest = strings.TrimSuffix(rest, path.Ext(rest))
	}
	return strings.TrimSuffix(rest, "/index")
}

// hostWords returns the labels that tell a URL's host from others.
func hostWords(url string) string {
	host, _ := query.SplitAddress(url)
	host, _, _ = strings.Cut(host, ":")
	if _, err := netip.ParseAddr(host); err == nil {
		return ""
	}
	return strings.TrimPrefix(host[:max(0, strings.LastIndexByte(host, '.'))], "www.")
}

// linkTerms yields what link: finds a page by: each target's host, and its address without the scheme. Some come more than once.
func linkTerms(s *Source) iter.Seq[string] {
	return func(yield func(string) bool) {
		lastHost := ""
		for _, link := range s.Links {
			if link.URL == s.URL {
				continue
			}
			host, rest := query.SplitAddress(link.URL)
			if host != lastHost && !yield(host) || !yield(link.URL[len(link.URL)-len(host)-len(rest):]) {
				return
			}
			lastHost = host
		}
	}
}

// shownTitle returns the page's title or, failing that, the first line that may be quoted, or its address.
func shownTitle(s *Source) (title string, untitled bool) {
	if title := strings.Join(strings.Fields(s.Title), " "); title != "" {
		return snippet.Shorten(title, maxTitle), false
	}
	line, _, _ := strings.Cut(strings.TrimSpace(s.Text), "\n")
	if len(s.Headings) > 0 {
		line = s.Headings[0]
	}
	if line == "" || s.NoSnippet || s.MaxSnippet > 0 || len(s.Unquotable) > 0 {
		host, rest := query.SplitAddress(s.URL)
		line = host + strings.TrimSuffix(rest, "/")
	}
	return snippet.Shorten(strings.Join(strings.Fields(line), " "), maxMadeTitle), true
}
