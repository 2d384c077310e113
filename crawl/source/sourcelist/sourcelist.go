// Package sourcelist reads the addresses in a list, a CSV table, JSON or an OPML
// file, as people really save them, and names the lines that it cannot use.
package sourcelist

import (
	"bytes"
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"freshet/crawl/internal/decode"
	"freshet/internal/textfile"
	"freshet/internal/weburl"
)

// List is what a file holds, in the file's order.
type List struct {
	Entries []Entry
	Skipped []Skipped
}

// Entry is an address in normal form. Feed is set if the file says that it is a feed's.
type Entry struct {
	URL  string
	Feed bool
	Line int
}

// Skipped is a line that could not be used. Text is as the file has it, so print it with care.
type Skipped struct {
	Line         int
	Text, Reason string
}

// Read tells the form of a file by its content. An address that is repeated is listed once.
func Read(data []byte) (List, error) {
	text, notUTF8 := textfile.Read(bytes.NewReader(data))
	if notUTF8 != nil {
		text = string(data) // only to tell a spreadsheet or a PDF from a list that is saved wrongly
	}
	start := strings.ToLower(strings.TrimSpace(text[:min(len(text), 4096)]))
	// Database exports pad text with NUL, but only binary files have the control codes after it.
	isBinary := strings.ContainsAny(start, "\x01\x02\x03\x04\x05\x06\x07\x08") && strings.Contains(start, "\x00")
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "", "\x1a", "", "\ufeff", "").Replace(text)
	r := reader{seen: map[string]bool{}}
	switch {
	case isBinary || strings.HasPrefix(start, `{\rtf`) || strings.HasPrefix(start, "%pdf-"):
		return List{}, errors.New("not a plain text file; save it as CSV, as OPML or as text with one address a line")
	case strings.HasPrefix(start, "<?xml") && strings.Contains(start, "<opml") && notUTF8 != nil: // XML names its own encoding
		r.readOPML(decode.Text(data, ""))
	case notUTF8 != nil:
		return List{}, notUTF8
	case jsonStart.MatchString(strings.TrimSpace(aroundJSON.ReplaceAllString(text, ""))):
		if err := r.readJSON(aroundJSON.ReplaceAllString(text, "")); err != nil {
			return List{}, err
		}
	case strings.Contains(start, "<opml") || strings.Contains(start, "<outline"):
		r.readOPML(text)
	case strings.HasPrefix(start, "<") && strings.Contains(text, "</"):
		return List{}, errors.New("this is HTML or XML but not OPML; to follow a site, feed or sitemap, add its address")
	default:
		r.readText(ampersands.Replace(text))
	}
	if r.Entries == nil && r.Skipped == nil {
		return List{}, errors.New("the file holds no address; expected one a line, a CSV table or OPML")
	}
	slices.SortStableFunc(r.Skipped, func(a, b Skipped) int { return a.Line - b.Line })
	return r.List, nil
}

type reader struct {
	List
	seen map[string]bool
}

const noAddress = "no web address on this line"

// ampersands undoes the escaping in an address that was copied from a page's source.
var ampersands = strings.NewReplacer("&amp;", "&", "&#38;", "&", "&#038;", "&")

// add takes what the file gives as an address.
func (r *reader) add(line int, typed string, feed bool) {
	normal, err := weburl.Complete(ampersands.Replace(typed))
	switch {
	case err != nil:
		r.skip(line, typed, errors.Unwrap(err).Error())
	case !hasScheme(typed) && !looksLikeAddress(typed):
		r.skip(line, typed, "not a web address; if it is one, start it with http:// or https://")
	case !r.seen[normal]:
		r.seen[normal] = true
		r.Entries = append(r.Entries, Entry{URL: normal, Feed: feed, Line: line})
	}
}

func (r *reader) skip(line int, text, reason string) {
	text = weburl.WithoutCredentials(text)
	if runes := []rune(text); len(runes) > 120 {
		text = string(runes[:120]) + "…"
	}
	r.Skipped = append(r.Skipped, Skipped{Line: line, Text: text, Reason: reason})
}

// trim removes white space, invisible characters and quotation marks.
func trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune("\"'`“”„‘’«»<>", r)
	})
}

func hasScheme(s string) bool {
	scheme, _, ok := strings.Cut(s, "://")
	return ok && !strings.ContainsFunc(scheme, func(r rune) bool { return r != ':' && !unicode.IsLetter(r) })
}

// looksLikeAddress tells "example.org/blog" from a name, a number or a date, all of which would parse as a host.
func looksLikeAddress(s string) bool {
	if hasScheme(s) {
		return true
	}
	u, err := url.Parse("//" + s)
	if err != nil || u.User != nil || strings.ContainsFunc(s, unicode.IsSpace) {
		return false
	}
	host := strings.TrimSuffix(u.Hostname(), ".")
	if _, err := netip.ParseAddr(host); err == nil || strings.EqualFold(host, "localhost") {
		return true
	}
	labels := strings.Split(host, ".")
	last := []rune(labels[len(labels)-1])
	if len(last) < 2 || !unicode.IsLetter(last[0]) || slices.Contains(labels, "") || strings.ContainsAny(host, "!$&'()*+,;=") {
		return false
	}
	return len(labels) > 1 && !isFileName(host) || u.Port() != ""
}

// isFileName knows endings that no top-level domain has.
func isFileName(s string) bool {
	switch strings.ToLower(s[strings.LastIndexByte(s, '.')+1:]) {
	case "html", "htm", "xml", "rss", "atom", "json", "php", "pdf", "txt", "csv", "xlsx", "opml", "js", "gz":
		return strings.Contains(s, ".")
	}
	return false
}
