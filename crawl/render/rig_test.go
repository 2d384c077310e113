package render

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"freshet/crawl/extract"
	"freshet/crawl/fetch"
	"freshet/crawl/internal/pace"
	"freshet/internal/config"
	"freshet/internal/guard"
	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/weburl"
)

// limits are reached only by the tests that lower them, however busy the machine.
var limits = config.Render{Browsers: 1, Timeout: config.Duration{Duration: 2 * time.Minute}, Memory: config.Size{Bytes: 768 << 20}}

// shared spares each test the start of a browser.
var shared = New(limits, time.Now)

func TestMain(m *testing.M) {
	defer shared.Close()
	m.Run()
}

// files are a site's, by path. A value is the body or a handler.
type files map[string]any

type site struct {
	*httptest.Server
	mu   sync.Mutex
	seen []string
}

func serve(t *testing.T, content files) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.seen = append(s.seen, strings.TrimPrefix(r.Method+" "+r.URL.Path, "GET "))
		s.mu.Unlock()
		types := map[string]string{"": "text/html", ".js": "text/javascript", ".css": "text/css"}
		w.Header().Set("Content-Type", types[path.Ext(r.URL.Path)])
		switch file := content[r.URL.Path].(type) {
		case string:
			fmt.Fprint(w, file)
		case func(http.ResponseWriter, *http.Request):
			file(w, r)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

// wantRequests checks the requests since its last call, in any order, and leaves out robots.txt.
func (s *site) wantRequests(t *testing.T, want ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	got := slices.DeleteFunc(s.seen, func(p string) bool { return p == "/robots.txt" })
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("the site was asked for %q, want %q", got, want)
	}
	s.seen = nil
}

// app returns a page that runs a module, in which show(html) adds to the page and text(url) fetches.
func app(script string) string {
	return `<!doctype html><title>App</title><main id="app"></main><script type="module">
		const show = (html) => document.querySelector("main").insertAdjacentHTML("beforeend", "<p>" + html);
		const text = async (url, options) => (await fetch(url, options)).text();` + script + `</script>`
}

type nothingSaved struct{}

func (nothingSaved) Checkpoint() (fetch.Checkpoint, error)   { return fetch.Checkpoint{}, nil }
func (nothingSaved) Pause(string) (pace.State, error)        { return pace.State{}, nil }
func (nothingSaved) Robots(string) (fetch.RobotsFile, error) { return fetch.RobotsFile{}, nil }

// loopback gives every name a public address, and dials every address on loopback.
type loopback struct{ net.Dialer }

func (*loopback) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("93.184.216.34")}, nil
}

func (l *loopback) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	_, port, _ := net.SplitHostPort(address)
	return l.Dialer.DialContext(ctx, network, "127.0.0.1:"+port)
}

// rig renders the pages of one source, for which every server is the operator's own.
type rig struct {
	t        *testing.T
	renderer *Renderer
	fetcher  *fetch.Fetcher
	scope    Scope
}

func newRig(t *testing.T) *rig {
	if err := CheckInstalled(limits); err != nil || testing.Short() {
		t.Skip("it needs Chromium on PATH, and is left out by -short")
	}
	requests, err := journal.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { requests.Close() })
	fetcher, err := fetch.Open(fetch.Options{
		Saved: nothingSaved{}, Journal: requests, Guard: guard.New(nil, &loopback{}), UserAgent: "FreshetBot/test", Now: time.Now,
		Politeness: journal.Politeness{Agent: "FreshetBot"}, OwnersDelay: func(string) time.Duration { return 0 },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fetcher.Close)
	return &rig{t: t, renderer: shared, fetcher: fetcher, scope: Scope{Source: t.Name(), Since: time.Now()}}
}

// limit gives the rig a browser of its own, with other limits.
func (r *rig) limit(change func(*config.Render)) {
	changed := limits
	change(&changed)
	r.renderer = New(changed, time.Now)
	r.t.Cleanup(r.renderer.Close)
}

func (r *rig) try(url string) (Rendered, error) {
	access := fetch.Access{Private: true, Own: true, ProvenUntil: time.Now().Add(time.Hour)}
	request := fetch.Request{URL: weburl.WithoutRoute(url), Accept: fetch.MayBeDocument, Access: func(string) fetch.Access { return access }}
	document, err := r.fetcher.Follow(r.t.Context(), request, func(fetch.Response) bool { return false })
	if err != nil {
		return Rendered{}, err
	}
	return r.renderer.Render(r.t.Context(), Page{URL: url, Scope: r.scope, Fetcher: r.fetcher, Request: request}, document)
}

func (r *rig) read(url string) (Rendered, extract.Document) {
	r.t.Helper()
	rendered, err := r.try(url)
	if err != nil {
		r.t.Fatalf("render %s: %v", url, err)
	}
	doc, err := extract.Read(r.t.Context(), extract.Input{URL: url, Header: rendered.Header, Body: rendered.HTML, Options: extract.Options{Select: "main"}})
	if err != nil {
		r.t.Fatal(err)
	}
	rendered.LinkSections(&doc)
	return rendered, doc
}

func (r *rig) wantText(url, want string) Rendered {
	r.t.Helper()
	rendered, doc := r.read(url)
	if got := strings.TrimSpace(doc.Text); got != want {
		r.t.Errorf("%s says %q, want %q", url, got, want)
	}
	return rendered
}

func codeOf(m i18n.Message) string {
	var encoded struct{ Code string }
	text, _ := json.Marshal(m)
	_ = json.Unmarshal(text, &encoded)
	return encoded.Code
}
