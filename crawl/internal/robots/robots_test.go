package robots

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

const site = "https://example.org"

func TestAllowed(t *testing.T) {
	for _, c := range []struct{ name, file, allowed, forbidden string }{
		{"our group alone counts", "User-agent: *\nDisallow: /\n\nUser-agent: freshetbot/1.0\nDisallow:", "/ /a", ""},
		{"groups are merged", "User-agent: FreshetBot\nDisallow: /a\nUser-agent: x\nDisallow: /c\nUser-agent: FreshetBot\nDisallow: /b", "/c", "/a /b"},
		{"whole tokens", "User-agent: Freshet\nUser-agent: FreshetBot-News\nDisallow: /", "/", ""},
		{"a delay ends no group", "User-agent: FreshetBot\nCrawl-delay: 5\nUser-agent: b\nDisallow: /", "/robots.txt", "/"},
		{"rules before any group", "Disallow: /\nUser-agent: *\nDisallow: /a", "/", "/a"},
		{"longest wins, Allow a tie", "User-agent: *\nDisallow: /a\nAllow: /a\nDisallow: /a/b\nAllow: /a/b/c", "/a /a/b/c", "/a/b"},
		{"wildcards", "User-agent: *\nDisallow: /*.tar.gz\nDisallow: /index.php?search=*\nDisallow: /*.pdf$", "/index.php /a.pdf?x", "/d/a.tar.gz /index.php?search=a /a.pdf.pdf"},
		{"escapes", "User-agent: *\nDisallow: /é\nDisallow: /%62\nDisallow: /x%2fy\nDisallow: /s%2A\nDisallow: /S%3A\nDisallow: /q?u=http://", "/x/y /sa", "/%C3%A9 /b /x%2Fy /s* /S:a /q?u=http%3a%2f%2fa"},
		{"slips", "\ufeffuseragent : * # all\rDISALOW /a\r\n<br>\nDisallow:/b#c", "/c", "/a /b"},
		{"UTF-16", "\xff\xfe" + strings.Join(strings.Split("User-agent: *\nDisallow: /a\n", ""), "\x00") + "\x00", "/", "/a"},
		{"a cut line is dropped", "User-agent: *\nDisallow: /\n#" + strings.Repeat("x", MaxBytes-37) + "\nAllow: /public", "", "/private /public"},
	} {
		rules := Parse([]byte(c.file), "FreshetBot")
		for want, paths := range map[bool]string{true: c.allowed, false: c.forbidden} {
			for path := range strings.FieldsSeq(paths) {
				if got, rule := rules.Allowed(site + path); got != want {
					t.Errorf("%s: %s: allowed = %t by %q", c.name, path, got, rule)
				}
			}
		}
	}
}

func TestDelay(t *testing.T) {
	for file, want := range map[string]time.Duration{
		"User-agent: *\nCrawl-delay: 0.5":                                               time.Second / 2,
		"User-agent: *\nCrawl-delay: 2,5 s":                                             2500 * time.Millisecond,
		"User-agent: *\nCrawl-delay: 86400":                                             24 * time.Hour,
		"User-agent: *\nCrawl-delay: 1e999":                                             maxDelay,
		"User-agent: *\nCrawl-delay: -1":                                                0,
		"User-agent: *\nCrawl-delay: NaN":                                               0,
		"User-agent: *\nCrawl-delay: inf":                                               0,
		"User-agent: *\nCrawl-delay: 60\nDisallow: /\nUser-agent: FreshetBot\nAllow: /": 0,
		"User-agent: slow\nCrawl-delay: 600\n\nUser-agent: *\nCrawl-delay: 2":           2 * time.Second,
		"User-agent: FreshetBot\nCrawl-delay: 3\n\nUser-agent: *\nCrawl-delay: 60":      3 * time.Second,
		"User-agent: *\nUser-agent: other\nDisallow: /a\nCrawl-delay: 4":                4 * time.Second,
	} {
		if got := Parse([]byte(file), "FreshetBot").Delay; got != want {
			t.Errorf("%q: delay %v, want %v", file, got, want)
		}
	}
}

func TestSitemapsBelongToNoGroup(t *testing.T) {
	file := "Sitemap: https://a.example/1.xml\nUser-agent: other\nsitemap:https://b.example/2.xml\nSitemap: none\nSitemap: https://a.example/1.xml"
	if got, want := Parse([]byte(file), "FreshetBot").Sitemaps, []string{"https://a.example/1.xml", "https://b.example/2.xml"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzMatchEqualsRegexp(f *testing.F) {
	f.Add("/a*b*a$", "/abab/a")
	f.Add("*a**", "/ba")
	f.Fuzz(func(t *testing.T, pattern, path string) {
		Parse([]byte(pattern), "FreshetBot").Allowed(site + "/" + path)
		body, anchored := strings.CutSuffix(pattern, "$")
		if strings.Trim(body, "/ab*") != "" || strings.Trim(path, "/ab") != "" {
			return
		}
		expression := "^" + strings.ReplaceAll(body, "*", ".*")
		if anchored {
			expression += "$"
		}
		if got := newRule(true, pattern).matches(path); got != regexp.MustCompile(expression).MatchString(path) {
			t.Errorf("%q matches %q: %t", pattern, path, got)
		}
	})
}
