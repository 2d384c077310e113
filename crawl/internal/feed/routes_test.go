package feed

import (
	"slices"
	"testing"
)

func TestEntriesKeepTheirRoutesOnlyWhenAsked(t *testing.T) {
	const site = "https://example.org/"
	for _, body := range []string{
		`<rss><channel><link>/#/home</link><item><link>/#/a</link></item><item><guid>https://example.org/#!b</guid></item></channel></rss>`,
		`<feed xmlns="http://www.w3.org/2005/Atom"><link href="/#/home"/><entry><link href="/#/a"/></entry><entry><link href="#!b"/></entry></feed>`,
		`{"version": "https://jsonfeed.org/version/1", "home_page_url": "/#/home", "items": [{"url": "/#/a"}, {"url": "/#!b"}]}`,
	} {
		urls := func(f Feed, err error) (urls []string) {
			for _, e := range f.Entries {
				urls = append(urls, e.URL)
			}
			if err != nil || f.Link != site {
				t.Errorf("%s: its site is %q; %v", body, f.Link, err)
			}
			return slices.Compact(urls)
		}
		plain, routed := urls(Parse([]byte(body), site, nil)), urls(ParseWithRoutes([]byte(body), site, nil))
		if !slices.Equal(plain, []string{site}) || !slices.Equal(routed, []string{site + "#/a", site + "#!b"}) {
			t.Errorf("%s gives %q, and with routes %q", body, plain, routed)
		}
	}
}
