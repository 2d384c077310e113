package index

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"freshet/internal/cacerts/catest"
	"freshet/internal/page"
)

// meddler stands before the real cluster. ask passes a body on and returns the cluster's status and answer.
type meddler func(w http.ResponseWriter, r *http.Request, body []byte, ask func(body []byte) (int, []byte))

func passOn(w http.ResponseWriter, _ *http.Request, body []byte, ask func([]byte) (int, []byte)) {
	status, answer := ask(body)
	w.WriteHeader(status)
	_, _ = w.Write(answer)
}

// proxied returns settings that lead over TLS, with a private authority, to a node for each meddler.
func proxied(t *testing.T, s ClusterSettings, meddlers ...meddler) (ClusterSettings, []*httptest.Server) {
	authority, real := catest.New(t), httputil.NewSingleHostReverseProxy(must(url.Parse(s.URLs[0])))
	s.URLs, s.CAFile = nil, filepath.Join(t.TempDir(), "root.pem")
	must(0, os.WriteFile(s.CAFile, authority.Root, 0o600))
	var nodes []*httptest.Server
	for _, meddle := range meddlers {
		node := authority.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			meddle(w, r, body, func(body []byte) (int, []byte) {
				answer := httptest.NewRecorder()
				r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
				real.ServeHTTP(answer, r)
				return answer.Code, answer.Body.Bytes()
			})
		}))
		nodes, s.URLs = append(nodes, node), append(s.URLs, node.URL)
	}
	return s, nodes
}

// when meddles only with the requests whose paths have a part.
func when(part string, meddle meddler) meddler {
	return func(w http.ResponseWriter, r *http.Request, body []byte, ask func([]byte) (int, []byte)) {
		if strings.Contains(r.URL.Path, part) {
			meddle(w, r, body, ask)
		} else {
			passOn(w, r, body, ask)
		}
	}
}

func rewriting(pattern, replacement string) meddler {
	return func(w http.ResponseWriter, _ *http.Request, body []byte, ask func([]byte) (int, []byte)) {
		_, answer := ask(body)
		_, _ = w.Write(regexp.MustCompile(pattern).ReplaceAll(answer, []byte(replacement)))
	}
}

func TestPrivateAuthorityAndPassword(t *testing.T) {
	t.Parallel() // it mostly waits for retries to run out
	const password = "correct horse"
	s, nodes := proxied(t, settingsFor(t), func(w http.ResponseWriter, r *http.Request, body []byte, ask func([]byte) (int, []byte)) {
		if user, given, _ := r.BasicAuth(); user != "freshet" || given != password {
			http.Error(w, "Unauthorized: "+given, http.StatusUnauthorized)
			return
		}
		passOn(w, r, body, ask)
	})
	s.Username, s.Password = "freshet", password
	wantFound(t, testEngine{clusterOf(t, s)}.version(t, riverPages()...), map[string]string{"dam": "b"})

	check := func(want string, edit func(*ClusterSettings)) {
		s := s
		edit(&s)
		err := clusterOf(t, s).Health(t.Context())
		if wantError(t, want, err, ErrUnavailable, want); strings.Contains(fmt.Sprint(err), "horse") {
			t.Errorf("the password shows in %v", err)
		}
	}
	check("password is wrong", func(s *ClusterSettings) { s.Password = "wrong horse" })
	check("asks for a password", func(s *ClusterSettings) { s.Username, s.Password = "", "" })
	check("unknown authority; if that is your own, name the authority's certificate in index.ca_file", func(s *ClusterSettings) { s.CAFile = "" })
	check("is unreachable at "+nodes[0].Listener.Addr().String(), func(*ClusterSettings) { nodes[0].Close() })
}

func TestBadClusterSettingsAreRefused(t *testing.T) {
	for want, s := range map[string]ClusterSettings{
		"names no node":              {Prefix: "p", Installation: "i"},
		"index.prefix":               {URLs: []string{"http://127.0.0.1:1"}, Prefix: "*", Installation: "i"},
		"address 1 of index.urls":    {URLs: []string{"127.0.0.1:1"}, Prefix: "p", Installation: "i"},
		"without a user or password": {URLs: []string{"http://user:horse@127.0.0.1:1"}, Prefix: "p", Installation: "i"},
		"index.ca_file":              {URLs: []string{"http://127.0.0.1:1"}, Prefix: "p", Installation: "i", CAFile: filepath.Join(t.TempDir(), "none")},
	} {
		_, err := NewCluster(s)
		if wantError(t, want, err, nil, want); strings.Contains(fmt.Sprint(err), "horse") {
			t.Errorf("the password shows in %v", err)
		}
	}
}

