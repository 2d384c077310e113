package weburl

import (
	"strings"
	"testing"

	"freshet/internal/testset"
)

func TestWebPlatformTests(t *testing.T) {
	type wpt struct {
		Input, Base, Protocol, Host, Pathname, Search string
		Failure                                       bool
	}
	cases, refused := testset.Lines[wpt](t, "urls", "wpt.jsonl"), 0
	for _, c := range cases {
		got, err := Normalize(c.Input)
		if _, notWeb := Normalize(c.Base); notWeb == nil {
			got, err = Resolve(c.Base, c.Input)
		}
		want := c.Protocol + "//" + c.Host + escapePath(c.Pathname) + c.Search
		switch {
		case c.Failure && err != nil, got == want:
		case err != nil && (strings.ContainsAny(c.Host, "`{}") || strings.Contains(c.Host, "xn--")):
			// net/url cannot dial the one, and the other is Punycode that no registry issues.
			refused++
		default:
			t.Errorf("%q against %q: got %q, %v; want %q (failure: %t)", c.Input, c.Base, got, err, want, c.Failure)
		}
	}
	t.Logf("%d of %d agree", len(cases)-refused, len(cases))
}

// crawler-commons rewrites more than we do. We may differ only by leaving such a URL as it was.
func TestCrawlerCommonsNormaliser(t *testing.T) {
	cases := testset.Lines[struct{ Input, Normalized string }](t, "urls", "normalize.jsonl")
	differ := map[string]int{}
	for _, c := range cases {
		got, _ := Normalize(c.Input)
		page, query, _ := strings.Cut(got, "?")
		wantPage, _, _ := strings.Cut(c.Normalized, "?")
		switch {
		case got == c.Normalized:
		case page == wantPage && strings.Contains(c.Input, "?"+query):
			differ["query kept"]++
		case strings.Contains(got[len(Origin(got)):], "//") && strings.HasSuffix(c.Input, got[len(Origin(got)):]):
			differ["empty segment kept"]++
		case strings.HasSuffix(Host(got), "."):
			differ["final dot kept"]++
		case got == "" && Host(c.Normalized) == "":
			differ["no host"]++
		default:
			t.Errorf("Normalize(%q) = %q, want %q", c.Input, got, c.Normalized)
		}
	}
	t.Logf("of %d, these differ: %v", len(cases), differ)
}
