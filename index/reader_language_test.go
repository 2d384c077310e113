package index

import (
	"fmt"
	"slices"
	"testing"

	"freshet/internal/page"
)

func TestOfEqualPagesTheOneInTheReadersLanguageComesFirst(t *testing.T) {
	pages := []page.Page{doc("best", "Debian", "Debian and more Debian.", inLang("en"))}
	for i := range 30 {
		lang := map[int]string{7: "de", 27: "cs"}[i]
		if lang == "" {
			lang = "en"
		}
		pages = append(pages, doc(fmt.Sprintf("%02d", i), fmt.Sprint("t", i), fmt.Sprintf("debian a%[1]d b%[1]d c%[1]d", i), inLang(lang)))
	}
	builtAndFresh(t, pages, func(t *testing.T, v *Version) {
		for language, want := range map[string]string{"": "00", "en": "00", "de-AT": "07", "cs": "27", "ru": "00"} {
			whole := hitNames(answer(t, v, Request{Query: "debian", ReaderLanguage: language, Limit: 40}))
			var paged []string
			for offset := 0; offset < len(pages); offset += 8 {
				paged = append(paged, hitNames(answer(t, v, Request{Query: "debian", ReaderLanguage: language, Offset: offset, Limit: 8}))...)
			}
			if !slices.Equal(whole[:2], []string{"best", want}) || len(whole) != len(pages) || !slices.Equal(whole, paged) {
				t.Errorf("a reader of %q gets %q, and page by page %q", language, whole, paged)
			}
		}
	})
}
