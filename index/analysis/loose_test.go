package analysis

import (
	"slices"
	"strings"
	"testing"
)

func TestParadigmsAreWellFormed(t *testing.T) {
	files, _ := paradigmFiles.ReadDir("paradigms")
	for _, file := range files {
		g := grammars[LanguageOf(strings.TrimSuffix(file.Name(), ".txt"))]()
		if g == nil {
			t.Fatalf("%s is named after no language", file.Name())
		}
		for _, leads := range g.byEnding {
			for _, lead := range leads {
				for _, p := range *lead.paradigm {
					if text := p.before + p.middle + p.after; strings.ContainsAny(text, "<>{},*+=|") || p.stemmed != lead.stemmed || p.prefixed != lead.prefixed {
						t.Fatalf("%s: %+v does not go with %+v", file.Name(), p, lead.pattern)
					}
				}
			}
		}
	}
}

func TestInflectionsWhoseStemChanges(t *testing.T) {
	for code, pairs := range map[string]string{
		"ru": "котенок:котёнка котенок:котята замок:замков человек:люди окно:окон выбрать:выберу носить:ношу провести:провёл",
		"de": "ärztin:ärztinnen fahren:gefahren fahren:fuhr abfahren:abzufahren einkaufen:eingekauft museum:museen",
		"cs": "pes:psem člověk:lidé pracovat:nepracuje vybrat:vybere rychlý:nejrychlejší",
		"en": "mouse:mice write:written rewrite:rewrote index:indices color:colours organize:organised",
		"nl": "werken:gewerkt kind:kinderen", "sv": "bok:böcker", "da": "barn:børn", "no": "mann:menn", "pl": "pies:psem",
		"fr": "œil:yeux comprendre:compris", "es": "pensar:piensa", "it": "uomo:uomini", "pt": "falar:falou",
	} {
		for pair := range strings.FieldsSeq(pairs) {
			a, b, _ := strings.Cut(pair, ":")
			for _, words := range [][2]string{{a, b}, {b, a}} {
				loose, found := NewLoose(words[0], LanguageOf(code).Set()), false
				for form := range loose.Inflections {
					found = found || string(form) == Fold(words[1])
				}
				if !found {
					t.Errorf("in %s, %s does not find %s", code, words[0], words[1])
				}
			}
		}
	}
}

func TestWordsInsideLongerOnes(t *testing.T) {
	for _, c := range []struct{ code, written, finds, not string }{
		{"en", "readWaterLevel", "read water levels waterlevel readwater", "ate readlevel"},
		{"en", "XMLHttpRequests", "xml http request httprequest", "xmlh"},
		{"en", "sha256sum", "sha sha256 256 sum", "a256"},
		{"en", "parseURLs", "url urls", "parseur"},
		{"en", "3fa9c07bd1e2abc", "", "abc"},
		{"en", "carpet", "", "car pet"},
		{"ru", "ПолучитьДанные", "получить данные", "дан"},
		{"de", "Regenwasserpumpe", "regen wasser pumpe pumpen regenwasser wasserpumpe", "asse"},
		{"de", "Arbeitszimmer", "arbeit zimmer", "immer"},
		{"de", "Schulbücher", "schule buch", ""},
		{"de", "Haustür", "haus tür", "aus"},
		{"de", "Kaufpreis", "preis", "eis"},
		{"de", "Konfigurationsdatei", "konfiguration datei", "rat"},
		{"de", "laufende", "", "ende"},
		{"nl", "stationsgebouw", "station gebouw", ""},
		{"sv", "järnvägsstationen", "järnväg station", ""},
		{"da", "børnebillet", "børn billet", ""},
		{"no", "arbeidsplass", "arbeid plass", ""},
	} {
		l := LanguageOf(c.code)
		keys := slices.Collect(PartKeys(Fold(c.written), Humps(c.written), l))
		for word := range strings.FieldsSeq(c.finds + " " + c.not) {
			loose := NewLoose(word, AllLanguages)
			found := slices.ContainsFunc(loose.PartKeys(), func(key string) bool { return slices.Contains(keys, key) })
			if want := slices.Contains(strings.Fields(c.finds), word); found != want {
				t.Errorf("%s in %s: found is %v", word, c.written, found)
			}
		}
	}
}

func FuzzLoose(f *testing.F) {
	f.Add("getﬁÉtat2\xffRegenwasserpumpe")
	f.Fuzz(func(t *testing.T, written string) {
		form := Fold(written)
		for key := range PartKeys(form, Humps(written), LanguageOf("de")) {
			if !strings.Contains(form, key[1:]) || len(key) > len(form) {
				t.Errorf("%q has the part %q", written, key)
			}
		}
		loose := NewLoose(Spelling(written), AllLanguages)
		for inflection := range loose.Inflections {
			if len(inflection) == 0 {
				t.Errorf("%q has an empty inflection", written)
			}
		}
	})
}
