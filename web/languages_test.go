package web

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"freshet/internal/browsertest"
	"freshet/internal/i18n"
)

// inEveryLanguage adds the pages that no link in the frame leads to.
func inEveryLanguage() []string {
	return append(everyPage(), "/fresh/fast", "/inspect?url=https://example.org/page", "/search?q=zzzzqq&after=2020-03-01", archivePath, "/nowhere", "/search?q=x&past=ever")
}

func (s *site) getIn(accepted, target string) (*httptest.ResponseRecorder, *goquery.Document) {
	s.t.Helper()
	r := httptest.NewRequest(http.MethodGet, target, nil)
	r.Header.Set("Accept-Language", accepted)
	w := s.do(r)
	doc, err := goquery.NewDocumentFromReader(strings.NewReader(w.Body.String()))
	if err != nil || w.Code >= http.StatusInternalServerError {
		s.t.Fatalf("GET %s in %s = %d, %v", target, accepted, w.Code, err)
	}
	return w, doc
}

func TestEveryPageFollowsAcceptLanguage(t *testing.T) {
	s := newSite(t)
	unfilled := regexp.MustCompile(`\{[A-Za-z]+\}|%!|<nil>|0xc0`)
	for _, l := range i18n.All {
		for _, target := range inEveryLanguage() {
			w, doc := s.getIn("fr,"+l.Code()+"-XX;q=0.5", target)
			if lang, _ := doc.Find("html").Attr("lang"); lang != l.Code() || w.Header().Get("Content-Language") != lang {
				t.Errorf("%s in %s has the language %q", target, l.Code(), lang)
			}
			if !slices.Contains(w.Header().Values("Vary"), "Accept-Language") || w.Header().Get("Set-Cookie") != "" {
				t.Errorf("%s has the headers %v", target, w.Header())
			}
			if found := unfilled.FindString(doc.Text()); found != "" {
				t.Errorf("%s in %s shows %s", target, l.Code(), found)
			}
		}
	}
}

func TestAChosenLanguageStaysInEveryLinkAndForm(t *testing.T) {
	for _, base := range []string{"", "/find"} {
		s := newSite(t, publicURL("https://search.example"+base))
		for _, target := range inEveryLanguage() {
			_, before := s.getIn("de", base+target)
			if target != "/embed" {
				href, _ := before.Find(".languages [hreflang=ru]").Attr("href")
				if href != base+"/ru"+target {
					t.Errorf("%s offers Russian at %s", target, href)
				}
			}
			_, doc := s.getIn("de", base+"/ru"+target)
			if lang, _ := doc.Find("html").Attr("lang"); lang != "ru" {
				t.Errorf("/ru%s is in %q", target, lang)
			}
			doc.Find("a:not([hreflang]), form").Each(func(_ int, e *goquery.Selection) {
				if to := e.AttrOr("href", e.AttrOr("action", "")); strings.HasPrefix(to, "/") && !strings.HasPrefix(to, base+"/ru/") {
					t.Errorf("/ru%s leads to %s", target, to)
				}
			})
		}
	}
}

func TestTheOperatorsRoutesHaveNoLanguage(t *testing.T) {
	s := newSite(t, func(o *Options) {
		o.Operator = map[string]http.Handler{"GET /admin": http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}
	})
	s.get("/admin", http.StatusOK)
	s.get("/ru/admin", http.StatusNotFound)
	wantText(t, s.get("/robots.txt", http.StatusOK).Body.String(), "Disallow: /ru/search\n")
}

func TestReasonsAreTranslatedOnPagesAndEnglishInJSON(t *testing.T) {
	s := newSite(t)
	for target, want := range map[string]string{
		"/inspect?url=example.org":        "Страница сохранена и ждёт",
		"/api/v1/inspect?url=example.org": `"reason":"It is stored, and waits`,
		"/search?q=after:2026-13-45":      "нужна существующая дата",
		"/api/v1/search?q=x&sort=up":      `"error":"sort must be relevance or date."`,
		ReportFeedPath:                    "Freshet: ежемесячные отчёты",
		"/search?q=river":                 "Немецкий",
		"/widget.js":                      "Закрыть",
	} {
		w, _ := s.getIn("ru", target)
		wantText(t, w.Body.String(), want)
	}
}

