package frontend

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"freshet/freshness/probe"
	"freshet/index"
	"freshet/internal/cluster"
	"freshet/internal/cluster/clustertest"
	"freshet/internal/config"
	"freshet/internal/page"
	"freshet/internal/rights"
	"freshet/serve/replica"
	"freshet/web/auth"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func describer(t *testing.T, settings string) *Describer {
	return &Describer{
		Config: must(config.Parse([]byte("public_url = \"https://search.example\"\n" + settings))), Keys: auth.NewKeys(t.TempDir(), nil),
		AllPublic: func() (bool, error) { return false, nil }, OwnSources: func() []string { return nil },
	}
}

const withProvider = "[auth.oidc]\nissuer = \"https://login.example\"\nclient_id = \"freshet\"\n"

// A setting that is added to these sections must reach the replicas, or be named as their own.
func TestEverySettingOfThePagesIsTheDaemonsOrTheReplicas(t *testing.T) {
	d := describer(t, `timezone = "Asia/Kolkata"
[search]
default_collections = ["v2"]
[web]
allow_origins = ["https://friend.example"]
[auth]
required = true
user_header = "X-User"
groups_header = "X-Groups"
show_totals = true
`+withProvider+`scopes = ["email"]
groups_claim = "roles"
session = "1h"`)
	var sent description
	if err := json.Unmarshal(must(d.Describe()), &sent); err != nil {
		t.Fatal(err)
	}
	if got := must(sent.Settings.over(config.Default())); !reflect.DeepEqual(got, d.Config) {
		t.Errorf("the replica has\n%+v\nand the daemon\n%+v", got, d.Config)
	}
	elsewhere := strings.Join(OwnSettings, " ") + " web.count_unanswered auth.oidc.client_secret_file auth.oidc.ca_file "
	for name, section := range map[string]any{"search": d.Config.Search, "web": d.Config.Web, "auth": d.Config.Auth, "auth.oidc": d.Config.Auth.OIDC} {
		for field, value := range reflect.ValueOf(section).Fields() {
			if setting := name + "." + field.Tag.Get("toml"); value.IsZero() && !strings.Contains(elsewhere, setting+" ") {
				t.Errorf("this test does not show that %s reaches a replica", setting)
			}
		}
	}
}

// oneHit is a Copy whose searches find the fast control page, if it has that.
type oneHit struct {
	Copy
	has       atomic.Bool
	meanwhile func()
	trouble   atomic.Pointer[error]
}

func (c *oneHit) Ready() error {
	if err := c.trouble.Load(); err != nil {
		return *err
	}
	return nil
}
func (c *oneHit) Healthy(context.Context) error { return c.Ready() }
func (c *oneHit) Rights() *rights.Rules         { return nil }
func (c *oneHit) Search(context.Context, index.Request) (result index.Result, err error) {
	if c.meanwhile != nil {
		c.meanwhile()
	}
	if c.has.Load() {
		result.Hits = []index.Hit{{URL: page.ControlOrigin + page.FastControl}}
	}
	return result, nil
}

func newPages(t *testing.T, o Options, daemonSettings string) (*Pages, *oneHit) {
	o.Dir, o.Name = t.TempDir(), "east"
	p, copied := New(o), &oneHit{}
	p.Show(copied)
	if err := p.Apply(must(describer(t, daemonSettings).Describe())); err != nil {
		t.Fatal(err)
	}
	return p, copied
}

