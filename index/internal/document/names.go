package document

import (
	"iter"
	"net/netip"
	"path"
	"strings"

	"github.com/cespare/xxhash/v2"

	"freshet/index/analysis"
	"freshet/index/internal/wire"
	"freshet/index/query"
	"freshet/index/snippet"
	"freshet/internal/page"
)

const (
	maxTitle     = 300 // characters shown; all of a title is searched
	maxMadeTitle = 80
	maxNameBytes = 200
)

// Names returns the terms of the field Names for the page that was added last, each with a count that says
// how surely it is the page's own. They are valid until the analyzer's next use.
func (a *Analyzer) Names(s *Source) map[string]int {
	if s.Control {
		return nil
	}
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
			add(trimNumber(part), 3)
		}
	}
	if len(s.Headings) > 0 {
		add(trimNumber(s.Headings[0]), 1)
	}
	add(path.Base(pathWords(s.URL)), 1)
	for _, anchor := range s.Anchors {
		if anchor.Weight > 0 {
			add(anchor.Text, anchor.Weight)
		}
	}
	for key, count := range counts {
		a.outliner.names[key] += count
	}
	return a.outliner.names
}

// AddressWords returns the text of the field Address.
func AddressWords(url string) string { return HostWords(url) + pathWords(url) }

// pathWords returns a URL's path without the parts that say nothing about the page: an extension, "index" and the query.
func pathWords(url string) string {
	_, rest := query.SplitURL(url)
	rest, _, _ = strings.Cut(rest, "?")
	switch rest = query.DecodeURL(rest); path.Ext(rest) {
	case ".html", ".htm", ".xhtml", ".shtml", ".php", ".asp", ".aspx", ".jsp", ".pdf", ".txt", ".md":
		rest = strings.TrimSuffix(rest, path.Ext(rest))
	}
	return strings.TrimSuffix(rest, "/index")
}

// HostWords returns a URL's host without "www", its top-level domain and its port. An IP address has no words.
func HostWords(url string) string {
	host, _ := query.SplitURL(url)
	host, _, _ = strings.Cut(host, ":")
	if _, err := netip.ParseAddr(host); err == nil {
		return ""
	}
	return strings.TrimPrefix(host[:max(0, strings.LastIndexByte(host, '.'))], "www.")
}

// LinkTerms yields the page's terms of the field Links: each target's host, and its URL without the scheme. Some come more than once.
func (s *Source) LinkTerms() iter.Seq[string] {
	return func(yield func(string) bool) {
		lastHost := ""
		for _, link := range s.Links {
			if link.URL == s.URL || s.Control {
				continue
			}
			host, rest := query.SplitURL(link.URL)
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
		host, rest := query.SplitURL(s.URL)
		line = host + strings.TrimSuffix(rest, "/")
	}
	return snippet.Shorten(strings.Join(strings.Fields(line), " "), maxMadeTitle), true
}

// ScoredHash hashes all that decides a page's words, apart from its host and its text.
func (s *Source) ScoredHash() uint64 {
	b := wire.AppendBytes(wire.AppendBytes(wire.AppendBytes(nil, s.Title), s.Description), pathWords(s.URL))
	b = wire.AppendInt(wire.AppendInt(b, len(s.Unquotable)), len(s.Headings))
	for _, span := range s.Unquotable { // they can cut a word
		b = wire.AppendInt(wire.AppendInt(b, span.Start), span.End)
	}
	for _, heading := range s.Headings {
		b = wire.AppendBytes(b, heading)
	}
	return xxhash.Sum64(appendAnchors(page.AppendOutline(b, s.Outline), s.Anchors))
}
