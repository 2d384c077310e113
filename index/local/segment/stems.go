package segment

import (
	"io"
	"slices"
	"strings"

	"freshet/index/analysis"
	"freshet/index/internal/indexfile"
	"freshet/index/internal/wire"
)

// The stems file is an indexfile table. An entry is a list of words, each with a set of languages, that ends with an empty word.
// Beside partsKey, there are three kinds of key:
//
//	a stem        lists the forms that have it
//	spellingsKey  lists the spellings of a form that is always written with accents
//	stemsKey      lists the stems of a common spelling, which spares a search a pass through every stemmer

func spellingsKey(form string) string { return "\x00" + form }

func stemsKey(spelling string) string { return "\x01" + spelling }

// sortKey makes words sort by the key of their entry.
func sortKey(key, word string) string { return key + "\x00" + word }

// formSpellings is a form, with the languages of each of its spellings and its number of pages.
type formSpellings struct {
	form      string
	spellings map[string]analysis.Languages
	humps     analysis.Joints
	pages     int
}

// writeStems stems each of a segment's words once in each language, however many pages hold it.
func writeStems(w io.Writer, pages *Pages, forms <-chan formSpellings) error {
	var languages analysis.Languages
	for _, kind := range pages.Kinds {
		languages |= kind.AnalyzedAs.Set()
	}
	var keys []analysis.Stem
	var parts partWriter
	common := 16 + pages.Len()/2048
	for f := range forms {
		parts.add(f)
		keys = appendStemKeys(keys, f.form, f.spellings)
		for spelling := range f.spellings {
			if f.pages >= common {
				keys = appendKnownStems(keys, spelling, languages)
			}
		}
	}
	table := indexfile.NewTableWriter(w)
	putKeys(table, keys)
	table.Put(partsKey, parts.entry())
	return table.Close()
}

func appendStemKeys(keys []analysis.Stem, form string, spellings map[string]analysis.Languages) []analysis.Stem {
	_, plain := spellings[form]
	for spelling, languages := range spellings {
		if !plain {
			keys = append(keys, analysis.Stem{Text: sortKey(spellingsKey(form), spelling)})
		}
		for _, stem := range analysis.Stems(spelling, languages) {
			keys = append(keys, analysis.Stem{Text: sortKey(stem.Text, form), Languages: stem.Languages})
		}
	}
	return keys
}

func appendKnownStems(keys []analysis.Stem, spelling string, languages analysis.Languages) []analysis.Stem {
	for _, stem := range analysis.Stems(spelling, languages) {
		keys = append(keys, analysis.Stem{Text: sortKey(stemsKey(spelling), stem.Text), Languages: stem.Languages})
	}
	return keys
}

// stemsIn returns the stems of a spelling in the segment's languages.
func (s *Segment) stemsIn(spelling string) (stems []analysis.Stem, err error) {
	err = s.visitEntry(stemsKey(spelling), func(stem []byte, languages analysis.Languages) {
		stems = append(stems, analysis.Stem{Text: string(stem), Languages: languages})
	})
	if stems == nil {
		stems = analysis.Stems(spelling, s.Languages)
	}
	return stems, err
}

func putKeys(table *indexfile.TableWriter, keys []analysis.Stem) {
	slices.SortFunc(keys, func(a, b analysis.Stem) int { return strings.Compare(a.Text, b.Text) })
	var words []byte
	for len(keys) > 0 {
		prefix := keys[0].Text[:strings.LastIndexByte(keys[0].Text, 0)+1]
		for words = words[:0]; len(keys) > 0 && strings.HasPrefix(keys[0].Text, prefix); keys = keys[1:] {
			if key := keys[0]; len(keys) > 1 && keys[1].Text == key.Text {
				keys[1].Languages |= key.Languages
			} else {
				words = wire.AppendInt(wire.AppendBytes(words, key.Text[len(prefix):]), int(key.Languages))
			}
		}
		words = wire.AppendBytes(words, "")
		table.Put(prefix[:len(prefix)-1], words)
	}
}

// visitEntry visits, in order, the words that the stems file has under a key.
func (s *Segment) visitEntry(key string, visit func(word []byte, languages analysis.Languages)) error {
	buf := s.scratch.Get().(*scratch)
	defer s.scratch.Put(buf)
	offset, ok, err := buf.stems.Get([]byte(key))
	if !ok {
		return err
	}
	entry := wire.Reader(s.stems.Records[offset:])
	for word := entry.Bytes(); len(word) > 0; word = entry.Bytes() {
		visit(word, analysis.Languages(entry.Int()))
	}
	return nil
}
