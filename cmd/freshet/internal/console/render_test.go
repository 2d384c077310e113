package console

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"freshet/cmd/freshet/internal/daemon"
)

func TestAMessageIsEscapedAndItsCommandsLeadToTheirPages(t *testing.T) {
	c := New(t.Context(), daemon.Host{PublicURL: &url.URL{Path: "/find/"}, Zone: time.UTC}).(*console)
	w := httptest.NewRecorder()
	c.fail(exchange{w, httptest.NewRequest(http.MethodGet, home, nil)}, problemf(http.StatusNotFound, "<b> `freshet versions` or `freshet doctor`."))
	want := `&lt;b&gt; <a href="/find/admin/versions"><code>freshet versions</code></a> or <code>freshet doctor</code>.`
	if !strings.Contains(w.Body.String(), want) {
		t.Errorf("want %s in\n%s", want, w.Body)
	}
}
