package links

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"freshet/index/analysis"
	"freshet/index/internal/indexfile"
	"freshet/index/internal/wire"
)

// targetsFile says which anchors have lent words to each page of a segment. It holds records, which are empty for a page that has no such
// anchor, and are otherwise its language, its own words, and those anchors' texts.
const targetsFile = "anchors"

// TargetWriter collects what Removals needs to know of a segment's pages. The zero value is ready for use.
type TargetWriter struct {
	pages  records
	record []byte
}

// Add takes the next page. ownWords are some that it is found by without any link, such as its title's.
func (w *TargetWriter) Add(language analysis.Language, ownWords string, anchors []Anchor) {
	known := sync.OnceValue(func() []string { return slices.Collect(spellings(ownWords)) })
	w.record = w.record[:0]
	for _, a := range anchors {
		if strings.Contains(" "+ownWords+" ", " "+a.Text+" ") || !addsWords(a.Text, known()) { // the first spares most of the analysis
			continue
		}
		if len(w.record) == 0 {
			w.record = wire.AppendBytes(wire.AppendInt(w.record, int(language)), ownWords)
		}
		w.record = wire.AppendBytes(w.record, a.Text)
	}
	w.pages.add(w.record)
}

// Write saves the pages into a segment's folder.
func (w *TargetWriter) Write(dir string) error {
	return writeParts(filepath.Join(dir, targetsFile), &w.pages.ends, &w.pages.data)
}

func mapTargets(dir string, mappings *indexfile.Mappings) (records, error) {
	data, err := mappings.Map(filepath.Join(dir, targetsFile))
	if err != nil {
		return records{}, err
	}
	r := wire.Reader(data)
	return records{r.Bytes(), r.Bytes()}, nil
}

func addsWords(text string, known []string) bool {
	for spelling := range spellings(text) {
		if !slices.Contains(known, spelling) {
			return true
		}
	}
	return false
}

// spellings yields those of a text's words, characters and bigrams.
func spellings(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for t := range analysis.Tokens(text) {
			if !yield(analysis.Spelling(text[t.Start:t.End])) {
				return
			}
		}
	}
}
