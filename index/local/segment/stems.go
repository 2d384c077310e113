package segment

import (
	"slices"

	"freshet/index/analysis"
	"freshet/index/internal/wire"
)

// The stems file is an indexfile table. Beside partsKey, there are three kinds of key, each of which lists words:
//
//	a stem        the forms that have it. It is left out if it would list only itself, as a stem of its own
//	spellingsKey  the spellings of a form in the pages that always write it with accents
//	stemsKey      the stems of a common spelling, which spares a search a pass through every stemmer

func spellingsKey(form string) string { return form + "\x00" }

func stemsKey(spelling string) string { return spelling + "\x01" }

// listedWord is a word under a key. It holds in all the pages of some languages, and in some other pages.
// Those are the ones that spell a form so as to give it a stem which other pages do not.
type listedWord struct {
	text      string
	languages analysis.Languages
	pages     []uint32
}

// append leaves out the beginning that the word shares with its key.
func (w listedWord) append(b []byte, key string) []byte {
	shared := 0
	for shared < min(len(key), len(w.text)) && key[shared] == w.text[shared] {
		shared++
	}
	b = wire.AppendBytes(wire.AppendInt(b, shared), w.text[shared:])
	if len(w.pages) == 0 {
		return wire.AppendInt(b, int(w.languages)<<1)
	}
	return appendDocs(wire.AppendInt(b, int(w.languages)<<1|1), w.pages)
}

// listed returns the words that the stems file has under a key.
func (s *Segment) listed(buf *scratch, key string) (words []listedWord, err error) {
	buf.term = append(buf.term[:0], key...)
	offset, ok, err := buf.stems.Get(buf.term)
	if !ok {
		return nil, err
	}
	entry := wire.Reader(s.stems.Records[offset:])
	words = make([]listedWord, entry.Int())
	for i := range words {
		shared := key[:entry.Int()]
		words[i].text = shared + string(entry.Bytes())
		flagged := entry.Int()
		if words[i].languages = analysis.Languages(flagged >> 1); flagged&1 != 0 {
			words[i].pages = readDocs(nil, &entry, 0)
		}
	}
	return words, nil
}

// stem gives a word its stems in those of the segment's languages in which it has none yet.
func (s *Segment) stem(buf *scratch, w *Word) error {
	missing := s.Languages &^ w.stemmedIn
	if missing == 0 {
		return nil
	}
	known, err := s.listed(buf, stemsKey(w.Spelling))
	if w.stemmedIn |= missing; known == nil {
		w.stems = append(w.stems, analysis.Stems(w.Spelling, missing)...)
	}
	for _, stem := range known {
		w.stems = append(w.stems, analysis.Stem{Text: stem.text, Languages: stem.languages & missing})
	}
	return err
}

// appendStemmed appends the variants that have a stem, other than one form.
func (r *Reader) appendStemmed(variants []Variant, buf *scratch, stem analysis.Stem, except string) ([]Variant, error) {
	forms, err := r.listed(buf, stem.Text)
	if forms == nil && err == nil && stem.Text != except {
		forms, err = r.ownStem(stem)
	}
	for _, form := range forms {
		if form.text == except {
			continue
		}
		if shared := stem.Languages & form.languages; shared != 0 {
			variants = append(variants, Variant{Form: form.text, Languages: shared})
		}
		if pages := slices.DeleteFunc(form.pages, func(doc uint32) bool { return !stem.Languages.Has(r.AnalyzedAs[doc]) }); len(pages) > 0 {
			variants = append(variants, Variant{Form: form.text, Pages: pages})
		}
	}
	return variants, err
}

// ownStem returns what the stems file would list under a stem that it leaves out.
func (r *Reader) ownStem(stem analysis.Stem) ([]listedWord, error) {
	l, err := r.Form(stem.Text)
	if err != nil || l.Len() == 0 {
		return nil, err
	}
	var languages analysis.Languages
	for _, doc := range l.all {
		languages |= r.AnalyzedAs[doc].Set()
	}
	for _, own := range analysis.Stems(stem.Text, languages&stem.Languages) {
		if own.Text == stem.Text {
			return []listedWord{{text: own.Text, languages: own.Languages}}, nil
		}
	}
	return nil, nil
}
