package part

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/blevesearch/vellum"

	"freshet/index/analysis"
	"freshet/index/internal/wire"
	"freshet/index/internal/zapfile"
)

// The stems file holds families, then an FST from the name of each to its offset, then the offset of that
// in eight bytes. A family is words, each with a set of languages, and ends with an empty one. That of a
// stem is its forms. A form that is always written with accents has a family of its spellings.
func spellingsOf(form string) string { return "\x00" + form }

// A common spelling has a family of its stems, which spares a search a pass through every stemmer.
func stemsOf(spelling string) string { return "\x01" + spelling }

// stemKey sorts words by family.
func stemKey(family, word string) string { return family + "\x00" + word }

// spelt is a form, with the languages of each of its spellings and its number of pages.
type spelt struct {
	form      string
	spellings map[string]analysis.Languages
	pages     int
}

// writeStems stems each of a part's words once in each language, however many pages hold it.
func writeStems(w io.Writer, docs []Doc, forms <-chan spelt) error {
	var spoken analysis.Languages
	for i := range docs {
		spoken |= docs[i].Grammar.Set()
	}
	var keys []analysis.Stem
	common := 16 + len(docs)/2048
	for f := range forms {
		keys = appendStemKeys(keys, f.form, f.spellings)
		for spelling := range f.spellings {
			if f.pages >= common {
				keys = appendKnownStems(keys, spelling, spoken)
			}
		}
	}
	return writeKeys(w, keys)
}

func appendStemKeys(keys []analysis.Stem, form string, spellings map[string]analysis.Languages) []analysis.Stem {
	_, plain := spellings[form]
	for spelling, languages := range spellings {
		if !plain {
			keys = append(keys, analysis.Stem{Text: stemKey(spellingsOf(form), spelling)})
		}
		for _, stem := range analysis.Stems(spelling, languages) {
			keys = append(keys, analysis.Stem{Text: stemKey(stem.Text, form), Languages: stem.Languages})
		}
	}
	return keys
}

func appendKnownStems(keys []analysis.Stem, spelling string, spoken analysis.Languages) []analysis.Stem {
	for _, stem := range analysis.Stems(spelling, spoken) {
		keys = append(keys, analysis.Stem{Text: stemKey(stemsOf(spelling), stem.Text), Languages: stem.Languages})
	}
	return keys
}

// stemsIn returns the stems of a spelling in the part's languages.
func (p *Part) stemsIn(spelling string) (stems []analysis.Stem, err error) {
	err = p.visitFamily(stemsOf(spelling), func(stem []byte, languages analysis.Languages) {
		stems = append(stems, analysis.Stem{Text: string(stem), Languages: languages})
	})
	if stems == nil {
		stems = analysis.Stems(spelling, p.Spoken)
	}
	return stems, err
}

func writeKeys(w io.Writer, keys []analysis.Stem) error {
	var index bytes.Buffer
	fst, err := vellum.New(&index, zapfile.FSTOptions)
	slices.SortFunc(keys, func(a, b analysis.Stem) int { return strings.Compare(a.Text, b.Text) })
	var family []byte
	offset := 0
	for len(keys) > 0 && err == nil {
		prefix := keys[0].Text[:strings.LastIndexByte(keys[0].Text, 0)+1]
		for family = family[:0]; len(keys) > 0 && strings.HasPrefix(keys[0].Text, prefix); keys = keys[1:] {
			if key := keys[0]; len(keys) > 1 && keys[1].Text == key.Text {
				keys[1].Languages |= key.Languages
			} else {
				family = wire.AppendInt(wire.AppendBytes(family, key.Text[len(prefix):]), int(key.Languages))
			}
		}
		family = wire.AppendBytes(family, "")
		_, err = w.Write(family)
		err = errors.Join(err, fst.Insert([]byte(prefix[:len(prefix)-1]), uint64(offset)))
		offset += len(family)
	}
	if err != nil {
		return err
	}
	err = fst.Close()
	_, unwritten := w.Write(little.AppendUint64(index.Bytes(), uint64(offset)))
	return errors.Join(err, unwritten)
}

// loadStems reads what writeKeys wrote, without a copy.
func loadStems(file []byte) (families []byte, index *vellum.FST, err error) {
	end := len(file) - 8
	start := little.Uint64(file[end:])
	index, err = vellum.Load(file[start:end])
	return file[:start], index, err
}

// visitFamily visits the words of a family in order.
func (p *Part) visitFamily(name string, visit func(word []byte, languages analysis.Languages)) error {
	s := p.scratch.Get().(*scratch)
	defer p.scratch.Put(s)
	offset, ok, err := s.stems.Get([]byte(name))
	if !ok {
		return err
	}
	family := wire.Reader(p.families[offset:])
	for word := family.Bytes(); len(word) > 0; word = family.Bytes() {
		visit(word, analysis.Languages(family.Int()))
	}
	return nil
}
