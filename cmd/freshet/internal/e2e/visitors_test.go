package e2e

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// publicRoutes is every path that the source of package web spells out, so that a new route is tested unasked.
func publicRoutes(t *testing.T) []string {
	t.Helper()
	routes := []string{"/", "/reports/monthly/2026-01", "/reports/monthly/feed.xml", "/transparency.json", "/api/v1/checks", "/metrics"}
	sources, _ := filepath.Glob("../../../../web/*.go")
	path := regexp.MustCompile(`"(/[a-z][a-z0-9./_-]*)["{]`)
	for _, source := range sources {
		text, err := os.ReadFile(source)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range path.FindAllSubmatch(text, -1) {
			if !strings.HasSuffix(source, "_test.go") {
				routes = append(routes, string(match[1]))
			}
		}
	}
	if !slices.Contains(routes, "/api/v1/search") {
		t.Fatalf("the routes were not found: %v", routes)
	}
	slices.Sort(routes)
	return slices.Compact(routes)
}

// filesWith lists the files under dir whose name or content holds a text.
func filesWith(t *testing.T, dir, text string) (found []string) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.Contains(bytes.ToLower(append(data, path...)), []byte(strings.ToLower(text))) {
			found = append(found, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// Every mark of the visitor has this word in it, but for the two addresses.
const mark, markedAddress, forwardedAddress = "zq7mark", "127.0.0.77", "203.0.113.77"

// markedVisitor speaks raw HTTP, so that it can also send what no client library would.
type markedVisitor struct {
	d        *daemon
	statuses map[int]bool
}

func (v markedVisitor) send(line, body string) {
	var dialer net.Dialer
	if runtime.GOOS == "linux" { // elsewhere loopback has one address only
		dialer.LocalAddr = &net.TCPAddr{IP: net.ParseIP(markedAddress)}
	}
	conn, err := dialer.Dial("tcp", strings.TrimPrefix(v.d.url, "http://"))
	if err != nil {
		v.d.t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nX-Forwarded-Host: %[2]s.example\r\nUser-Agent: Browser/%[2]s\r\nReferer: https://%[2]s.example/\r\nCookie: id=%[2]s\r\n"+
		"Authorization: Bearer %[2]s\r\nX-Forwarded-For: %[3]s\r\nContent-Type: application/x-www-form-urlencoded\r\n"+
		"Content-Length: %[4]d\r\nConnection: close\r\n\r\n%[5]s", line, mark, forwardedAddress, len(body), body)
	var status int
	_, _ = fmt.Fscanf(conn, "HTTP/1.1 %d", &status)
	_, _ = io.CopyN(io.Discard, conn, 1) // and hang up in the middle of the answer
	v.statuses[status] = true
}

func (v markedVisitor) tryEverything(routes []string) {
	for _, route := range routes {
		for _, rest := range []string{"?q=otter+" + mark, "?q=" + mark + "&limit=" + mark + "&page=-1&after=" + mark, "?q=%zz" + mark,
			"?q=" + strings.Repeat(mark+"+", 600), "/?q=" + mark, "/" + mark} {
			v.send("GET "+route+rest, "")
		}
		v.send("POST "+route, "q="+mark)
		v.send("POST "+route, `{"place": "`+mark+`"}`)
		v.send("DELETE "+route+"?q="+mark, "")
	}
	for range 100 { // past the rate limit's burst
		v.send("GET /search?q="+mark, "")
	}
	v.send("GET http://"+mark+".example/search?q=otter", "") // under a name that is refused
	v.send("GET /search?q="+mark+" with spaces", "")
	v.send("GET /search?q="+strings.Repeat(mark, 30_000), "")
}

func TestNothingAboutAVisitorIsWrittenDown(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	otter := s.page("/otter", "Otter", "It eats eels.")
	routes, scratch := publicRoutes(t), t.TempDir()
	in := newInstall(t, quiet)
	in.env = []string{"TMPDIR=" + scratch}
	statuses := map[int]bool{}
	var said strings.Builder
	visit := func() {
		d := in.start()
		v := markedVisitor{d, statuses}
		v.tryEverything(routes)
		v.send("GET /inspect?url="+otter+mark, "")
		v.send("GET /api/v1/inspect?url="+otter+mark, "")
		for _, route := range []string{"/metrics", "/status.json", "/transparency.json"} {
			_, body := d.get(route)
			said.WriteString(body)
		}
		d.stop()
		said.WriteString(d.output())
	}
	visit() // before the first version, when searches fail
	in.releaseSite(s)
	visit()
	in.configure("[web]", "rate_limit = 0.01", `trusted_proxies = ["127.0.0.0/8"]`)
	visit()
	said.WriteString(in.do("report", "--json") + in.do("export"))

	for _, status := range []int{http.StatusOK, http.StatusBadRequest, http.StatusUnauthorized, http.StatusNotFound,
		http.StatusMethodNotAllowed, http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		if !statuses[status] {
			t.Errorf("no request took the path to status %d", status)
		}
	}
	if len(filesWith(t, in.dir, otter)) == 0 {
		t.Error("the search of the data folder does not even find a crawled URL")
	}
	for _, trace := range []string{mark, markedAddress, forwardedAddress} {
		if files := append(filesWith(t, in.dir, trace), filesWith(t, scratch, trace)...); len(files) > 0 || strings.Contains(strings.ToLower(said.String()), trace) {
			t.Errorf("%s was recorded, in %v or in the logs and metrics", trace, files)
		}
	}
}
