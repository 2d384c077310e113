package e2e

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type bearer string

func (key bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	if r = r.Clone(r.Context()); key != "" {
		r.Header.Set("Authorization", "Bearer "+string(key))
	}
	return http.DefaultTransport.RoundTrip(r)
}

// assistant connects a real client, and returns a function that calls a tool and gives its answer as JSON.
func (d *daemon) assistant(key string) func(tool, argument, value string) string {
	transport := &mcp.StreamableClientTransport{Endpoint: d.url + "/mcp", HTTPClient: &http.Client{Transport: bearer(key)}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(d.t.Context(), transport, nil)
	if err != nil {
		d.t.Fatal(err)
	}
	d.t.Cleanup(func() { _ = session.Close() })
	return func(tool, argument, value string) string {
		result, err := session.CallTool(d.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: map[string]string{argument: value}})
		if err != nil {
			d.t.Fatal(err)
		}
		text, _ := json.Marshal(result)
		return string(text)
	}
}

func TestAnAssistantSearchesAndReadsWhatItMay(t *testing.T) {
	t.Parallel()
	in, own, closed := newInstall(t, quiet, lenient), newSite(t), newSite(t)
	guide := own.serve("/guide", "text/html", `<title>Guide</title><h2 id="diet">Diet</h2><p>Otters eat eels. <span data-nosnippet>And ducklings.</span> `+
		prose("diet")+` So ends the diet.</p><h2 id="sleep">Sleep</h2><p>They nap in holts. `+prose("sleep"))
	shy := own.serve("/shy", "text/html", `<meta name="robots" content="nosnippet"><title>Shy</title><p>Otters hide in reeds. `+prose("shy"))
	own.serve("/", "text/html", `<title>Home</title><a href="/guide">a</a> <a href="/shy">b</a>`+prose("home"))
	pay := closed.page("/pay", "Salaries", "Otters earn mussels.")
	const foreign = "https://foreign.example/otters"
	in.do("import", writeFile(t, filepath.Join(t.TempDir(), "pages.jsonl"),
		`{"url": "`+foreign+`", "title": "Elsewhere", "text": "Otters swim. `+prose("a")+prose("b")+prose("c")+` So ends the swim."}`))
	in.do("add", own.url, "--own")
	in.do("add", closed.url, "--own", "--allow", "hr")
	in.do("crawl")
	in.do("build")
	d := in.start()
	stranger, member := d.assistant(""), d.assistant(strings.TrimSpace(in.do("keys", "add", "assistant", "--group", "hr")))

	for _, c := range []struct{ got, has, lacks string }{
		{stranger("search", "query", "eels"), guide + "#diet", "ducklings"},
		{stranger("read", "url", guide+"#diet"), "So ends the diet", "holts"},
		{stranger("read", "url", guide), "holts", "ducklings"},
		{stranger("read", "url", shy), "forbids quoting", "reeds"},
		{stranger("read", "url", foreign), "Otters swim", "So ends the swim"},
		{stranger("search", "query", "otters"), foreign, pay},
		{stranger("read", "url", pay), stranger("read", "url", closed.url+"/never"), "mussels"},
		{stranger("search", "query", "after:2026-13-45"), `"isError":true`, "hits"},
		{member("search", "query", "otters"), pay, "isError"},
		{member("read", "url", pay), "earn mussels", "isError"},
	} {
		if !strings.Contains(c.got, c.has) || strings.Contains(c.got, c.lacks) {
			t.Errorf("want %q and no %q in %s", c.has, c.lacks, c.got)
		}
	}
}

func TestAssistantsShareTheRateLimitOfTheAPI(t *testing.T) {
	t.Parallel()
	d := newInstall(t, "[web]\nrate_limit = 1").start()
	const list = `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`
	post := func(body string) int {
		status, _, _ := d.stranger().send(http.MethodPost, "/mcp", body, "Content-Type", "application/json", "Accept", "application/json, text/event-stream")
		return status
	}
	if one, batch := post(list), post("["+list+"]"); one != http.StatusOK || batch != http.StatusBadRequest {
		t.Errorf("a message gets %d, and a batch %d", one, batch)
	}
	for tries := 0; post(list) != http.StatusTooManyRequests; tries++ {
		if tries == 200 {
			t.Fatal("no message was refused")
		}
	}
}
