package retype

import (
	"slices"
	"testing"

	"freshet/index/analysis"
)

func TestEachLayoutHasEveryKey(t *testing.T) {
	for _, l := range layouts {
		if len(l.fromUS) != len(usKeys) || len(l.toUS) != len(usKeys) {
			t.Errorf("%q has %d keys with %d characters, want %d", l.language.Code(), len(l.fromUS), len(l.toUS), len(usKeys))
		}
	}
}

func TestSwitches(t *testing.T) {
	for typed, want := range map[string]string{
		"ecnfyjdrf": "установка", "Вуишфт": "debian", "<fpf": "база", "j,]trn": "объект", "erhf]yf": "україна",
		"kalhmera": "καλημερα", "akuo": "שלום", "lvpfh": "مرحبا", "sghl": "سلام", "sch;n": "schön", "p59klad": "příklad", "pzthon": "python",
	} {
		if !slices.ContainsFunc(Switches(analysis.AllLanguages), func(s Switch) bool { return s.Undo(typed) == want }) {
			t.Errorf("%q does not give %q", typed, want)
		}
	}
}

func TestTransliterations(t *testing.T) {
	for form, want := range map[string]string{
		"ustanovka": "установка", "polzovatel": "пользователь", "zashchita": "защита", "versiya": "версия", "fajl": "файл", "yadro": "ядро",
		"дебиан": "debian", "линукс": "linux", "джава": "java", "питон": "python", "thalassa": "θαλασσα", "λινουξ": "linux",
	} {
		if got := slices.Concat(Transliterations(form, analysis.AllLanguages)...); !slices.Contains(got, want) {
			t.Errorf("%q gives %q, without %q", form, got, want)
		}
	}
	if got := Transliterations("ustanovka", analysis.LanguageOf("en").Set()); got != nil {
		t.Errorf("an English index gets %q", got)
	}
}
