package part

import (
	"io"
	"slices"
	"strings"

	"github.com/blevesearch/vellum"

	"freshet/index/internal/analysis"
	"freshet/index/internal/zapfile"
)

// The starts of the keys in the stems file.
func stemKey(stem string) string     { return stem + "\x00" }
func spellingKey(form string) string { return "\x00" + form + "\x00" }

func appendStemKeys(keys []analysis.Stem, form string, spellings map[string]analysis.Languages) []analysis.Stem {
	_, plain := spellings[form]
	for spelling, languages := range spellings {
		if !plain {
			keys = append(keys, analysis.Stem{Text: spellingKey(form) + spelling})
		}
		for _, stem := range analysis.Stems(spelling, languages) {
			keys = append(keys, analysis.Stem{Text: stemKey(stem.Text) + form, Languages: stem.Languages})
		}
	}
	return keys
}

func writeKeys(w io.Writer, keys []analysis.Stem) error {
	fst, err := vellum.New(w, zapfile.FSTOptions)
	if err != nil {
		return err
	}
	slices.SortFunc(keys, func(a, b analysis.Stem) int { return strings.Compare(a.Text, b.Text) })
	for i, key := range keys {
		if i+1 < len(keys) && keys[i+1].Text == key.Text {
			keys[i+1].Languages |= key.Languages
		} else if err := fst.Insert([]byte(key.Text), uint64(key.Languages)); err != nil {
			return err
		}
	}
	return fst.Close()
}
