package auth

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"freshet/internal/config"
	"freshet/internal/rights"
	"freshet/web/auth/authtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig has one source, for the groups in named.
type rig struct {
	*Authenticator
	dir   string
	named rights.Audience
}

func newRig(t *testing.T, settings string) *rig {
	r := &rig{dir: t.TempDir(), named: rights.Audience{"hr"}}
	r.restart(settings)
	return r
}

func (r *rig) restart(settings string) {
	r.Authenticator = must(New(must(config.Parse([]byte(settings))), must(url.Parse("https://search.example/")), NewKeys(r.dir, nil), func() *rights.Rules {
		return rights.NewRules([]rights.Rule{{Source: "https://wiki.example/", Audience: r.named}})
	}))
}

func withProvider(t *testing.T) (*rig, *authtest.Provider) {
	provider := authtest.Start(t)
	return newRig(t, provider.Settings(t, filepath.Join(t.TempDir(), "secret"))), provider
}

func requestAfter(w *httptest.ResponseRecorder, target string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, target, nil)
	for _, line := range w.Header().Values("Set-Cookie") {
		r.AddCookie(must(http.ParseSetCookie(line)))
	}
	return r
}

// atProvider begins to sign in, lets change alter what the provider is asked, and returns the request with which the browser comes back.
func (r *rig) atProvider(route string, change func(url.Values)) *http.Request {
	w := httptest.NewRecorder()
	address := must(url.Parse(must(r.SignIn.Begin(w, httptest.NewRequest(http.MethodGet, "/", nil), route))))
	if query := address.Query(); change != nil {
		change(query)
		address.RawQuery = query.Encode()
	}
	response := must(http.DefaultTransport.RoundTrip(must(http.NewRequest(http.MethodGet, address.String(), nil)))) //nolint:bodyclose // the next line does
	defer response.Body.Close()
	return requestAfter(w, response.Header.Get("Location"))
}

// signIn returns a request with the new session.
func (r *rig) signIn() *http.Request {
	w := httptest.NewRecorder()
	must(r.SignIn.Finish(w, r.atProvider("/", nil)))
	return requestAfter(w, "/")
}

func (r *rig) who(request *http.Request) string {
	id := must(r.Identify(request))
	return fmt.Sprint(id.SignedIn, id.Groups)
}

func TestASessionKeepsGroupsThatASourceNamesOnlyLater(t *testing.T) {
	r, provider := withProvider(t)
	provider.Queue("hr", "sales")
	request := r.signIn()
	before := r.who(request)
	r.named = rights.Audience{"sales", "board"}
	if after := r.who(request); before != "true [hr]" || after != "true [sales]" {
		t.Errorf("the visitor is %s, and then %s", before, after)
	}
	r.restart(provider.Settings(t, filepath.Join(t.TempDir(), "secret")))
	if got := r.who(request); got != "true [sales]" {
		t.Errorf("after a restart, the visitor is %s", got)
	}
}

func TestAThousandGroupsFitInOneCookie(t *testing.T) {
	r, provider := withProvider(t)
	var groups []string
	for i := range 1000 {
		groups = append(groups, fmt.Sprintf("CN=Project %d;OU=Groups;DC=example;DC=org", i))
	}
	provider.Queue(append(groups, "hr")...)
	request := r.signIn()
	if size := len(request.Header.Get("Cookie")); size > 3000 || r.who(request) != "true [hr]" {
		t.Errorf("a cookie of %d bytes makes the visitor %s", size, r.who(request))
	}
}

func TestASessionEnds(t *testing.T) {
	for name, end := range map[string]func(*rig, *http.Request){
		"with time":       func(*rig, *http.Request) { time.Sleep(12 * time.Hour) },
		"by signing out":  func(r *rig, request *http.Request) { r.SignIn.SignOut(httptest.NewRecorder(), request) },
		"by the operator": func(r *rig, _ *http.Request) { must(0, r.keys.EndSessions()) },
		"with another provider": func(r *rig, _ *http.Request) {
			r.restart(`auth.oidc = {issuer = "https://b.example", client_id = "a"}`)
		},
		"if it is altered": func(_ *rig, request *http.Request) {
			request.Header.Set("Cookie", strings.Replace(request.Header.Get("Cookie"), "=", "=AAAA", 1))
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			r, w := newRig(t, `auth.oidc = {issuer = "https://a.example", client_id = "a"}`), httptest.NewRecorder()
			must(0, r.SignIn.sessions.begin(w, []string{"hr"}))
			request := requestAfter(w, "/")
			before := r.who(request)
			if end(r, request); before != "true [hr]" || r.who(request) != "false []" {
				t.Errorf("%s: the visitor is %s, and then %s", name, before, r.who(request))
			}
			if c := must(http.ParseSetCookie(w.Header().Get("Set-Cookie"))); !c.Secure || !c.HttpOnly || !strings.HasPrefix(c.Name, "__Host-") {
				t.Errorf("the cookie is %s", c)
			}
		})
	}
}

func TestAnAnswerThatIsNotForThisAttemptSignsNobodyIn(t *testing.T) {
	r, provider := withProvider(t)
	inAnotherBrowser := r.atProvider("/", nil)
	inAnotherBrowser.Header = r.atProvider("/", nil).Header
	used := r.atProvider("/", nil)
	must(r.SignIn.Finish(httptest.NewRecorder(), used))
	for name, request := range map[string]*http.Request{
		"another browser":   inAnotherBrowser,
		"a used code":       used,
		"another state":     r.atProvider("/", func(q url.Values) { q.Set("state", "other") }),
		"another nonce":     r.atProvider("/", func(q url.Values) { q.Set("nonce", "other") }),
		"another challenge": r.atProvider("/", func(q url.Values) { q.Set("code_challenge", strings.Repeat("A", 43)) }),
	} {
		w := httptest.NewRecorder()
		if _, err := r.SignIn.Finish(w, request); !errors.Is(err, ErrStale) || w.Header().Get("Set-Cookie") != "" {
			t.Errorf("with %s: %v, %v", name, err, w.Header())
		}
	}
	provider.FastForward(-24 * time.Hour)
	if _, err := r.SignIn.Finish(httptest.NewRecorder(), r.atProvider("/", nil)); err == nil || !strings.Contains(r.SignIn.Problem(), "expired") {
		t.Errorf("with an expired token: %v, %s", err, r.SignIn.Problem())
	}
}

