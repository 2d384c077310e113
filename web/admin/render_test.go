package admin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"freshet/internal/config"
	"freshet/internal/page"
	"freshet/web/admin/health"
)

func newServer(t *testing.T, public page.PublicURL) *Server {
	t.Helper()
	s, err := New(t.Context(), Options{PublicURL: public, Monitor: health.New(health.Options{Config: config.Default()})})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAMessageIsEscapedAndItsCommandsLeadToTheirPages(t *testing.T) {
	c := newServer(t, "/find")
	w := httptest.NewRecorder()
	c.fail(exchange{w: w, r: httptest.NewRequest(http.MethodGet, home, nil)}, problemf(http.StatusNotFound, "<b> `freshet versions` or `freshet doctor`."))
	want := `&lt;b&gt; <a href="/find/admin/versions"><code>freshet versions</code></a> or <code>freshet doctor</code>.`
	if !strings.Contains(w.Body.String(), want) {
		t.Errorf("want %s in\n%s", want, w.Body)
	}
}

func rendered(t *testing.T, name string, data any) string {
	t.Helper()
	c := newServer(t, "")
	var html strings.Builder
	if err := c.templates()["version"].ExecuteTemplate(&html, name, data); err != nil {
		t.Fatal(err)
	}
	return html.String()
}

func TestEveryNoteOfAJobCanBeRead(t *testing.T) {
	var report jobReport
	for i := range 200 {
		report.Notes = append(report.Notes, fmt.Sprintf("line %d: skipped", i))
	}
	if html := rendered(t, "job", report); strings.Count(html, ": skipped") != 200 {
		t.Errorf("some notes are missing from\n%s", html)
	}
}

func TestAGateLinksToThePageAloneAndNotToItsRemark(t *testing.T) {
	html := rendered(t, "gate pages", []string{`https://example.org/a_(b) (for "otter (river)")`, "https://example.org/c"})
	for _, want := range []string{`?url=https%3a%2f%2fexample.org%2fa_%28b%29">`, `</a> (for &#34;otter (river)&#34;)`, `%2fc">`} {
		if !strings.Contains(html, want) {
			t.Errorf("want %s in\n%s", want, html)
		}
	}
}
