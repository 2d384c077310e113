package web

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"freshet/internal/i18n"
)

// A reader is what a request says of its visitor's language.
type reader struct {
	i18n.Locale
	// chosen is set if the path names the language, as /ru/help does. The page's links then name it too, so no cookie is needed.
	chosen bool
}

type chosenLanguageKey struct{}

// readerOf takes the language from the path, or else from Accept-Language.
func readerOf(r *http.Request) reader {
	if l, ok := r.Context().Value(chosenLanguageKey{}).(i18n.Locale); ok {
		return reader{l, true}
	}
	return reader{Locale: i18n.Match(acceptedLanguages(r))}
}

func acceptedLanguages(r *http.Request) []language.Tag {
	return i18n.Accepted(strings.Join(r.Header.Values("Accept-Language"), ","))
}

// readerLanguage is the code of the language that the visitor wants most, or "". It need not be one that the pages come in.
// An answer that depends on it must call varyByLanguage.
func readerLanguage(r *http.Request) string {
	if rd := readerOf(r); rd.chosen {
		return rd.Code()
	}
	for _, tag := range acceptedLanguages(r) {
		if base, _, _ := tag.Raw(); base.String() != "und" {
			return base.String()
		}
	}
	return ""
}

// varyByLanguage tells caches that the answer follows Accept-Language, unless the path has named the language.
func varyByLanguage(w http.ResponseWriter, r *http.Request) {
	if r.Context().Value(chosenLanguageKey{}) == nil && !slices.Contains(w.Header().Values("Vary"), "Accept-Language") {
		w.Header().Add("Vary", "Accept-Language")
	}
}

// speak returns the reader's language, and marks the answer as written in it.
func (s *server) speak(w http.ResponseWriter, r *http.Request) i18n.Locale {
	locale := s.locale(r)
	varyByLanguage(w, r)
	w.Header().Set("Content-Language", locale.Code())
	return locale
}

func (s *server) locale(r *http.Request) i18n.Locale { return readerOf(r).Branded(s.brand.Name) }

// chooseLanguage takes a language off the front of a path, and notes it in the request.
// The operator's routes have no second address, since a proxy may guard them by their path.
func (s *server) chooseLanguage(r *http.Request, path string) (_ *http.Request, rest string, ok bool) {
	code, rest, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	l, ok := i18n.Find(code)
	if rest = "/" + rest; !ok {
		return r, "", false
	}
	if route, found := s.find(r.Method, rest); found && s.Operator[route.pattern()] != nil {
		return r, "", false
	}
	return r.WithContext(context.WithValue(r.Context(), chosenLanguageKey{}, l)), rest, true
}

// linksFor keeps the language that a visitor has chosen.
func (s *server) linksFor(r *http.Request) links { return s.links.keeping(readerOf(r)) }
