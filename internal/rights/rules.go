package rights

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"slices"
	"strings"

	"freshet/internal/weburl"
)

// Rule gives the audience of one source.
type Rule struct {
	Source string
	// Folders are the URLs of a site's scope. A feed has none.
	Folders  []string
	Audience Audience
}

// Rules holds the rules of all sources. It never changes. Nil hides nothing.
//
// A visitor sees a page if two audiences admit them: that of its source, and that of the narrowest site around its address.
// The second closes a folder at once, whichever source or import its pages came by.
type Rules struct {
	limited []limit
	// open holds the folders of open sites that lie in a limited one.
	open []string
	// inForce holds the rules that have made those two.
	inForce []Rule
}

type limit struct {
	Rule
	places []string
}

// NewRules returns nil if no source is limited.
func NewRules(rules []Rule) *Rules {
	r, closed := &Rules{}, map[string]bool{}
	for _, rule := range rules {
		if rule.Audience.Limited() {
			l := limit{Rule: rule}
			for _, folder := range rule.Folders {
				l.places, closed[place(folder)] = append(l.places, place(folder)), true
			}
			r.limited, r.inForce = append(r.limited, l), append(r.inForce, rule)
		}
	}
	if len(r.limited) == 0 {
		return nil
	}
	for _, rule := range rules {
		before := len(r.open)
		for _, folder := range rule.Folders {
			if !rule.Audience.Limited() && slices.ContainsFunc(slices.Collect(Places(folder)), func(p string) bool { return closed[p] }) {
				r.open = append(r.open, place(folder))
			}
		}
		if len(r.open) > before {
			r.inForce = append(r.inForce, rule)
		}
	}
	return r
}

// List returns, by source, the rules from which NewRules makes the same again.
func (r *Rules) List() []Rule {
	if r == nil {
		return nil
	}
	return slices.SortedFunc(slices.Values(r.inForce), func(a, b Rule) int { return strings.Compare(a.Source, b.Source) })
}

// Groups yields the groups that the rules name, some more than once.
func (r *Rules) Groups() iter.Seq[string] {
	return func(yield func(string) bool) {
		if r == nil {
			return
		}
		for _, l := range r.limited {
			for _, group := range l.Audience {
				if !yield(group) {
					return
				}
			}
		}
	}
}

// For returns what is hidden from a visitor, or nil if nothing is.
func (r *Rules) For(v Visitor) *Hidden {
	if r == nil || !slices.ContainsFunc(r.limited, func(l limit) bool { return !l.Audience.Admits(v) }) {
		return nil
	}
	h := &Hidden{Sources: map[string]bool{}, Folders: map[string]bool{}}
	for _, folder := range r.open {
		h.Folders[folder] = false
	}
	for _, l := range r.limited {
		hidden := !l.Audience.Admits(v)
		if hidden {
			h.Sources[l.Source] = true
		}
		for _, folder := range l.places {
			h.Folders[folder] = hidden || h.Folders[folder] // of two sites with one folder, the stricter decides
		}
	}
	h.Key = h.digest()
	return h
}

// Hidden is the pages that one visitor may not see. It is plain data, and never changes. Nil hides nothing.
type Hidden struct {
	// Key is the same for visitors from whom the same is hidden.
	Key Key
	// Sources holds the URLs of the hidden sources.
	Sources map[string]bool
	// Folders says of some Places whether they are hidden. The narrowest one around a page decides.
	Folders map[string]bool
}

// Key identifies a Hidden.
type Key [sha256.Size]byte

func (h *Hidden) digest() Key {
	var b []byte
	for _, set := range []map[string]bool{h.Sources, h.Folders} {
		for _, name := range slices.Sorted(maps.Keys(set)) {
			b = fmt.Appendln(b, name, set[name])
		}
		b = append(b, 0)
	}
	return sha256.Sum256(b)
}

// Has reports whether the page at a URL in normal form is hidden. source is the URL of its source, or "" if it has none or is not known.
func (h *Hidden) Has(url, source string) bool {
	if h == nil {
		return false
	}
	if h.Sources[source] {
		return true
	}
	for folder := range Places(url) {
		if hidden, listed := h.Folders[folder]; listed {
			return hidden
		}
	}
	return false
}

// Divides returns a test of whether an origin has folders of which some may be hidden and others not.
// At any other origin, Has says the same of all the pages of a source.
func (h *Hidden) Divides() func(origin string) bool {
	hosts := map[string]bool{}
	for folder := range h.Folders {
		if host, path, _ := strings.Cut(folder, "/"); path != "" {
			hosts[host] = true
		}
	}
	return func(origin string) bool { return hosts[place(origin)] }
}

// Places yields the folders around a URL, the narrowest first. They are written without the scheme, escapes and capitals,
// because many servers give the same page under all such spellings.
func Places(url string) iter.Seq[string] {
	return func(yield func(string) bool) {
		address, _, _ := strings.Cut(url, "?")
		address, _, _ = strings.Cut(address, "#")
		// A folder's own page is often served without the last slash.
		for folder := strings.TrimSuffix(place(address), "/") + "/"; folder != "" && yield(folder); {
			folder = folder[:strings.LastIndexByte(folder[:len(folder)-1], '/')+1]
		}
	}
}

func place(address string) string {
	address = weburl.Host(address) + address[len(weburl.Origin(address)):]
	if plain, err := url.PathUnescape(address); err == nil {
		address = plain
	}
	return strings.ToLower(address)
}