func TestFailingNodesFailNoRequest(t *testing.T) {
	// This one does what it is asked and dies half way through its answer.
	dying := func(w http.ResponseWriter, _ *http.Request, body []byte, ask func([]byte) (int, []byte)) {
		_, answer := ask(body)
		w.Header().Set("Content-Length", fmt.Sprint(len(answer)))
		_, _ = w.Write(answer[:len(answer)/2])
	}
	busy := func(w http.ResponseWriter, _ *http.Request, _ []byte, _ func([]byte) (int, []byte)) {
		w.WriteHeader(http.StatusTooManyRequests)
	}
	s, nodes := proxied(t, settingsFor(t), passOn, dying, busy, passOn)
	c := clusterOf(t, s)
	name := buildIndex(t, c, riverPages()...)
	v := openIndex(t, c, name)
	nodes[0].Close()
	apply(t, v, withdraw(2, "a"), publish(3, doc("new", "", "otter")))
	wantFound(t, v, map[string]string{"otter": "docs/c.pdf new", "dam": "b", "fish": ""})
	must(0, c.MoveAlias(t.Context(), name))
	must(0, c.Drop(t.Context(), name))
}

func TestSilentNodeFailsNoSearch(t *testing.T) {
	t.Parallel() // it mostly waits for retries to run out
	direct := settingsFor(t)
	name := buildIndex(t, clusterOf(t, direct), riverPages()...)
	var silent atomic.Bool
	var ignored atomic.Int32
	s, _ := proxied(t, direct, passOn, func(w http.ResponseWriter, r *http.Request, body []byte, ask func([]byte) (int, []byte)) {
		if silent.Load() {
			ignored.Add(1)
			<-r.Context().Done()
			return
		}
		passOn(w, r, body, ask)
	})
	v := openIndex(t, clusterOf(t, s), name)
	silent.Store(true)
	if wantFound(t, v, map[string]string{"dam": "b", "fish": "a"}); ignored.Load() == 0 {
		t.Error("the silent node was never asked")
	}
}

func TestChangesCatchUpAfterAnOutage(t *testing.T) {
	t.Parallel() // it mostly waits for retries to run out
	var down atomic.Bool
	node := func(w http.ResponseWriter, r *http.Request, body []byte, ask func([]byte) (int, []byte)) {
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		passOn(w, r, body, ask)
	}
	s, _ := proxied(t, settingsFor(t), node, node)
	v := testEngine{clusterOf(t, s)}.version(t, riverPages()...)
	changes := []page.Change{withdraw(2, "b"), publish(3, doc("new", "", "stoat"))}
	down.Store(true)
	wantError(t, "apply", v.Apply(t.Context(), changes), ErrUnavailable, "unreachable")
	down.Store(false)
	wantFound(t, v, map[string]string{"dam": "", "stoat": ""})
	apply(t, v, changes...)
	wantFound(t, v, map[string]string{"dam": "", "stoat": "new"})
}

// judging answers in the cluster's place for those items of a bulk request to which verdict gives a status.
func judging(verdict func() (status int, kind string)) meddler {
	return when("_bulk", func(w http.ResponseWriter, _ *http.Request, body []byte, ask func([]byte) (int, []byte)) {
		var items []json.RawMessage
		lines := bytes.SplitAfter(body, []byte("\n"))
		for i := 0; i+1 < len(lines); i += 2 {
			if status, kind := verdict(); status != 0 {
				items = append(items, fmt.Appendf(nil, `{"index": {"status": %d, "error": {"type": %q}}}`, status, kind))
				continue
			}
			var one struct{ Items []json.RawMessage }
			_, answer := ask(bytes.Join(lines[i:i+2], nil))
			_ = json.Unmarshal(answer, &one)
			items = append(items, one.Items...)
		}
		_ = json.NewEncoder(w).Encode(map[string][]json.RawMessage{"items": items})
	})
}

func TestRejectedItemsAloneAreSentAgain(t *testing.T) {
	var sent, rejected atomic.Int32
	s, _ := proxied(t, settingsFor(t), judging(func() (int, string) {
		if sent.Add(1)%3 == 0 {
			return 0, ""
		}
		rejected.Add(1)
		return http.StatusTooManyRequests, "rejected_execution_exception"
	}))
	v := testEngine{clusterOf(t, s)}.version(t, numbered(8, "p%d", "otter")...)
	if pages, taken := summaryOf(t, v).Pages, sent.Load()-rejected.Load(); pages != 8 || taken != 8 || rejected.Load() < 8 {
		t.Errorf("%d pages, after %d items were taken and %d rejected", pages, taken, rejected.Load())
	}
}

func TestWritesAreCutToWhatAGatewayTakes(t *testing.T) {
	const limit = 8 << 10
	s, _ := proxied(t, settingsFor(t), when("_bulk", func(w http.ResponseWriter, r *http.Request, body []byte, ask func([]byte) (int, []byte)) {
		if len(body) > limit {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			return
		}
		passOn(w, r, body, ask)
	}))
	v := testEngine{clusterOf(t, s)}.version(t, numbered(12, "p%d", "otter")...)
	var changes []page.Change
	for _, p := range numbered(12, "new%d", "stoat") {
		changes = append(changes, publish(2, p))
	}
	if apply(t, v, changes...); summaryOf(t, v).Pages != 24 {
		t.Errorf("%d pages", summaryOf(t, v).Pages)
	}
	wantError(t, "one page", v.Apply(t.Context(), []page.Change{publish(3, doc("long", "", article(limit)))}), ErrUnavailable, "too large")
}

