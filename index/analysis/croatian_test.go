package analysis

import (
	"strings"
	"testing"

	"github.com/blevesearch/bleve/v2/analysis/lang/hr"
)

func TestCroatianShortcutChangesNoStem(t *testing.T) {
	const letters = "abcčćdđefghijklmnoprsštuvzž"
	plain, short := chain(hr.NewCroatianStemmerFilter()), chain(croatianStemmer{})
	for root := range strings.FieldsSeq("kupov kopir osta razred nauč potroš kren poluč ostaj") {
		for _, a := range letters {
			for _, b := range letters {
				if word := root + string(a) + string(b); short(word) != plain(word) {
					t.Errorf("%s has the stem %s, want %s", word, short(word), plain(word))
				}
			}
		}
	}
}
