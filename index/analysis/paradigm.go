package analysis

import (
	"embed"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// A stemmer only cuts endings, so it misses the inflections whose stem changes: замок and замков, fahren and gefahren.
// The files in paradigms list them, and are applied to a query's words alone, so changing them needs no new index.
//
// A line is a paradigm: patterns that are forms of one word. An indented line continues the one before it.
//
//   - the same letters in each pattern, at least as many as the setting "shortest" says
//   - the same one of the setting "prefixes" in each pattern, or nothing
//     a{b,c}       ab ac
//     name = text  a setting, or else a text for which later lines write <name>
//     |            the patterns after it are found from the others, but are too ambiguous to lead to them
//
//go:embed paradigms
var paradigmFiles embed.FS

// pattern is before, a prefix if it is prefixed, middle, a stem if it is stemmed, and after.
type pattern struct {
	before, middle, after string
	prefixed, stemmed     bool
}

type paradigm []pattern

// grammar is the paradigms of one language.
type grammar struct {
	shortest int
	prefixes []string // the first is empty
	byEnding map[string][]lead
}

// lead is a pattern by which a paradigm is recognized.
type lead struct {
	pattern
	paradigm *paradigm
}

// reading is one way to take a word: as a form of a paradigm, with what fills its patterns.
type reading struct {
	grammar      *grammar
	paradigm     *paradigm
	prefix, stem string
	languages    Languages
}

// grammars gives nil for a language that has no file.
var grammars = func() (all [NumLanguages]func() *grammar) {
	for l := range all {
		all[l] = sync.OnceValue(func() *grammar {
			text, err := paradigmFiles.ReadFile("paradigms/" + Language(l).Code() + ".txt")
			if err != nil {
				return nil
			}
			return parseGrammar(string(text))
		})
	}
	return all
}()

func parseGrammar(text string) *grammar {
	g, defined := &grammar{prefixes: []string{""}, byEnding: map[string][]lead{}}, map[string]string{}
	for line := range strings.Lines(strings.ReplaceAll(text, "\n\t", " ")) {
		line, _, _ = strings.Cut(line, "#")
		for name, value := range defined {
			line = strings.ReplaceAll(line, name, value)
		}
		if name, value, ok := strings.Cut(line, " = "); ok {
			defined["<"+name+">"] = strings.TrimSpace(value)
		} else {
			g.add(line)
		}
	}
	g.shortest = int(defined["<shortest>"][0] - '0')
	for prefix := range strings.FieldsSeq(defined["<prefixes>"]) {
		g.prefixes = append(g.prefixes, Fold(prefix))
	}
	return g
}

func (g *grammar) add(line string) {
	patterns, leads := new(paradigm), true
	for field := range strings.FieldsSeq(line) {
		if field == "|" {
			leads = false
			continue
		}
		for _, text := range expandBraces(field) {
			p := parsePattern(Fold(text))
			if slices.Contains(*patterns, p) {
				continue
			}
			if *patterns = append(*patterns, p); leads {
				g.byEnding[p.after] = append(g.byEnding[p.after], lead{p, patterns})
			}
		}
	}
}

func parsePattern(text string) (p pattern) {
	if before, rest, ok := strings.Cut(text, "+"); ok {
		p.before, p.prefixed, text = before, true, rest
	}
	if middle, rest, ok := strings.Cut(text, "*"); ok {
		p.middle, p.stemmed, text = middle, true, rest
	}
	p.after = text
	return p
}

// expandBraces expands the first pair of braces, and then the rest. Braces may nest.
func expandBraces(text string) (all []string) {
	open := strings.IndexByte(text, '{')
	if open < 0 {
		return []string{text}
	}
	var choices []string
	end := open
	for depth, start := 1, open+1; depth > 0; {
		switch end++; text[end] {
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 || depth == 1 && text[end] == ',' {
			choices, start = append(choices, text[start:end]), end+1
		}
	}
	for _, choice := range choices {
		all = append(all, expandBraces(text[:open]+choice+text[end+1:])...)
	}
	return all
}

// appendReadings appends the ways to take a form, for the pages of some languages.
func (g *grammar) appendReadings(readings []reading, form string, languages Languages) []reading {
	for cut := range len(form) + 1 {
		for _, lead := range g.byEnding[form[cut:]] {
			rest, ok := strings.CutPrefix(form[:cut], lead.before)
			if !ok {
				continue
			}
			prefixes := g.prefixes
			if !lead.prefixed {
				prefixes = prefixes[:1]
			}
			for _, prefix := range prefixes {
				if !strings.HasPrefix(rest, prefix) || !strings.HasPrefix(rest[len(prefix):], lead.middle) {
					continue
				}
				r := reading{g, lead.paradigm, prefix, rest[len(prefix)+len(lead.middle):], languages}
				fits := r.stem == "" && !lead.stemmed || lead.stemmed && utf8.RuneCountInString(r.stem) >= g.shortest
				if fits && !slices.Contains(readings, r) {
					readings = append(readings, r)
				}
			}
		}
	}
	return readings
}

// appendForm appends the form that one of the reading's patterns makes.
func (r *reading) appendForm(b []byte, p *pattern) []byte {
	return append(append(append(append(append(b, p.before...), r.prefix...), p.middle...), r.stem...), p.after...)
}