func TestCachesKeepTheWidgetsLanguagesApart(t *testing.T) {
	s := newSite(t)
	tags := map[string]bool{}
	for _, l := range i18n.All {
		r := httptest.NewRequest(http.MethodGet, "/widget.js", nil)
		r.Header = http.Header{"Accept-Language": {l.Code()}, "Accept-Encoding": {"gzip"}}
		w := s.do(r)
		if tag := w.Header().Get("ETag"); tags[tag] || !slices.Contains(w.Header().Values("Vary"), "Accept-Language") || w.Body.Len() > 15_000 {
			t.Errorf("in %s it has %d bytes and the headers %v", l.Code(), w.Body.Len(), w.Header())
		}
		tags[w.Header().Get("ETag")] = true
		t.Logf("%s: %d bytes", l.Code(), w.Body.Len())
	}
}

// Words in a template would show in every language. They belong in internal/i18n/messages.
func TestTemplatesHaveNoWordsOfTheirOwn(t *testing.T) {
	actions := regexp.MustCompile(`\{\{define "class".*|(?s:\{\{.*?\}\})`)
	label := regexp.MustCompile(`(?:aria-label|placeholder|title|alt)="([^"]*)"`)
	notWords := regexp.MustCompile(`(?s)<code.*?</code>|<[^>]*>|\b(JSON|CSV|Freshet|robots\.txt|https://example\.org\S*)`)
	word := regexp.MustCompile(`\pL{2,}[\pL ]*`)
	top, _ := fs.Glob(templateFiles, "templates/*.html")
	pages, _ := fs.Glob(templateFiles, "templates/pages/*.html")
	for _, name := range append(top, pages...) {
		source, _ := templateFiles.ReadFile(name)
		text := actions.ReplaceAllString(string(source), "")
		for _, m := range label.FindAllStringSubmatch(text, -1) {
			text += "\n" + m[1]
		}
		text = regexp.MustCompile(`\w+="[^"]*"| required`).ReplaceAllString(notWords.ReplaceAllString(text, ""), "") // attributes that stand apart
		if found := word.FindAllString(text, -1); found != nil {
			t.Errorf("%s has words that are no messages: %q", name, found)
		}
	}
	for _, r := range new(server).routes() {
		if r.Label != "" && !i18n.English.Has(r.Label) {
			t.Errorf("the label of %s is no message", r.Path)
		}
	}
}

func TestPagesFitANarrowPhoneInEveryLanguage(t *testing.T) {
	_, b, base := visit(t)
	b.Resize(browsertest.Screen{Name: "narrow", Width: 320, Height: 640})
	for _, l := range i18n.All[1:] {
		for _, target := range []string{"/", "/search?q=river", "/help", "/fresh", "/status"} { // those with the least room
			b.Open(base + "/" + l.Code() + target)
			if width := browsertest.Eval[int](b, "document.documentElement.scrollWidth"); width > 320 {
				t.Errorf("%s in %s is %d pixels wide", target, l.Code(), width)
			}
		}
	}
}

func TestSuggestionsSpeakTheChosenLanguage(t *testing.T) {
	_, b, base := visit(t)
	b.Open(base + "/status")
	b.Follow(".languages [hreflang=cs]")
	b.Click("[name=q]")
	b.Press("herons")
	b.Until(`document.querySelector(".search-box [role=status]").textContent.endsWith(" a 1 výsledek")`)
	b.Submit()
	wantTexts(t, b, ".tally h1", "1 výsledek pro dotaz herons")
}
