package page

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
)

const (
	// MinTemplatePages is on how many pages a block must stand to be part of a template.
	MinTemplatePages = 4
	// A template stands at the start and the end of a page. Only this many blocks at each end are counted.
	countedBlocks     = 500
	maxTemplateBlocks = 1000
)

// TemplateLearner finds a site's template from a sample of its pages. The zero value is ready for use.
type TemplateLearner struct {
	// Known is the site's template so far. Its blocks stay on a somewhat smaller share of the pages than a new one needs,
	// so that the chance of the sample does not take a block out and put it in again.
	Known Template

	// pages counts the pages of each group, and under 0 those of the whole site.
	pages  map[uint64]int
	blocks map[groupedBlock]int
	seen   map[string]bool
}

type groupedBlock struct{ key, group uint64 }

// Add counts a page's blocks. The copies and versions of one page count once.
func (l *TemplateLearner) Add(p Page) {
	if l.pages == nil {
		l.pages, l.blocks, l.seen = map[uint64]int{}, map[groupedBlock]int{}, map[string]bool{}
	}
	names := versionNames(p)
	if !p.mayHaveTemplate() || slices.ContainsFunc(names, func(name string) bool { return l.seen[name] }) {
		return
	}
	for _, name := range names {
		l.seen[name] = true
	}
	blocks, keys := blocksOf(p.Text), map[uint64]bool{}
	for i, b := range blocks {
		if i < countedBlocks || i >= len(blocks)-countedBlocks {
			keys[b.key] = true
		}
	}
	for _, group := range []uint64{0, p.templateGroup()} {
		l.pages[group]++
		for key := range keys {
			l.blocks[groupedBlock{key, group}]++
		}
	}
}

// versionNames returns what the versions of a page have in common: the file's name with the words of the title, or all the headings.
func versionNames(p Page) []string {
	words := strings.FieldsFunc(p.Title, func(r rune) bool { return !unicode.IsLetter(r) })
	names := []string{path.Base(p.URL) + " " + strings.Join(words, " ")}
	if len(p.Headings) >= 3 {
		names = append(names, p.Title+"\n"+strings.Join(p.Headings, "\n"))
	}
	return names
}

// Template returns the blocks that stand on most pages of a group, or on nine in ten of the site's.
func (l *TemplateLearner) Template() Template {
	pages := map[uint64]int{}
	for b, n := range l.blocks {
		of, tenths := l.pages[b.group], 10*n
		if l.Known.has(b.key ^ b.group) {
			tenths += of
		}
		if n >= MinTemplatePages && (b.group != 0 && tenths > 5*of || tenths >= 9*of) {
			pages[b.key^b.group] = tenths
		}
	}
	keys := slices.SortedFunc(maps.Keys(pages), func(a, b uint64) int { return cmp.Or(pages[b]-pages[a], cmp.Compare(a, b)) })
	keys = keys[:min(len(keys), maxTemplateBlocks)]
	slices.Sort(keys)
	return keys
}
