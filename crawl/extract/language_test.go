package extract

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"freshet/internal/testset"
)

func TestLanguage(t *testing.T) {
	const german = "Der Fischotter lebt an Flüssen und Seen, wo er sich vor allem von Fischen ernährt, die er in der Dämmerung jagt."
	english := strings.Repeat("The otter lives by the rivers and lakes of the north, and it feeds on the fish that it hunts. ", 3)
	russian := strings.Repeat("Выдра живёт у рек и озёр, где питается главным образом рыбой, которую ловит в сумерках. ", 2)
	for _, c := range []struct{ declared, text, want string }{
		{"", german, "de"}, {"en", german, "de"}, {"de-AT", "Servus", "de"}, {"pt_BR", "", "pt"}, {"deu", "", "de"},
		{"", english, "en"}, {"de", english, "en"}, {"", "Hi", ""}, {"{{lang}}", "Hi", ""}, {"en, de", "Hi", ""},
		{"", "カワウソは川や湖の近くに住み、夕暮れに魚を捕まえて食べます。", "ja"},
		{"", "不動産賃貸仲介大手の株式会社は、岐阜県岐阜市内に新規店舗を開設予定。", "ja"},
		{"", english + english + russian, "ru"}, {"en", english + russian, "ru"}, {"de", english + german + german, "de"},
		{"", strings.Repeat(english, 5) + german, "en"},
		{"", "La llúdria viu als rius amb aigua neta, però també és present als llacs, on caça els peixos més lents.", "ca"},
		{"", "Vydra žije pri riekach, kde sa živí rybami, ktoré loví za súmraku, alebo aj rakmi.", "sk"},
		{"", "سمور آبی در کنار رودخانه\u200cها زندگی می\u200cکند و هنگام غروب برای گرفتن ماهی به آب می\u200cرود.", "fa"},
		{"en", strings.Repeat("os.chmod path, mode, dir_fd [1] socket.connect self, address compile source, filename ", 20), "en"},
		{"en", "ArrayList AbstractMap BitSet ConcurrentHashMap DateTimeFormatter EnumSet", "en"},
	} {
		same(t, c.declared+" "+c.text, language(c.declared, c.text), c.want)
	}
}

func TestASourcesLanguageHoldsForPagesThatNameNone(t *testing.T) {
	for body, want := range map[string]string{"<p>Kontakt": "cs", "<html lang=de><p>Kontakt": "de", "<html lang='{{lang}}'><p>Kontakt": "cs"} {
		same(t, body, mustRead(t, Input{URL: here, Body: []byte(body), Options: Options{Lang: "cs-CZ"}}).Lang, want)
	}
	if err := CheckLanguage("Czech"); err == nil || !strings.Contains(err.Error(), "not a language code") {
		t.Errorf("got %v", err)
	}
}

// TestLanguageFigures needs no labels but the folders' names: a word is translated if the English page does not have it.
func TestLanguageFigures(t *testing.T) {
	nth := 10
	if os.Getenv("FRESHET_FULL") != "" {
		nth = 1
	}
	for manual, original := range map[string]string{"handbook": "en-US", "apache": "en"} {
		root := testset.Corpus(t, manual)
		text := func(path string) Document {
			body, err := os.ReadFile(path)
			if err != nil {
				return Document{} // the original of a page that only a translation has
			}
			return mustRead(t, Input{URL: here, Body: body})
		}
		paths, _ := filepath.Glob(filepath.Join(root, "*", "*.html"))
		deeper, _ := filepath.Glob(filepath.Join(root, "*", "*", "*.html"))
		var translated, untranslated share
		misses := map[string]int{}
		for i, path := range append(paths, deeper...) {
			folder, name, _ := strings.Cut(strings.TrimPrefix(path, root+"/"), "/")
			if i%nth != 0 || folder == original {
				continue
			}
			doc, english := text(path), text(filepath.Join(root, original, name))
			tally, want := &translated, languageCode(folder)
			switch changed := newWords(doc.Text, english.Text); {
			case english.Lang != "en" || len(doc.Text) < 200 || (0.1 < changed && changed < 0.5):
				continue // some of Apache's originals are in Portuguese
			case changed <= 0.1:
				tally, want = &untranslated, "en"
			}
			if tally.whole++; doc.Lang == want {
				tally.part++
			} else {
				misses[folder+" "+want+" as "+cmp.Or(doc.Lang, "none")]++
			}
		}
		t.Logf("%s: %.1f%% of %.0f translated pages, %.1f%% of %.0f untranslated ones", manual, translated.percent(), translated.whole, untranslated.percent(), untranslated.whole)
		for _, miss := range slices.Sorted(maps.Keys(misses)) {
			t.Logf("  %s: %d", miss, misses[miss])
		}
		if translated.percent() < 95 || untranslated.percent() < 95 {
			t.Errorf("%s: too many pages are filed under the wrong language", manual)
		}
	}
}

// newWords returns the share of a text, by length, that is in words which the original does not have.
func newWords(text, original string) float64 {
	known := wordsOf(original)
	var s share
	for word, n := range wordsOf(text) {
		if s.whole += float64(n * len(word)); known[word] == 0 {
			s.part += float64(n * len(word))
		}
	}
	return s.part / s.whole
}

func TestLanguageFiguresOfEnglishManuals(t *testing.T) {
	for manual, nth := range map[string]int{"python": 1, "postgres": 1, "jdk": 10, "linux": 3} {
		var wrong []string
		pages := manualPages(t, manual, nth)
		for _, in := range pages {
			if doc := mustRead(t, in); doc.Lang != "en" && doc.Lang != "" && !strings.Contains(in.URL, "translations/") {
				wrong = append(wrong, in.URL+" "+doc.Lang)
			}
		}
		if t.Logf("%s: %d of %d pages are filed as foreign: %v", manual, len(wrong), len(pages), wrong); 200*len(wrong) > len(pages) {
			t.Error("that is too many")
		}
	}
}
