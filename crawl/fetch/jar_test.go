package fetch

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestAJarSurvivesJSONAndKeepsTheTimeThatItIsTold(t *testing.T) {
	now := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC) // by this machine's clock, all these cookies have expired
	var jar Jar
	set := func(from string, lines ...string) {
		u, _ := url.Parse(from)
		jar.set(u, (&http.Response{Header: http.Header{"Set-Cookie": lines}}).Cookies(), now)
	}
	set("https://a.example/in/form", "id=old; Path=/", "near=1", "gone=1; Path=/", "brief=1; Path=/; Max-Age=60", "dated=1; Path=/; Expires=Mon, 01 Jan 2001 02:00:00 GMT")
	set("https://a.example/", "id=new; Path=/", "gone=; Path=/; Max-Age=0")
	set("https://b.example/", "id=forged; Path=/; Domain=a.example")
	data, err := json.Marshal(jar)
	if jar = nil; err != nil || json.Unmarshal(data, &jar) != nil {
		t.Fatalf("%s, %v", data, err)
	}
	for _, c := range []struct {
		path  string
		after time.Duration
		want  string
	}{{"/in/x", 0, "[near=1 brief=1 dated=1 id=new]"}, {"/", time.Hour, "[dated=1 id=new]"}, {"/", 3 * time.Hour, "[id=new]"}} {
		if got := fmt.Sprint(jar.cookies(&url.URL{Scheme: "https", Host: "a.example", Path: c.path}, now.Add(c.after))); got != c.want {
			t.Errorf("for %s after %s: %s, want %s", c.path, c.after, got, c.want)
		}
	}
	for i := range 1000 {
		set("https://a.example/", fmt.Sprintf("c%d=%s", i, strings.Repeat("x", 1000)))
	}
	if data, _ := json.Marshal(jar); len(data) > 2*maxJarBytes || jar[len(jar)-1].Name != "c999" {
		t.Errorf("the jar has grown to %d bytes, or has lost its newest cookie", len(data))
	}
}
