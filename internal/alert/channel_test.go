package alert_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"freshet/internal/alert"
	"freshet/internal/alert/alerttest"
	"freshet/internal/cacerts"
	"freshet/internal/cacerts/catest"
	"freshet/internal/config"
	"freshet/internal/guard"
	"freshet/internal/journal"
	"freshet/internal/outbound"
)

// options loads settings in a new data folder with the given files. It trusts ca.pem, if that is among them.
func options(t *testing.T, settings string, files map[string]string) alert.Options {
	t.Helper()
	dir := t.TempDir()
	files[config.FileName] = "public_url = \"https://search.example.org\"\n" + settings
	for name, content := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	cfg, err := config.Load(dir)
	must(t, err)
	j, err := journal.Open(filepath.Join(dir, "journal"))
	must(t, err)
	t.Cleanup(func() { j.Close() })
	g := guard.New(nil, nil)
	if files["ca.pem"] != "" {
		g.TLS, err = cacerts.Load(guard.CASetting, cfg.Path("ca.pem"))
		must(t, err)
	}
	return alert.Options{Dir: dir, Config: cfg, Client: outbound.Client{Guard: g, Journal: j}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMailIsEncryptedAndSignedInOrNotSent(t *testing.T) {
	authority := catest.New(t)
	type setup struct {
		implicit, plain, untrusted, readable bool
		password, settings, problem          string
	}
	for name, c := range map[string]setup{
		"STARTTLS":                    {},
		"TLS":                         {implicit: true, settings: `security = "SSL"`},
		"a file saved on Windows":     {password: "\ufeff" + alerttest.Password + "\r\n"},
		"no STARTTLS on offer":        {plain: true, problem: "STARTTLS"},
		"TLS at a port without":       {settings: `security = "tls"`, problem: `try security = "starttls"`},
		"an unknown authority":        {untrusted: true, problem: "crawl.ca_file"},
		"a wrong password":            {password: "hunter2", problem: "535"},
		"a password that all can see": {readable: true, problem: "chmod 600"},
	} {
		t.Run(name, func(t *testing.T) {
			secure, files := authority.ServerTLS(t), map[string]string{"password": alerttest.Password, "ca.pem": string(authority.Root)}
			if c.plain {
				secure = nil
			}
			if c.untrusted {
				delete(files, "ca.pem")
			}
			if c.password != "" {
				files["password"] = c.password
			}
			box := alerttest.NewMailbox(t, secure, c.implicit)
			opts := options(t, box.Settings("password")+c.settings, files)
			if c.readable {
				must(t, os.Chmod(filepath.Join(opts.Dir, "password"), 0o644))
			}
			problem, letters := openManager(t, opts).SendTest(t.Context(), opts)[0].Problem, box.Taken()
			if c.problem != "" {
				if !strings.Contains(problem, c.problem) || strings.Contains(problem, files["password"]) || len(letters) > 0 {
					t.Errorf("%d letters, and the problem %q", len(letters), problem)
				}
			} else if problem != "" || len(letters) != 1 || !letters[0].Encrypted || !letters[0].Signed || letters[0].To[0] != "you@example.org" ||
				letters[0].Subject != "[Freshet search.example.org] A test of the alerts" || letters[0].Header.Get("Date") == "" {
				t.Errorf("%s: %+v", problem, letters)
			}
		})
	}
}

func TestALocalRelayNeedsNoPasswordAndAnUnknownRecipientHoldsUpNoOther(t *testing.T) {
	box := alerttest.NewMailbox(t, nil, false)
	opts := options(t, fmt.Sprintf("[alerts.email]\nserver = %q\n", box.Address)+`security = "none"
		from = "f@example.org"
		to = ["nobody@example.org", "Zoë <z@example.org>", "nobody@example.org"]`, map[string]string{})
	results := openManager(t, opts).SendTest(t.Context(), opts)
	if len(results) != 2 || results[0].Problem != "" || !strings.Contains(results[1].Problem, "no such user") || len(box.Taken()) != 1 {
		t.Errorf("%+v: %+v", results, box.Taken())
	}
}

func TestAMailServerThatSaysNothingHoldsUpNoStop(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	opts := options(t, fmt.Sprintf("[alerts.email]\nserver = %q\nfrom = \"f@example.org\"\nto = [\"a@example.org\"]", listener.Addr()), map[string]string{})
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if problem := openManager(t, opts).SendTest(ctx, opts)[0].Problem; !strings.Contains(problem, "did not answer") {
		t.Errorf("the problem is %q", problem)
	}
}

func TestWebhooksAreJournalledAndTheirAddressesAreInNoError(t *testing.T) {
	hook := alerttest.NewWebhook(t, nil)
	moved := httptest.NewServer(http.RedirectHandler(hook.URL, http.StatusFound))
	defer moved.Close()
	closed := httptest.NewServer(nil)
	closed.Close()
	opts := options(t, fmt.Sprintf("[alerts]\nwebhooks = [%q, %q, %q, %q]\nwebhook_file = \"hook\"",
		strings.Replace(hook.URL, "//", "//ann:"+alerttest.HookKey+"@", 1), hook.URL+"-mistyped", moved.URL+"/"+alerttest.HookKey, closed.URL+"/?key="+alerttest.HookKey,
	), map[string]string{"hook": hook.URL + "\n"})

	results := openManager(t, opts).SendTest(t.Context(), opts)
	for i, want := range []string{"", "404", "redirects are not followed", "refused", ""} {
		if got := results[i].Problem; !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: %q; want %q", results[i].Name, got, want)
		}
	}
	posts := hook.Taken()
	if len(posts) != 2 || !posts[0].Test || !strings.HasPrefix(posts[0].Header.Get("Authorization")+posts[1].Header.Get("Authorization"), "Basic YW5u") {
		t.Errorf("%+v", posts)
	}
	days, _ := filepath.Glob(filepath.Join(opts.Dir, "journal", "calls", "*"))
	calls, err := os.ReadFile(days[0])
	if said := fmt.Sprint(results, string(calls)); err != nil || strings.Count(said, `"alert"`) != 10 || strings.Contains(said, alerttest.HookKey) {
		t.Errorf("%v: %s", err, said)
	}
}

func TestAWebhookOverTLSGetsNothingUntilItsAuthorityIsTrusted(t *testing.T) {
	authority := catest.New(t)
	hook := alerttest.NewWebhook(t, authority.ServerTLS(t))
	settings := fmt.Sprintf("[alerts]\nwebhooks = [%q]\n", hook.URL)
	opts := options(t, settings, map[string]string{"authority.pem": string(authority.Root)})
	manager := openManager(t, opts)
	result, err := manager.Test(t.Context(), true)
	if err == nil || !strings.Contains(result.Channels[0].Problem, "crawl.ca_file") || len(hook.Taken()) > 0 {
		t.Errorf("with an unknown authority: %+v, %v", result, err)
	}
	must(t, os.WriteFile(filepath.Join(opts.Dir, config.FileName), []byte(settings+"[crawl]\nca_file = \"authority.pem\""), 0o600))
	if result, err = manager.Test(t.Context(), true); err != nil || !result.NeedsRestart || len(hook.Taken()) != 1 {
		t.Errorf("once it is named in the settings: %+v, %v", result, err)
	}
}

func TestAWebhookIsCalledThoughTheJournalTakesNothing(t *testing.T) {
	hook := alerttest.NewWebhook(t, nil)
	opts := options(t, fmt.Sprintf("[alerts]\nwebhooks = [%q]", hook.URL), map[string]string{})
	must(t, os.WriteFile(filepath.Join(opts.Dir, "journal", "calls"), nil, 0o600))
	if problem := openManager(t, opts).SendTest(t.Context(), opts)[0].Problem; problem != "" || len(hook.Taken()) != 1 {
		t.Errorf("%d posts: %s", len(hook.Taken()), problem)
	}
}

func openManager(t *testing.T, opts alert.Options) *alert.Manager {
	t.Helper()
	manager, err := alert.Open(opts)
	must(t, err)
	return manager
}

func TestAChannelStandsAsItsLastTestWent(t *testing.T) {
	hook := alerttest.NewWebhook(t, nil)
	opts := options(t, "[alerts]\nwebhook_file = \"hook\"", map[string]string{"hook": hook.URL + "-mistyped", "other": hook.URL})
	want := func(when string, manager *alert.Manager, tried, failing bool) {
		t.Helper()
		if c := manager.Overview().Channels[0]; c.Tried != tried || (c.Problem != "") != failing {
			t.Errorf("%s: %+v", when, c)
		}
	}
	manager := openManager(t, opts)
	want("at first", manager, false, false)
	manager.SendTest(t.Context(), opts)
	want("after a failed test", manager, true, true)
	want("after a restart", openManager(t, opts), true, true)

	edited := opts
	edited.Config.Alerts.WebhookFile = "other"
	manager.SendTest(t.Context(), edited)
	want("after a test of settings that are not in use", manager, true, true)
	want("after a restart with those", openManager(t, edited), false, false)

	must(t, os.WriteFile(filepath.Join(opts.Dir, "hook"), []byte(hook.URL), 0o600))
	manager.SendTest(t.Context(), opts)
	want("after a good test", manager, true, false)
}

func TestMailGreetsWithAFullDomainName(t *testing.T) {
	box := alerttest.NewMailbox(t, nil, false)
	opts := options(t, fmt.Sprintf("[alerts.email]\nserver = %q\n", box.Address)+`security = "none"
		from = "Freshet <f@sender.example>"
		to = ["you@example.org"]`, map[string]string{})
	fallback := "sender.example"
	if machine, _ := os.Hostname(); strings.Contains(machine, ".") && !strings.HasPrefix(machine, "localhost.") {
		fallback = strings.ToLower(machine)
	}
	for publicURL, want := range map[string]string{
		"https://search.example.org:8443/find": "search.example.org", "https://büro.example": "xn--bro-hoa.example",
		"http://127.0.0.1:8080": fallback, "http://intranet": fallback,
	} {
		opts.Config.PublicURL = publicURL
		result := openManager(t, opts).SendTest(t.Context(), opts)
		if letters := box.Taken(); result[0].Problem != "" || letters[len(letters)-1].Greeting != want {
			t.Errorf("%s: %+v, %+v; want %s", publicURL, result, letters, want)
		}
	}
}
