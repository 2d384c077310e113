package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/freshness/owners"
	"freshet/internal/browsertest"
	"freshet/internal/i18n"
)

func TestOwnersFormsCarryTheKeyWithoutACookie(t *testing.T) {
	const origin = "https://notes-from-the-towpath.example"
	key, instructions := owners.NewOwner(origin)
	forms := make(chan owners.Form, 1)
	checks := 0
	s := newSite(t, func(o *Options) {
		o.Owners = func(_ context.Context, form owners.Form) (owners.Result, error) {
			forms <- form
			result := owners.Result{Origin: origin, Key: key, Instructions: instructions}
			if checks++; checks == 2 {
				result.Problems = []i18n.Message{
					i18n.Join("list.colon", i18n.New("owner.file", "url", instructions.File), i18n.New("fetch.answers", "status", "404 Not Found")),
					i18n.Join("list.colon", i18n.New("owner.record", "name", instructions.Name), i18n.New("owner.no_record")),
				}
			} else if checks > 2 {
				result.Method, result.Seen, result.Done = "file", time.Now(), i18n.Plain("Opted out: 1 page left the results.")
				result.PagesOut = []string{origin + "/drafts/an-unfinished-note-on-otters"}
				result.Fetches = []owners.Fetch{{At: time.Now(), Path: "/<script>" + strings.Repeat("long", 12), Status: 200, Bytes: 5120, Took: time.Second}, {At: time.Now(), Path: "/"}}
			}
			if form.Action == "opt-out-site" && !form.Confirmed {
				result.Confirm = form.Action
			}
			return result, nil
		}
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.ServeHTTP(w, r); w.Header().Get("Set-Cookie") != "" || strings.Contains(r.URL.RawQuery, key) {
			t.Errorf("%s sets a cookie or shows the key", r.URL.Path)
		}
	}))
	defer server.Close()
	defer server.CloseClientConnections()
	b := browsertest.Start(t)
	b.Open(server.URL + "/owners?site=" + origin)
	for i, step := range []struct {
		button string
		want   owners.Form
	}{
		{`[value="begin"]`, owners.Form{Site: origin, Action: "begin"}},
		{".owners button", owners.Form{Site: origin, Key: key}},
		{".owners button", owners.Form{Site: origin, Key: key}},
		{`button[name="page"]`, owners.Form{Site: origin, Key: key, Action: "opt-in-page", Page: origin + "/drafts/an-unfinished-note-on-otters"}},
		{`[value="recrawl-site"]`, owners.Form{Site: origin, Key: key, Action: "recrawl-site"}},
		{`[value="opt-out-site"]`, owners.Form{Site: origin, Key: key, Action: "opt-out-site"}},
		{`[value="opt-out-site"]`, owners.Form{Site: origin, Key: key, Action: "opt-out-site", Confirmed: true}},
	} {
		b.Follow(step.button)
		got := <-forms
		if i == 0 {
			step.want.Key = cmp.Or(got.Key, "a key that came with the form")
		}
		if got != step.want {
			t.Errorf("step %d sent %+v, want %+v", i, got, step.want)
		}
		for _, screen := range []browsertest.Screen{{Name: "narrow", Width: 320, Height: 568}, screens[len(screens)-1]} {
			b.Resize(screen)
			for _, scheme := range []string{"dark", "light"} {
				b.Emulate("screen", scheme)
				if faults := browsertest.Eval[[]string](b, audit); len(faults) > 0 {
					t.Errorf("step %d, %s and %s: %q", i, screen.Name, scheme, faults)
				}
				b.Screenshot(fmt.Sprint("owners-", i, "-", screen.Name, "-", scheme))
			}
		}
	}
	wantText(t, strings.Join(b.Texts("td"), " "), "/<script>long", "none")
}

func TestANewKeySurvivesReloadAndBack(t *testing.T) {
	s := newSite(t, func(o *Options) {
		o.Owners = func(_ context.Context, form owners.Form) (owners.Result, error) {
			result := owners.Result{Origin: form.Site, Key: cmp.Or(form.Key, owners.NewKey())}
			if form.Action == "" {
				result.Problems = []i18n.Message{i18n.New("fetch.answers", "status", "404 Not Found")}
			}
			return result, nil
		}
	})
	server := httptest.NewServer(s)
	defer server.Close()
	defer server.CloseClientConnections()

	b := browsertest.Start(t)
	b.Open(server.URL + "/owners?site=https://towpath.example")
	b.Follow(`[value="begin"]`)
	key := b.Texts("#owner-key")
	b.Reload()
	reloaded := b.Texts("#owner-key")
	b.Follow(".owners button")
	b.Back()
	if back := b.Texts("#owner-key"); len(key) != 1 || !slices.Equal(key, reloaded) || !slices.Equal(key, back) || len(b.Texts(".notice")) > 0 {
		t.Errorf("the key was %q, after a reload %q, and after Back %q", key, reloaded, back)
	}
}
