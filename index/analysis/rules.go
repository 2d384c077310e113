package analysis

import (
	"unicode"

	"github.com/blevesearch/bleve/v2/analysis/lang/ar"
	"github.com/blevesearch/bleve/v2/analysis/lang/bg"
	"github.com/blevesearch/bleve/v2/analysis/lang/ca"
	"github.com/blevesearch/bleve/v2/analysis/lang/ckb"
	"github.com/blevesearch/bleve/v2/analysis/lang/cs"
	"github.com/blevesearch/bleve/v2/analysis/lang/da"
	"github.com/blevesearch/bleve/v2/analysis/lang/de"
	"github.com/blevesearch/bleve/v2/analysis/lang/el"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/bleve/v2/analysis/lang/es"
	"github.com/blevesearch/bleve/v2/analysis/lang/eu"
	"github.com/blevesearch/bleve/v2/analysis/lang/fa"
	"github.com/blevesearch/bleve/v2/analysis/lang/fi"
	"github.com/blevesearch/bleve/v2/analysis/lang/fr"
	"github.com/blevesearch/bleve/v2/analysis/lang/ga"
	"github.com/blevesearch/bleve/v2/analysis/lang/gl"
	"github.com/blevesearch/bleve/v2/analysis/lang/hi"
	"github.com/blevesearch/bleve/v2/analysis/lang/hr"
	"github.com/blevesearch/bleve/v2/analysis/lang/hu"
	"github.com/blevesearch/bleve/v2/analysis/lang/hy"
	"github.com/blevesearch/bleve/v2/analysis/lang/id"
	"github.com/blevesearch/bleve/v2/analysis/lang/in"
	"github.com/blevesearch/bleve/v2/analysis/lang/it"
	"github.com/blevesearch/bleve/v2/analysis/lang/nl"
	"github.com/blevesearch/bleve/v2/analysis/lang/no"
	"github.com/blevesearch/bleve/v2/analysis/lang/pl"
	"github.com/blevesearch/bleve/v2/analysis/lang/pt"
	"github.com/blevesearch/bleve/v2/analysis/lang/ro"
	"github.com/blevesearch/bleve/v2/analysis/lang/ru"
	"github.com/blevesearch/bleve/v2/analysis/lang/sv"
	"github.com/blevesearch/bleve/v2/analysis/lang/tr"
)

type rules struct {
	code      string
	script    *unicode.RangeTable
	stopWords []byte
	stem      func(string) string // nil leaves words whole
}

// languageRules is indexed by Language, which indexes store, so a new one goes last. The first language of each
// script also stems that script's words in pages of other scripts, such as the English terms in a Russian page.
var languageRules = [...]rules{
	Unknown: {},
	English: {"en", unicode.Latin, en.EnglishStopWords, chain(en.NewEnglishStemmerFilter())},
	{"ru", unicode.Cyrillic, ru.RussianStopWords, chain(ru.NewRussianStemmerFilter())},
	{"ar", unicode.Arabic, ar.ArabicStopWords, chain(ar.NewArabicNormalizeFilter(), ar.NewArabicStemmerFilter())},
	{"hi", unicode.Devanagari, hi.HindiStopWords,
		chain(in.NewIndicNormalizeFilter(), hi.NewHindiNormalizeFilter(), hi.NewHindiStemmerFilter())},
	{"el", unicode.Greek, el.GreekStopWords, nil},
	{"hy", unicode.Armenian, hy.ArmenianStopWords, nil},

	// Detection settles a tie for the earlier language, so the more widely written come first.
	{"de", unicode.Latin, de.GermanStopWords, chain(de.NewGermanNormalizeFilter(), de.NewGermanStemmerFilter())},
	{"es", unicode.Latin, es.SpanishStopWords, chain(es.NewSpanishStemmerFilter())},
	{"fr", unicode.Latin, fr.FrenchStopWords, chain(fr.NewFrenchStemmerFilter())},
	{"pt", unicode.Latin, pt.PortugueseStopWords, chain(pt.NewPortugueseLightStemmerFilter())},
	{"it", unicode.Latin, it.ItalianStopWords, chain(it.NewItalianStemmerFilter())},
	{"nl", unicode.Latin, nl.DutchStopWords, chain(nl.NewDutchStemmerFilter())},
	{"pl", unicode.Latin, pl.PolishStopWords, stemPolish},
	{"tr", unicode.Latin, tr.TurkishStopWords, chain(tr.NewTurkishStemmerFilter())},
	{"cs", unicode.Latin, cs.CzechStopWords, stemCzech},
	{"id", unicode.Latin, id.IndonesianStopWords, nil},
	{"sv", unicode.Latin, sv.SwedishStopWords, chain(sv.NewSwedishStemmerFilter())},
	{"hu", unicode.Latin, hu.HungarianStopWords, chain(hu.NewHungarianStemmerFilter())},
	{"ro", unicode.Latin, ro.RomanianStopWords, chain(ro.NewRomanianStemmerFilter())},
	{"da", unicode.Latin, da.DanishStopWords, chain(da.NewDanishStemmerFilter())},
	{"fi", unicode.Latin, fi.FinnishStopWords, chain(fi.NewFinnishStemmerFilter())},
	{"no", unicode.Latin, no.NorwegianStopWords, chain(no.NewNorwegianStemmerFilter())},
	{"hr", unicode.Latin, hr.CroatianStopWords, chain(hr.NewSuffixTransformationFilter(), croatianStemmer{})},
	{"ca", unicode.Latin, ca.CatalanStopWords, nil},
	{"eu", unicode.Latin, eu.BasqueStopWords, nil},
	{"gl", unicode.Latin, gl.GalicianStopWords, nil},
	{"ga", unicode.Latin, ga.IrishStopWords, nil},
	{"bg", unicode.Cyrillic, bg.BulgarianStopWords, nil},
	{"fa", unicode.Arabic, fa.PersianStopWords, chain(ar.NewArabicNormalizeFilter(), fa.NewPersianNormalizeFilter())},
	{"ckb", unicode.Arabic, ckb.SoraniStopWords, chain(ckb.NewSoraniNormalizeFilter(), ckb.NewSoraniStemmerFilter())},
}
