package turns

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"freshet/crawl/extract"
	"freshet/crawl/fetch"
	"freshet/crawl/internal/pace"
	"freshet/crawl/signin"
	"freshet/crawl/source/credentials"
	"freshet/crawl/visit"
	"freshet/internal/cluster"
	"freshet/internal/cluster/clustertest"
	"freshet/internal/guard"
	"freshet/internal/journal"
)

type nothingSaved struct{}

func (nothingSaved) Checkpoint() (fetch.Checkpoint, error)   { return fetch.Checkpoint{}, nil }
func (nothingSaved) Pause(string) (pace.State, error)        { return pace.State{}, nil }
func (nothingSaved) Robots(string) (fetch.RobotsFile, error) { return fetch.RobotsFile{}, nil }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is a desk with a journal, and an HTTPS site on loopback. What mishaps do to the pauses is tested in package crawl.
type rig struct {
	*Desk
	t       testing.TB
	site    *httptest.Server
	guard   *guard.Guard
	journal *journal.Journal
}

func newRig(t testing.TB, handler http.HandlerFunc) *rig {
	r := &rig{t: t, site: httptest.NewTLSServer(handler), guard: guard.New(nil, nil), journal: must(journal.Open(t.TempDir()))}
	r.guard.TLS = r.site.Client().Transport.(*http.Transport).TLSClientConfig
	f := must(fetch.Open(fetch.Options{
		Saved: nothingSaved{}, Journal: r.journal, Guard: r.guard, Now: time.Now, UserAgent: "FreshetBot/1",
		Politeness: journal.Politeness{Agent: "FreshetBot"}, OwnersDelay: func(string) time.Duration { return 0 },
	}))
	t.Cleanup(func() {
		f.Close()
		r.site.Close()
		_ = r.journal.Close()
	})
	r.Desk = NewDesk(func() (*fetch.Fetcher, error) { return f, nil }, signin.OpenKeyring(t.TempDir()))
	return r
}

func (r *rig) listen(servers *clustertest.Servers) {
	must(0, r.Listen(r.t.Context(), servers.Connect(cluster.Daemon)))
}

func (r *rig) client(conn *cluster.Conn) *Client {
	c := NewClient(Over(conn), "w", r.guard)
	r.t.Cleanup(c.Close)
	return c
}

func (r *rig) job(path string) visit.Job {
	return visit.Job{URL: r.site.URL + path, Kind: visit.Page, Access: map[string]fetch.Access{r.site.URL: {Private: true, Own: true}}}
}

func (r *rig) visit(c *Client, job visit.Job) (visit.Result, error) {
	pass, end, err := r.Admit(r.t.Context(), job)
	must(0, err)
	defer end()
	v := must(c.Visitor(r.t.Context(), pass, 1))
	v.Parser = visit.NewParser(extract.Reader{})
	var lease fetch.Lease
	defer lease.Release()
	return v.Visit(r.t.Context(), job, &lease)
}

func TestAReportOutlastsTheLossOfNATS(t *testing.T) {
	t.Parallel()
	servers, asked := clustertest.Start(t, 1), make(chan struct{})
	answer, requests := make(chan struct{}), new(atomic.Int64)
	r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/robots.txt" { // the largest that is read, and more headers than are passed on
			w.Header()["Set-Cookie"] = strings.Fields(strings.Repeat("a="+strings.Repeat("<", 1000)+" ", 200))
			fmt.Fprint(w, "User-agent: *\nDisallow: /closed\n", strings.Repeat("# padding\n", 60_000))
			return
		}
		if requests.Add(1) == 1 {
			close(asked)
		}
		<-answer
		w.Header().Set("Retry-After", "7200")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	r.listen(servers)
	c := r.client(servers.Connect(cluster.TrustedWorker))
	if result, err := r.visit(c, r.job("/closed")); result.Outcome != visit.Forbidden {
		t.Fatal(result.Outcome, err)
	}

	var visiting sync.WaitGroup
	visiting.Go(func() {
		if result, err := r.visit(c, r.job("/")); result.Outcome != visit.Throttled || result.Pause == nil {
			t.Error(result.Outcome, result.Pause, err)
		}
	})
	<-asked
	servers.Nodes[0].Kill()
	close(answer)
	servers.Nodes[0].Start()
	visiting.Wait()
	if result, err := r.visit(c, r.job("/next")); result.Outcome != visit.Paused || time.Until(result.Pause.Until) < time.Hour || requests.Load() != 1 {
		t.Errorf("after the 429: %s, %v, and %d requests", result.Outcome, err, requests.Load())
	}
}

func TestOnlyATrustedWorkerGetsPrivateAddressesAndCredentials(t *testing.T) {
	t.Parallel()
	servers, requests := clustertest.Start(t, 1), new(atomic.Int64)
	r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
		requests.Add(1)
		if _, password, _ := request.BasicAuth(); password != "secret" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, "<!doctype html><title>Otters</title><p>They swim.")
	})
	r.listen(servers)
	signedIn := r.job("/")
	signedIn.SignIn = &signin.Ticket{Source: signedIn.URL, Start: signedIn.URL, Since: time.Now()}
	must(0, r.keyring.Put(signedIn.URL, credentials.Credentials{Username: "bot", Password: "secret"}))

	plain := r.client(servers.Connect(cluster.Worker))
	if result, err := r.visit(plain, r.job("/")); result.Outcome != visit.PrivateAddress {
		t.Errorf("a plain worker: %s, %v", result.Outcome, err)
	}
	if _, err := r.visit(plain, signedIn); err == nil || !strings.Contains(err.Error(), "only a trusted worker") || requests.Load() > 0 {
		t.Errorf("a plain worker that signs in: %v, and %d requests", err, requests.Load())
	}
	if result, err := r.visit(r.client(servers.Connect(cluster.TrustedWorker)), signedIn); result.Outcome != visit.Parsed {
		t.Errorf("a trusted worker: %s, %v", result.Outcome, err)
	}

	for role, to := range map[cluster.Role]cluster.Role{cluster.Worker: cluster.TrustedWorker, cluster.Replica: cluster.Worker} {
		conn := servers.Connect(role)
		must(0, conn.Publish(subject+string(to), nil))
		clustertest.Eventually(t, "NATS to deny it", func() bool { return strings.Contains(fmt.Sprint(conn.Problem()), subject) })
	}
}

func FuzzHandle(f *testing.F) {
	for _, seed := range []string{
		`"ask":{}`, `"ask":{"url":"://","address":"::"}`, `"ask":{"url":"http://a/","obstacle":{}}`, `"ask":{"url":"http://a/","address":"11.0.0.1","post":true}`,
		`"ask":{"url":"http://a/b/robots.txt","robots_for":"http://a/b","address":"11.0.0.1"}`, `"report":{"permit":1,"status":429}`,
		`"borrow":{}`, `"save":{}`, `"return":{}`, `"withdraw":true`, `"ask":`,
	} {
		f.Add(seed)
	}
	r := newRig(f, http.NotFound)
	f.Fuzz(func(t *testing.T, fields string) {
		pass, end, _ := r.Admit(context.Background(), r.job("/"))
		answered := make(chan []byte, 2)
		r.Handle(cluster.TrustedWorker, fmt.Appendf(nil, `{"client":%q,"worker":"w","pass":%[1]q,%s}`, pass, fields), func(a []byte) { answered <- a })
		end()
		if answer := <-answered; len(answer) == 0 {
			t.Error("no answer")
		}
	})
}
