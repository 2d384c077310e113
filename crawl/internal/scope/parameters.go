package scope

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A parameter is dropped after so many of its values have changed nothing: on several pages, or else on one.
const (
	enoughProofs    = 3
	enoughOnOnePage = 16
)

// The bounds on what is remembered of one origin.
const (
	maxWatched = 32
	maxValues  = 200
	maxProbes  = 8
)

// Parameters is what an origin's pages have shown of their query parameters, by name. It finds those, such as
// session ids, that change nothing and keep getting new values, and so would multiply a site without end.
type Parameters map[string]*Parameter

// Parameter is a name that is suspected of changing nothing.
type Parameter struct {
	// Proofs maps the values that changed nothing to the page on which they did so.
	Proofs map[string]string `json:"proofs,omitempty"`
	// Optional says that a page has been served without the parameter. Matters says that dropping it gave a different page.
	Optional bool `json:"optional,omitempty"`
	Matters  bool `json:"matters,omitempty"`
	// Recent values have been named by one response, and Stable ones by two. A session id is never stable,
	// but lang=fr is, and it may matter on pages that we have not seen.
	Recent []string `json:"recent,omitempty"`
	Stable []string `json:"stable,omitempty"`
	// Probes counts the pages that were asked for without it.
	Probes int `json:"probes,omitempty"`
}

func (p *Parameter) ignorable() bool {
	if p == nil || p.Matters || !p.Optional {
		return false
	}
	proofs, pages := 0, map[string]bool{}
	for value, page := range p.Proofs {
		if !slices.Contains(p.Stable, value) {
			proofs, pages[page] = proofs+1, true
		}
	}
	return proofs >= enoughOnOnePage || (proofs >= enoughProofs && len(pages) > 1)
}

// Ignorable returns the names that are dropped.
func (ps Parameters) Ignorable() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(ps)) {
		if ps[name].ignorable() {
			names = append(names, name)
		}
	}
	return names
}

// Strip returns a URL without the parameters that change nothing.
func (ps Parameters) Strip(url string) string {
	if len(ps) == 0 || strings.Contains(url, "#") { // nothing is known of a route's parameters
		return url
	}
	return without(url, func(name, value string) bool { return ps[name].ignorable() && !slices.Contains(ps[name].Stable, value) })
}

func (ps Parameters) suspect(name string) *Parameter {
	if ps[name] == nil && len(ps) < maxWatched {
		ps[name] = &Parameter{}
	}
	return cmp.Or(ps[name], &Parameter{})
}

// NoteDuplicates learns from two URLs of one path that have the same text. The pages of a gallery have that too,
// so if their links differ, only a value that looks random counts.
func (ps Parameters) NoteDuplicates(a, b string, sameLinks bool) {
	inA, inB := values(a), values(b)
	differing := Differing(a, b)
	for _, name := range differing {
		if !sameLinks && !looksRandom(inA[name]) && !looksRandom(inB[name]) {
			continue
		}
		p := ps.suspect(name)
		if p.Proofs == nil {
			p.Proofs = map[string]string{}
		}
		for _, in := range []map[string]string{inA, inB} {
			if value, has := in[name]; !has {
				p.Optional = true
			} else if len(p.Proofs) < 2*enoughOnOnePage {
				p.Proofs[value] = Without(a, differing...)
			}
		}
	}
}

// NoteOptional learns that a page adds its parameters by itself, as a redirect from one URL to another may show.
func (ps Parameters) NoteOptional(from, to string) {
	for _, name := range Differing(from, to) {
		if Without(to, name) == from && looksRandom(values(to)[name]) {
			ps.suspect(name).Optional = true
		}
	}
}

// NoteLinks learns from the values that a page's links carry, other than those of its own URL.
func (ps Parameters) NoteLinks(url string, links []string) {
	own, paths := values(url), map[[2]string]string{}
	var named [][2]string
	for _, link := range links {
		path, _, _ := strings.Cut(link, "?")
		for name, value := range values(link) {
			pair := [2]string{name, value}
			switch first, seen := paths[pair]; {
			case own[name] == value:
			case !seen:
				paths[pair], named = path, append(named, pair)
			case first != path && looksRandom(value): // the same random value in links to different pages
				ps.suspect(name)
			}
		}
	}
	for _, pair := range named {
		p, value := ps[pair[0]], pair[1]
		switch {
		case p == nil || p.Matters || slices.Contains(p.Stable, value):
		case slices.Contains(p.Recent, value):
			p.Stable = append(p.Stable[max(0, len(p.Stable)-maxValues+1):], value)
		default:
			p.Recent = append(p.Recent[max(0, len(p.Recent)-maxValues+1):], value)
		}
	}
}

// Suspects returns the names in a URL's query that have not been shown to matter.
func (ps Parameters) Suspects(url string) (names []string) {
	for name := range values(url) {
		if p := ps[name]; p != nil && !p.Matters {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Probe reports whether one more page may be asked for without a parameter, to compare the two.
func (p *Parameter) Probe() bool {
	if p.Probes >= maxProbes && !p.ignorable() {
		return false
	}
	p.Probes++
	return true
}

func looksRandom(value string) bool {
	return len(value) >= 8 && strings.ContainsAny(value, "0123456789") || len(value) >= 20
}

func values(url string) map[string]string {
	_, query, ok := strings.Cut(url, "?")
	if !ok {
		return nil
	}
	all := map[string]string{}
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		all[name] = value
	}
	return all
}

// Differing returns the names of the parameters in which two URLs differ.
func Differing(a, b string) (names []string) {
	inA, inB := values(a), values(b)
	for name, value := range inA {
		if other, has := inB[name]; !has || other != value {
			names = append(names, name)
		}
	}
	for name := range inB {
		if _, has := inA[name]; !has {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Without returns a URL without the named parameters.
func Without(url string, names ...string) string {
	return without(url, func(name, _ string) bool { return slices.Contains(names, name) })
}

func without(url string, drop func(name, value string) bool) string {
	address, query, ok := strings.Cut(url, "?")
	if !ok {
		return url
	}
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return drop(name, value)
	})
	if len(kept) == 0 {
		return address
	}
	return address + "?" + strings.Join(kept, "&")
}
