// Package robots reads robots.txt as RFC 9309 lays down, with Crawl-delay and
// Sitemap lines, and forgives the slips that site owners commonly make.
package robots

import (
	"bytes"
	"errors"
	"iter"
	"math"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"freshet/internal/weburl"
)

// MaxBytes is how much of a file is read: the RFC's 500 KiB. Give Parse at least
// one byte more of a longer file, so that it can drop the line that is cut.
const MaxBytes = 500 << 10

const (
	maxSitemaps = 1000
	// maxDelay only keeps sums of times from overflowing.
	maxDelay = 100 * 365 * 24 * time.Hour
)

// Rules is what a robots.txt asks of one crawler. The zero Rules allows everything.
type Rules struct {
	// Delay is the Crawl-delay, or zero.
	Delay time.Duration
	// Sitemaps are in normal form, in the file's order.
	Sitemaps []string

	rules []rule // the most specific first
}

// Parse returns the rules of the groups that name agent or, if none does, of those for "*".
func Parse(body []byte, agent string) Rules {
	var (
		groups   []*group
		sitemaps []string
		seen     = map[string]bool{}
	)
	agent, _, _ = strings.Cut(strings.ToLower(agent), "/")
	for r := range records(body) {
		switch {
		case r.field == sitemap:
			if url, err := weburl.Normalize(r.value); err == nil && !seen[url] && len(sitemaps) < maxSitemaps {
				seen[url] = true
				sitemaps = append(sitemaps, url)
			}
		case r.field == userAgent && (groups == nil || groups[len(groups)-1].hasRules):
			groups = append(groups, &group{})
			fallthrough
		case groups != nil:
			groups[len(groups)-1].add(r, agent)
		}
	}
	rules := merge(groups)
	rules.Sitemaps = sitemaps
	return rules
}

// Sniff tells whether most lines of body are those of a robots.txt.
func Sniff(body []byte) bool {
	known, other := 0, 0
	for r := range records(body) {
		if r.field == unknown {
			other++
		} else {
			known++
		}
	}
	return known > 0 && known >= other
}

// IsFile tells whether body is blank but for comments, or has a line that a robots.txt has.
func IsFile(body []byte) bool {
	blank := true
	for r := range records(body) {
		if r.field != unknown {
			return true
		}
		blank = false
	}
	return blank
}

type field int

const (
	unknown field = iota
	userAgent
	allow
	disallow
	crawlDelay
	sitemap
)

// fieldNamed accepts the misspellings that Google does, since owners test against Google.
func fieldNamed(name string) field {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "user-agent", "useragent", "user agent":
		return userAgent
	case "allow":
		return allow
	case "disallow", "dissallow", "dissalow", "disalow", "diasllow", "disallaw":
		return disallow
	case "crawl-delay", "crawldelay", "crawl delay":
		return crawlDelay
	case "sitemap", "site-map":
		return sitemap
	}
	return unknown
}

type record struct {
	field field
	value string
}

// records yields the lines that are neither blank nor comments.
func records(body []byte) iter.Seq[record] {
	if len(body) > MaxBytes {
		body = body[:MaxBytes+1]
		// A shortened Allow would open more than its owner meant.
		body = body[:bytes.LastIndexAny(body, "\r\n")+1]
	}
	body, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	// Editors leave parts of a byte order mark behind, too.
	for _, b := range []byte("\ufeff") {
		body = bytes.TrimPrefix(body, []byte{b})
	}
	return func(yield func(record) bool) {
		for line := range strings.FieldsFuncSeq(string(body), func(r rune) bool { return r == '\r' || r == '\n' }) {
			line, _, _ = strings.Cut(line, "#")
			if line = strings.TrimSpace(line); line == "" {
				continue
			}
			name, value, _ := strings.Cut(line, ":")
			if fieldNamed(name) == unknown || name == line {
				name = ""
				if words := strings.Fields(line); len(words) == 2 { // the colon is missing
					name, value = words[0], words[1]
				}
			}
			if !yield(record{fieldNamed(name), strings.TrimSpace(value)}) {
				return
			}
		}
	}
}

// productToken cuts a name at the first character that a token cannot have: "FooBot/1.2" names foobot.
func productToken(name string) string {
	rest := strings.TrimLeftFunc(name, func(r rune) bool {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || r == '_' || r == '-'
	})
	return strings.ToLower(name[:len(name)-len(rest)])
}

// parseDelay reads seconds, as in "10", "0.5", "0,5" and "10s". Anything else is no delay.
func parseDelay(value string) time.Duration {
	number := strings.TrimRight(strings.ToLower(value), "second.; ") // the letters of "s", "sec" and "seconds"
	seconds, err := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64)
	if tooLarge := errors.Is(err, strconv.ErrRange); !tooLarge && (err != nil || math.IsInf(seconds, 0)) || !(seconds > 0) {
		return 0
	}
	return time.Duration(math.Round(min(seconds, maxDelay.Seconds()) * float64(time.Second)))
}