func TestWhatAReplicaAnswersAndUnderWhichNames(t *testing.T) {
	want := func(p *Pages, target string, status int, text string) {
		t.Helper()
		w := httptest.NewRecorder()
		p.ServeHTTP(w, httptest.NewRequest(http.MethodGet, target, nil))
		if w.Code != status || !strings.Contains(w.Body.String(), text) {
			t.Errorf("%s: %d %s; want %d with %q", target, w.Code, w.Body, status, text)
		}
	}
	const search = "http://search.example/api/v1/search?q=otter"
	p, copied := newPages(t, Options{Config: config.Default(), Hosts: []string{"east.internal"}, Searched: func() {}}, "")
	want(p, search, http.StatusOK, `"hits":[]`)
	want(p, "http://east.internal:8081/help", http.StatusOK, `href="https://search.example/status"`)
	want(p, "http://other.example/help", http.StatusMisdirectedRequest, "another name")
	for err, text := range map[error]string{index.ErrNoVersion: "no copy", replica.ErrCatchingUp: "catching up", replica.ErrSilent: "out of touch",
		&replica.Unavailable{Kind: replica.ErrCannot}: "OpenSearch"} {
		copied.trouble.Store(&err)
		for _, target := range []string{search, "http://search.example/", "http://10.0.0.7/healthz"} {
			want(p, target, http.StatusServiceUnavailable, text)
		}
	}
	copied.trouble.Store(nil)
	if p.Apply([]byte("{")) == nil {
		t.Error("a damaged description was taken")
	}
	want(p, search, http.StatusServiceUnavailable, "no copy")

	// The daemon closes while a stranger's search waits for the copy to catch up.
	p, copied = newPages(t, Options{Config: config.Default(), Searched: func() {}}, "")
	copied.meanwhile = func() { _ = p.Apply(must(describer(t, "[auth]\nrequired = true").Describe())) }
	want(p, search, http.StatusServiceUnavailable, "catching up")
	want(p, search, http.StatusUnauthorized, "")

	stricter, _ := newPages(t, Options{Config: must(config.Parse([]byte("[auth]\nrequired = true")))}, "")
	want(stricter, search, http.StatusUnauthorized, "")
}

func TestTheProbeWaitsForHealthyReplicasAlone(t *testing.T) {
	servers := clustertest.Start(t, 1)
	daemon, conn := servers.Connect(cluster.Daemon), servers.Connect(cluster.Replica)
	p, copied := newPages(t, Options{Config: config.Default(), Conn: conn, Searched: func() { t.Error("the probe counts as a visitor") }}, "[auth]\nrequired = true")
	if err := p.AnswerProbe(t.Context()); err != nil {
		t.Fatal(err)
	}
	peer := func(name string, state cluster.State) cluster.Peer {
		return cluster.Peer{Identity: cluster.Identity{Name: name}, State: state, Report: cluster.Report{Replica: &cluster.ReplicaReport{Healthy: true}}}
	}
	want := func(what string, result probe.OnReplicas, peers ...cluster.Peer) {
		t.Helper()
		clustertest.Eventually(t, what, func() bool { return ReplicasFind(t.Context(), daemon, peers, "word", page.FastControl) == result })
	}
	east := peer("east", cluster.Up)
	copied.has.Store(true)
	want("the replica to find the word", probe.Everywhere, east)
	want("one that is lost to be left out", probe.Everywhere, east, peer("west", cluster.Lost))
	want("one that does not answer to be missed", probe.OutOfReach, east, peer("west", cluster.Up))
	copied.has.Store(false)
	want("the replica to lack the word", probe.Lacking, east, peer("west", cluster.Lost))
	copied.trouble.Store(&replica.ErrSilent)
	want("an unhealthy replica to be left out", probe.Everywhere, east)
	daemon.Close()
	want("all to be missed without NATS", probe.OutOfReach, peer("west", cluster.Lost))
}

func TestOnlyAReplicaGetsTheSecretsOrHearsOfSignOuts(t *testing.T) {
	servers, d := clustertest.Start(t, 1), describer(t, withProvider)
	if err := d.AnswerSecrets(t.Context(), servers.Connect(cluster.Daemon)); err != nil {
		t.Fatal(err)
	}
	secret, conn := must(d.Keys.CookieSecret()), servers.Connect(cluster.Replica)
	if strings.Contains(string(must(d.Describe())), secret) {
		t.Error("the description holds the secret")
	}
	clustertest.Eventually(t, "the secrets", func() bool {
		got, _ := askSecrets(t.Context(), conn)
		return got.Cookies == secret
	})
	denied := func(role cluster.Role, subject string, try func(*cluster.Conn)) {
		c := servers.Connect(role)
		try(c)
		clustertest.Eventually(t, "NATS to deny "+subject, func() bool { return c.Problem() != nil && strings.Contains(c.Problem().Error(), subject) })
	}
	for _, role := range []cluster.Role{cluster.Worker, cluster.TrustedWorker} {
		for _, subject := range []string{secretsSubject, signOutSubject} {
			denied(role, subject, func(c *cluster.Conn) { _ = c.Publish(subject, []byte("{}")) })
		}
		denied(role, signOutSubject, func(c *cluster.Conn) { must(c.SubscribeSync(signOutSubject)) })
	}
	denied(cluster.Replica, secretsSubject, func(c *cluster.Conn) { must(c.SubscribeSync(secretsSubject)) })
}
