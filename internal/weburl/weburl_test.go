package weburl

import (
	"errors"
	"net/url"
	"strings"
	"testing"
)

func TestResolve(t *testing.T) {
	const base = "https://Example.org:443/a/b/page.html?x=1#top"
	for ref, want := range map[string]string{
		"":                          "https://example.org/a/b/page.html?x=1",
		"#part":                     "https://example.org/a/b/page.html?x=1",
		"?y=2":                      "https://example.org/a/b/page.html?y=2",
		"../../../c.html#x":         "https://example.org/c.html",
		"c/../d/.":                  "https://example.org/a/b/d/",
		" \tc\n.html ":              "https://example.org/a/b/c.html",
		`\x\y`:                      "https://example.org/x/y",
		"//bücher.example":          "https://xn--bcher-kva.example/",
		"HTTP://u:p@0x7f.1:80":      "http://127.0.0.1/",
		"/100%":                     "https://example.org/100%25",
		"/%7eme/%c3%a9/a%2fb|c":     "https://example.org/~me/%C3%A9/a%2Fb%7Cc",
		"/caf\xe9":                  "https://example.org/caf%E9",
		"/a//b":                     "https://example.org/a//b",
		"/?b=%2f&a&&a=+":            "https://example.org/?b=%2f&a&&a=+",
		"/?utm_source=x&b=1&gclid=": "https://example.org/?b=1",
		"/?UTM_Medium=rss":          "https://example.org/",
		"/?ref=main&q=utm_source":   "https://example.org/?ref=main&q=utm_source",
	} {
		if got, err := Resolve(base, ref); got != want {
			t.Errorf("Resolve(%q) = %q, %v; want %q", ref, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for raw, want := range map[string]error{
		"mailto:a@example.org": errScheme,
		"file:///etc/passwd":   errScheme,
		"/relative":            ErrInvalid,
		"http://":              ErrInvalid,
		"http://a b/":          ErrInvalid,
		"http://a{b/":          ErrInvalid,
		"http://example.org/" + strings.Repeat("x", MaxLength): ErrTooLong,
	} {
		if got, err := Normalize(raw); !errors.Is(err, want) {
			t.Errorf("Normalize(%.40q) = %q, %v; want %v", raw, got, err, want)
		}
	}
}

func TestComplete(t *testing.T) {
	for typed, want := range map[string]string{
		"example.org":                 "https://example.org/",
		"\u00a0<Example.org/a>\u200b": "https://example.org/a",
		"example.org:8443/a?u=http:x": "https://example.org:8443/a?u=http:x",
		"localhost:8080/docs/":        "http://localhost:8080/docs/",
		"192.168.1.5":                 "http://192.168.1.5/",
		"[::1]:81":                    "http://[::1]:81/",
		"http:/example.org":           "http://example.org/",
		"feed://example.org/rss":      "https://example.org/rss",
		"feed:http://example.org/rss": "http://example.org/rss",
		"ftp://example.org":           "",
		"me@example.org":              "",
		"http//example.org":           "",
		"./list.txt":                  "",
		"/tmp/list.txt":               "",
		"two words":                   "",
		"":                            "",
	} {
		if got, err := Complete(typed); got != want || (err != nil) != (want == "") {
			t.Errorf("Complete(%q) = %q, %v; want %q", typed, got, err, want)
		}
	}
}

func TestParts(t *testing.T) {
	const normal = "http://example.org:81/a/b?c=/d"
	got := [...]string{Origin(normal), Host(normal), Folder(normal)}
	if want := [...]string{"http://example.org:81", "example.org:81", "http://example.org:81/a/"}; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzFastPathEqualsParser(f *testing.F) {
	for _, ref := range []string{"", "#a", "a.html#b", "../../x/y?q=1&utm_id=2", "./a:b", "/a/./b", "..//x", "a?'", "/%2e%2E/",
		"https://example.org/a//b", "http://other.example/x?y", "http://a..b-/", "http://1.2/", "c|/", "/C:/../x",
		"http://10.0.0.1:8080/a", "http://010.0.0.1/", "http://1.2.3.256/", "https://a.example:443/", "http://a.example:08/", "http://a.example:/", "http://a:65536/"} {
		f.Add("https://example.org/a//b/c?d", ref)
	}
	f.Fuzz(func(t *testing.T, base, ref string) {
		b, err := NewBase(base)
		if err != nil {
			return
		}
		got, _ := b.Resolve(ref)
		if want, _ := parse(b.url, ref); got != want {
			t.Fatalf("got %q, the parser %q", got, want)
		}
		if got == "" {
			return
		}
		if again, err := parse("", got); again != got {
			t.Errorf("%q normalises again to %q, %v", got, again, err)
		}
		if u, err := url.Parse(got); err != nil || Origin(got)+u.RequestURI() != got {
			t.Errorf("net/url changes %q to %v, %v", got, u, err)
		}
	})
}

func BenchmarkResolve(b *testing.B) {
	base, _ := NewBase("https://example.org/api/java/util/List.html")
	for b.Loop() {
		_, _ = base.Resolve("../lang/Object.html#equals(java.lang.Object)")
	}
}

func TestATypedPasswordIsRefusedAndNotRepeated(t *testing.T) {
	if _, err := Complete("https://ann:se@same@example.org/"); !errors.Is(err, errCredentials) || strings.Contains(err.Error(), "same") {
		t.Errorf("got %v", err)
	}
	const address = "https://example.org/@ann?next=https://a@b"
	if got, err := Complete(address); got != address {
		t.Errorf("got %q, %v", got, err)
	}
}