func TestBuildThatLosesAPageFailsAndLeavesNothing(t *testing.T) {
	for want, status := range map[string]int{"400 mapper_parsing_exception": http.StatusBadRequest, "took 4 pages and holds 3": http.StatusCreated} {
		var sent atomic.Int32
		s, _ := proxied(t, settingsFor(t), judging(func() (int, string) {
			if sent.Add(1) == 2 {
				return status, "mapper_parsing_exception"
			}
			return 0, ""
		}))
		c, scratch := clusterOf(t, s), t.TempDir()
		_, err := c.Build(t.Context(), c.IndexName("v"), scratch, streamOf(riverPages()))
		wantError(t, "build", err, nil, want)
		if names, files := must(c.Indexes(t.Context())), must(os.ReadDir(scratch)); len(names)+len(files) > 0 {
			t.Errorf("%q and %v are left", names, files)
		}
	}
}

func TestWriteNeverCreatesAnIndex(t *testing.T) {
	direct := settingsFor(t)
	c := clusterOf(t, direct)
	name := buildIndex(t, c)
	s, _ := proxied(t, direct, when("_bulk", func(w http.ResponseWriter, r *http.Request, body []byte, ask func([]byte) (int, []byte)) {
		if err := c.Drop(r.Context(), name); err != nil {
			t.Error(err)
		}
		passOn(w, r, body, ask)
	}))
	wantError(t, "apply", openIndex(t, clusterOf(t, s), name).Apply(t.Context(), []page.Change{withdraw(2, "a")}), ErrDamaged, "no such index")
	if _, left := operate(t, direct, http.MethodGet, c.IndexName("*"), ""); string(left) != "{}" {
		t.Errorf("the cluster has %s", left)
	}
}

func TestPartialAnswerIsAnError(t *testing.T) {
	t.Parallel() // it mostly waits for retries to run out
	direct := settingsFor(t)
	name := buildIndex(t, clusterOf(t, direct), riverPages()...)
	for _, c := range []struct{ path, pattern, replacement, want string }{
		{"/_search", `"successful":1`, `"successful":0`, "is red"},
		{"/_msearch", `"failed":0`, `"failed":1`, "is red"},
		{"/_search", `"timed_out":false`, `"timed_out":true`, "ran out of time"},
		{"/_search", `.+`, `<html>Welcome</html>`, "does not answer as OpenSearch does"},
	} {
		s, _ := proxied(t, direct, when(c.path, rewriting(c.pattern, c.replacement)))
		v, err := clusterOf(t, s).Open(t.Context(), name, folderFor(t, name))
		if err == nil {
			_, err = v.Search(t.Context(), Request{Query: "otter"})
		}
		wantError(t, c.replacement, err, ErrUnavailable, c.want)
	}
	s, _ := proxied(t, direct, when("/health", rewriting(`green|yellow`, "red")))
	wantError(t, "health", clusterOf(t, s).Health(t.Context()), ErrUnavailable, "is red")
}

func TestVisitorsTextTravelsOnlyAsValues(t *testing.T) {
	// A text is a value if it is the whole of a JSON string that no colon follows.
	asKey, program := regexp.MustCompile(`"[^"]*secret[^"]*":`), regexp.MustCompile(`"(script|[a-z_]*query_string|regexp|wildcard)":`)
	script := regexp.MustCompile(`"(source|[a-z]+_script)":"[^"]*secret`) // ours, which count, are fixed texts
	var mu sync.Mutex
	var refusing bool
	carried := 0
	s, _ := proxied(t, settingsFor(t), when("search", func(w http.ResponseWriter, r *http.Request, body []byte, ask func([]byte) (int, []byte)) {
		mu.Lock()
		defer mu.Unlock()
		if carried += bytes.Count(body, []byte("secret")); strings.Contains(r.URL.String(), "secret") || asKey.Match(body) || program.Match(body) || script.Match(body) {
			t.Errorf("%s %s", r.URL, body)
		}
		if !refusing {
			passOn(w, r, body, ask)
			return
		}
		w.WriteHeader(http.StatusBadRequest)
		_, _ = fmt.Fprintf(w, `{"error": {"type": "parsing_exception", "reason": %q}}`, body)
	}))
	v := testEngine{clusterOf(t, s)}.version(t, doc("a", "Secrets", "A secret otter."))
	const q = `secret secrett secret* "secret otter" intitle:secret (inurl:secret.*\"} OR site:secret.org/secret OR link:secret.org OR lang:secret OR filetype:html)`
	result := answer(t, v, Request{Query: q, Explain: true, Counts: true})
	suggested(t, v, "otter secret")
	mu.Lock()
	if refusing = true; len(result.Hits) != 1 || carried == 0 {
		t.Errorf("hits %q, and the word was sent %d times", hitNames(result), carried)
	}
	mu.Unlock()
	_, unsearched := v.Search(t.Context(), Request{Query: q})
	_, unsuggested := v.Suggest(t.Context(), Request{Query: "secret", Limit: 5})
	for _, err := range []error{unsearched, unsuggested} {
		if wantError(t, "refused", err, nil, "parsing_exception"); strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("the query shows in %v", err)
		}
	}
}
