package directives

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestRobotsHeader(t *testing.T) {
	day := time.Date(2030, 6, 25, 0, 0, 0, 0, time.UTC)
	for lines, want := range map[string]Robots{
		"all, index, follow, noarchive":     {},
		"NOINDEX,index":                     {NoIndex: true},
		"none":                              {NoIndex: true, NoFollow: true},
		"noindex nofollow":                  {NoIndex: true, NoFollow: true},
		"noindex; nosnippet":                {NoIndex: true, NoSnippet: true},
		"max-image-preview:none":            {},
		"max-image-preview: none, nofollow": {NoFollow: true},
		"max-snippet: 20, max-snippet:-1, max-snippet:50": {MaxSnippet: 20},
		"max-snippet:0":                                               {NoSnippet: true},
		"max-snippet:lots":                                            {},
		"otherbot: noindex, nofollow":                                 {},
		"otherbot: noindex\nnofollow":                                 {NoFollow: true},
		"nosnippet, otherbot: noindex, FRESHETBOT: nofollow":          {NoSnippet: true, NoFollow: true},
		"freshetbot: max-snippet: 9, noindex":                         {MaxSnippet: 9, NoIndex: true},
		"freshetbot-news: noindex":                                    {},
		"360Spider: nosnippet, noindex":                               {},
		"unavailable_after: never, noindex":                           {NoIndex: true},
		"otherbot: unavailable_after: 2030-06-25":                     {},
		"unavailable_after: 2031-01-01\nUnavailable_After:2030-06-25": {UnavailableAfter: day},
		"freshetbot: unavailable_after: 25 Jun 2030 15:00:00 PST":     {UnavailableAfter: day.Add(23 * time.Hour)},
		"unavailable_after: Tue, 25 Jun 2030 15:00:00 GMT, nofollow":  {UnavailableAfter: day.Add(15 * time.Hour), NoFollow: true},
		"unavailable_after: Tuesday, 25-Jun-30 15:00:00 GMT, noindex": {UnavailableAfter: day.Add(15 * time.Hour), NoIndex: true},
		"unavailable_after: 2030-06-25T15:00:00+02:00":                {UnavailableAfter: day.Add(13 * time.Hour)},
		"unavailable_after: Tue Jun 25 15:00:00 2030":                 {UnavailableAfter: day.Add(15 * time.Hour)},
	} {
		got := FromHeader(http.Header{"X-Robots-Tag": strings.Split(lines, "\n")}, "FreshetBot")
		got.UnavailableAfter, got.datesRead = got.UnavailableAfter.UTC(), 0
		if got != want {
			t.Errorf("%q: got %+v, want %+v", lines, got, want)
		}
	}
}

func FuzzRefreshAndLinkHeaders(f *testing.F) {
	f.Add(`5; url='/a'`, `</a>; title="\"<b>,"; rel=canonical`)
	f.Fuzz(func(t *testing.T, refresh, link string) {
		if target, delay, _ := Refresh(refresh); delay < 0 || !strings.Contains(refresh, target) {
			t.Errorf("%q after %s", target, delay)
		}
		for _, target := range Canonicals(http.Header{"Link": {link}}) {
			if !strings.Contains(link, "<"+target+">") {
				t.Errorf("%q is no target of the header", target)
			}
		}
	})
}

func FuzzNoRuleCancelsNoIndex(f *testing.F) {
	f.Add("otherbot: index, unavailable_after: Tue, 25 Jun 2030 15:00:00 GMT, max-snippet:5")
	f.Fuzz(func(t *testing.T, more string) {
		if got := FromHeader(http.Header{"X-Robots-Tag": {"noindex," + more}}, "FreshetBot"); !got.NoIndex || got.MaxSnippet < 0 {
			t.Errorf("got %+v", got)
		}
	})
}