func TestAVisitorReturnsOnlyToOurOwnPages(t *testing.T) {
	r, _ := withProvider(t)
	const own = "/de/search?q=a%2F%2Fb+c"
	for _, route := range []string{own, "", "https://other.example/", "//other.example/", `/\other.example`, "/\t/other.example", "/%2e%2e/app", "/../app", "/" + strings.Repeat("a", 2000)} {
		if got := must(r.SignIn.Finish(httptest.NewRecorder(), r.atProvider(route, nil))); got != "/" && got != own || route == own && got != own {
			t.Errorf("%.40q leads to %.40q", route, got)
		}
	}
}

func TestTheOperatorLearnsWhatIsWrongWithTheProvider(t *testing.T) {
	r, provider := withProvider(t)
	provider.Down.Store(true)
	if _, err := r.SignIn.Begin(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil), "/"); !errors.Is(err, ErrProvider) || !strings.Contains(r.SignIn.Problem(), "503") {
		t.Errorf("while it is down: %v, %s", err, r.SignIn.Problem())
	}
	provider.Down.Store(false)
	provider.Queue()
	if got := r.who(r.signIn()); got != "true []" || !strings.Contains(r.SignIn.Problem(), `no claim "groups"`) {
		t.Errorf("without groups: %s, %s", got, r.SignIn.Problem())
	}
	provider.Queue("hr")
	if r.signIn(); r.SignIn.Problem() != "" {
		t.Errorf("once it works: %s", r.SignIn.Problem())
	}
	secret := provider.ClientSecret
	provider.ClientSecret = "rotated"
	_, err := r.SignIn.Finish(httptest.NewRecorder(), r.atProvider("/", nil))
	if problem := r.SignIn.Problem(); !errors.Is(err, ErrProvider) || !strings.Contains(problem, "invalid_client") || strings.Contains(problem, secret) {
		t.Errorf("with a wrong secret: %v, %s", err, problem)
	}
}

func TestGroupsAreReadFromAnyShapeOfClaim(t *testing.T) {
	const claims = `{"groups": ["a", 7, "b"], "role": "c, d", "realm": {"roles": ["e"]}, "https://example.org/groups": ["f"]}`
	for claim, want := range map[string][]string{"groups": {"a", "b"}, "role": {"c, d"}, "realm.roles": {"e"}, "https://example.org/groups": {"f"}, "role.x": nil} {
		p := provider{OIDC: config.OIDC{GroupsClaim: claim}}
		if got, found := p.claimedGroups(func(v any) error { return json.Unmarshal([]byte(claims), v) }); !slices.Equal(got, want) || found != (want != nil) {
			t.Errorf("%s is %q (%t)", claim, got, found)
		}
	}
}

func TestHeadersAreBelievedOnlyFromATrustedProxy(t *testing.T) {
	r := newRig(t, `auth = {user_header = "X-User", groups_header = "X-Groups"}`+"\n"+`web.trusted_proxies = ["10.0.0.1"]`)
	for _, c := range []struct{ peer, user, want string }{
		{"10.0.0.1:5", "ann", "true [hr night shift]"}, {"[::ffff:10.0.0.1]:5", "ann", "true [hr night shift]"},
		{"10.0.0.1:5", " ", "false []"}, {"10.0.0.2:5", "ann", "false []"}, {"pipe", "ann", "false []"},
	} {
		request := &http.Request{RemoteAddr: c.peer, Header: http.Header{"X-User": {c.user}, "X-Groups": {"hr,, night shift"}, "X-Forwarded-For": {"10.0.0.1"}}}
		if got := r.who(request); got != c.want {
			t.Errorf("%q from %s is %s", c.user, c.peer, got)
		}
	}
}

func TestAKeyWorksUntilItIsRevoked(t *testing.T) {
	r := newRig(t, "")
	key, secret, _ := r.keys.Add("bot", []string{"hr"})
	for _, bad := range [][]string{{"bot"}, {"two words"}, {"other", "a,b"}} {
		if _, _, err := r.keys.Add(bad[0], bad[1:]); err == nil {
			t.Errorf("%q made a key", bad)
		}
	}
	r.restart("")
	with := func(credential string) *http.Request {
		return &http.Request{Header: http.Header{"Authorization": {credential}}}
	}
	if got, other := r.who(with("bearer "+secret)), r.who(with("Bearer a-proxys-token")); got != "true [hr]" || other != "false []" {
		t.Errorf("the key is %s, and another token %s", got, other)
	}
	must(0, r.keys.Revoke("bot"))
	_, _, _ = r.keys.Add("bot", []string{"hr"})
	_, err := r.Identify(with("Bearer " + secret))
	if _, valid, _ := r.keys.Holder(key.ID); valid || !errors.Is(err, ErrBadKey) {
		t.Errorf("a revoked key: %t, %v", valid, err)
	}

	must(0, os.WriteFile(r.keys.path, []byte("{"), 0o600))
	r.restart("")
	if _, err := r.Identify(with("Bearer " + secret)); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("with a damaged file: %v", err)
	}
}
