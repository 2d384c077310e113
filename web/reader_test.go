package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestReaderIsKnownByAcceptLanguage(t *testing.T) {
	for header, want := range map[string][2]string{
		"":                           {"en", ""},
		"*":                          {"en", ""},
		"de-AT,de;q=0.9,en;q=0.8":    {"de", "de"},
		"en;q=0.5, RU":               {"ru", "ru"},
		"fr-CA,fr;q=0.9,cs;q=0.1":    {"cs", "fr"},
		"uk":                         {"en", "uk"},
		"ru;q=0,de;q=0.2":            {"de", "de"},
		"no such, ;q=x,cs":           {"cs", "cs"},
		strings.Repeat("x-", 100000): {"en", ""},
	} {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.Header.Set("Accept-Language", header)
		if got := [2]string{readerOf(r).Code(), readerLanguage(r)}; got != want {
			t.Errorf("%.40q gives the pages' and the reader's language %q, want %q", header, got, want)
		}
	}
}
