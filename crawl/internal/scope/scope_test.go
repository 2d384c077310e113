package scope

import (
	"strings"
	"testing"

	"freshet/internal/weburl"
)

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, path string
		want          bool
	}{
		{"/docs/", "/docs/a", true}, {"/docs/", "/old/docs/a", false}, {"docs", "/old/docs/a", true}, {"a.test", "/x", false},
		{"*.pdf$", "/a/b.pdf", true}, {"*.pdf$", "/b.pdf?x", false}, {"*/tag/*", "/tag/x", true}, {"?print=", "/a?print=1", true},
		{"http://a.test/v*/api", "/v2/api/x", true}, {"/café au", "/caf%C3%A9%20au", true}, {"/a(b", "/a(b", true}, {"/\xff", "/%FF", true},
	} {
		url, patterns := "http://a.test"+c.path, []string{c.pattern}
		if NewFilter(patterns, nil).Allows(url) != c.want || NewFilter(nil, patterns).Allows(url) == c.want {
			t.Errorf("%q on %s: want %v", c.pattern, c.path, c.want)
		}
	}
}

func TestURLsNotWorthARequest(t *testing.T) {
	for path, want := range map[string]bool{
		"/a/b/a/b/a/b/": false, "/a/b/a/b/a/b/a/": true, "/1/1/1/1/1": false, "/x/////": true, "/?a&a&a&a&a&a&a&a&a&a&a&a&a": true,
		"/x.tar.gz": true, "/X.JPG?w=1": true, "/wiki/File:Otter.png": false, "/node.js": false, "/v1.zip/": false, "/zip": false,
		"/3/_sources/intro.rst.txt": true, "/data_sources/a.txt": false,
	} {
		if url := "http://a.test" + path; (Looping(url) || Unreadable(url)) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestAScopeFollowsARedirectOnlyWhereThatIsSafe(t *testing.T) {
	for _, c := range []struct {
		to        string
		permanent bool
		want      string
	}{
		{"https://a.test/docs/", false, "https://a.test/docs/"},
		{"https://www.a.test/docs/v2/start.html", false, "https://www.a.test/docs/"},
		{"https://docs.a.test/start", true, "https://docs.a.test/"},
		{"https://b.test/manual/", true, "https://b.test/manual/"},
		{"https://platform.test/@somebody", true, ""},
		{"https://login.a.test/?next=docs", false, ""},
	} {
		if got := Moved("http://a.test/docs/", "http://a.test/docs/", c.to, c.permanent); got != c.want {
			t.Errorf("to %s: %q, want %q", c.to, got, c.want)
		}
	}
}

func TestSameSiteStopsAtTheRegisteredDomain(t *testing.T) {
	for other, want := range map[string]bool{
		"https://blog.farm.co.uk/": true, "http://farm.co.uk/": true, "http://other.co.uk/": false,
		"http://myfarm.co.uk/": false, "http://www.farm.co.uk:81/": false,
	} {
		if SameSite("http://www.farm.co.uk/all", other) != want {
			t.Errorf("%s: want %v", other, want)
		}
	}
}

func FuzzAnyPatternAndAnyURL(f *testing.F) {
	f.Add("*.pdf$", "/a/../b.pdf?sid=12345678&x", "/index.html")
	f.Fuzz(func(t *testing.T, pattern, first, second string) {
		a, errA := weburl.Resolve("http://a.test/docs/", first)
		b, errB := weburl.Resolve("http://a.test/docs/", second)
		if errA != nil || errB != nil {
			return
		}
		if patterns := []string{pattern}; NewFilter(patterns, nil).Allows(a) == NewFilter(nil, patterns).Allows(a) {
			t.Errorf("%q both includes and excludes %s, or neither", pattern, a)
		}
		if folder := Moved(weburl.Folder(a), a, b, true); folder != "" && !strings.HasSuffix(folder, "/") {
			t.Errorf("%s to %s moves the scope to %s", a, b, folder)
		}
		if stripped := Without(a, Differing(a, b)...); !SamePage(a, stripped) || Looping(stripped) && !Looping(a) {
			t.Errorf("%s without its parameters is %s", a, stripped)
		}
	})
}

func TestOnlyPlainSignsMakeAnAddressThatOfAList(t *testing.T) {
	for path, want := range map[string]bool{
		"/private/x.xml": true, "/sitemap.xml.gz": true, "/f?token=x": true, "/?feed=rss2&access_key=x": true, "/rss/9f86d081884c7d65/": true,
		"/docs/atom/": false, "/feedbackandsuggestions/": false, "/docs/9f86d081884c7d65/": false, "/index.php?author=1": false,
	} {
		if got := NamesList("https://a.example" + path); got != want {
			t.Errorf("%s: %v", path, got)
		}
	}
}
