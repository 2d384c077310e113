package web

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/index"
	"freshet/internal/i18n"
	"freshet/internal/page"
)

func TestHomeSaysWhatIsIndexed(t *testing.T) {
	s := newSite(t)
	home := s.page("/")
	wantText(t, home.Find("main").Text(), "Search 30 pages from 5 sites", "gauges.example", "24 pages", "English, Czech and German.")
	listed := texts(s.follow(home, ".indexed a"), ".hit .site")
	if want := slices.Repeat([]string{"gauges.example"}, pageSize); !slices.Equal(listed, want) {
		t.Errorf("the largest site's link lists %q", listed)
	}
}

func TestHitShowsTitleAddressSnippetAndDates(t *testing.T) {
	doc := newSite(t).page("/search?q=erosion")
	wantText(t, doc.Find(".hit").Text(), "Bank survey", "fieldnotes.example/survey-", "along both banks", "1 May 2019", "Seen 3 hours ago", "PDF")
	if got := texts(doc, ".snippet mark"); !slices.Equal(got, []string{"erosion"}) {
		t.Errorf("marked %q", got)
	}
	if href := doc.Find(".hit h2 a").AttrOr("href", ""); !strings.HasPrefix(href, "https://fieldnotes.example/survey-") {
		t.Errorf("the link goes to %q, not straight to the page", href)
	}
}

func TestHitWithoutTitleStillHasALinkInItsOwnLanguage(t *testing.T) {
	wantText(t, newSite(t).page("/search?q=povoden").Find(".hit h2[lang=cs] a").Text(), "Jarní povodeň")
}

func TestPartialMatchIsMarked(t *testing.T) {
	if got := texts(newSite(t).page("/search?q=herons+erosion"), ".missing bdi"); len(got) != 2 {
		t.Errorf("missing words = %q, want one on each of two hits", got)
	}
}

func TestPagingShowsEveryHitOnce(t *testing.T) {
	s := newSite(t)
	doc := s.page("/search?q=river")
	seen := texts(doc, ".hit h2")
	for doc.Find("[rel=next]").Length() > 0 {
		doc = s.follow(doc, "[rel=next]")
		seen = append(seen, texts(doc, ".hit h2")...)
	}
	slices.Sort(seen)
	if n := len(seen); n != gaugeCount+3 || len(slices.Compact(seen)) != n {
		t.Errorf("paging showed %d hits: %q", n, seen)
	}
	wantText(t, s.page("/search?q=river&page=9").Find("h1").Text(), "end before page 9")
	s.get("/search?q=river&page=28802", http.StatusBadRequest)
}

func TestPagerStopsAtTheDepthLimit(t *testing.T) {
	p := newPager(form{url.Values{}}, lastPage, index.Result{Total: 1e6})
	if p.Next != "" || len(p.Pages) != pagerWidth || !p.Pages[pagerWidth-1].Current {
		t.Errorf("the last pager is %+v", p)
	}
}

func TestOneSiteDoesNotCrowdOutTheOthers(t *testing.T) {
	s := newSite(t)
	doc := s.page("/search?q=river")
	if !slices.Contains(texts(doc, ".hit .site"), "fieldnotes.example") {
		t.Error("the smaller site is not on the first page")
	}
	if sites := slices.Compact(texts(s.follow(doc, "a.more"), ".hit .site")); !slices.Equal(sites, []string{"gauges.example"}) {
		t.Errorf(`"more from" lists %q`, sites)
	}
}

func TestCountsAppearOnlyWhenAskedFor(t *testing.T) {
	s := newSite(t)
	doc := s.page("/search?q=river")
	if counts := texts(doc, ".menu .quiet"); len(counts) > 0 {
		t.Errorf("unasked counts %q", counts)
	}
	counted := s.follow(doc, ".apart a")
	wantText(t, counted.Find("[data-filter=Site]").Text(), "gauges.example 24", "fieldnotes.example 3")
}

func TestEmptyResultHelps(t *testing.T) {
	s := newSite(t)
	corrected := s.follow(s.page("/search?q=heronz&site=fieldnotes.example&correct=false"), ".correction a")
	wantText(t, corrected.Find(".hit").Text(), "Where the herons nest")
	if q := corrected.Find("[name=q]").AttrOr("value", ""); strings.Contains(q, "site:") {
		t.Errorf("the filter leaked into the corrected query %q", q)
	}
	unfiltered := s.follow(s.page("/search?q=herons&lang=de"), ".empty li a")
	wantText(t, unfiltered.Find(".hit").Text(), "Where the herons nest")
}

func TestPageBeforeTheFirstVersionSaysWhatIsGoingOn(t *testing.T) {
	s := newSite(t)
	for want, status := range map[string]Status{
		"freshet add URL":      {},
		"fetching the first":   {Sources: 1, Crawling: true},
		"1,200 pages so far":   {Sources: 1, Crawling: true, StoredPages: 1200},
		"building the first":   {Sources: 1, Building: true, StoredPages: 3},
		"halted":               {Sources: 1, Halted: true},
		"robots.txt forbids <": {Sources: 1, Notices: []i18n.Sentence{{Message: i18n.Plain("robots.txt forbids <all>")}}, NextCrawl: new(time.Now())},
	} {
		s.beforeFirstVersion(status)
		for _, target := range []string{"/", "/search?q=river"} {
			doc := s.page(target)
			wantText(t, doc.Find("main").Text(), want)
			if doc.Find("meta[http-equiv=refresh]").Length() != 1 {
				t.Errorf("%s does not refresh itself", target)
			}
		}
	}
}

func TestAddressIsDecodedOnlyWhenThatIsSafeToRead(t *testing.T) {
	for address, want := range map[string]string{
		"https://a.example/":                   "",
		"https://a.example/gew%C3%A4sser?a=b":  "/gewässer?a=b",
		"https://a.example/%E2%80%AEfdp.exe":   "/%E2%80%AEfdp.exe",
		"https://a.example/caf%E9":             "/caf%E9",
		"https://a.example:8080/line%0Abreak/": "/line%0Abreak/",
	} {
		if got := displayPath(address); got != want {
			t.Errorf("trail(%q) = %q, want %q", address, got, want)
		}
	}
}

func TestDateWithoutTimeKeepsItsDayInEveryZone(t *testing.T) {
	west := time.FixedZone("west", -8*3600)
	midnight := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	if bare, timed := day(midnight, west), day(midnight.Add(time.Hour), west); bare.String() != "1 Mar 2026" || timed.String() != "28 Feb 2026" {
		t.Errorf("got %q and %q", bare, timed)
	}
}

func TestRelativeTimes(t *testing.T) {
	now := time.Now()
	for offset, want := range map[time.Duration]string{
		-time.Second: "just now", time.Second: "in under a minute", -time.Minute: "1 minute ago", 30 * time.Hour: "in 30 hours",
		-72 * time.Hour: "3 days ago", -2400 * time.Hour: "3 months ago", -20000 * time.Hour: "2 years ago",
	} {
		if got := i18n.Relative(now.Add(offset), now).String(); got != want {
			t.Errorf("%s gives %q, want %q", offset, got, want)
		}
	}
}

func TestEveryCountOnAPageEqualsItsList(t *testing.T) {
	s := newSite(t)
	for _, from := range []string{"/", "/search?q=river+alders&counts=true", "/search?q=river&counts=true&site=fieldnotes.example/otters"} {
		links := s.page(from).Find(".indexed a, .menu a").Has(".quiet")
		if links.Length() == 0 {
			t.Errorf("%s has no counts", from)
		}
		for _, link := range links.EachIter() {
			count, list := strings.Fields(link.Find(".quiet").Text())[0], s.page(link.AttrOr("href", ""))
			if heading := list.Find("h1").Text(); !strings.HasPrefix(heading, count+" result") {
				t.Errorf("%s: %q leads to %q", from, link.Text(), heading)
			}
		}
	}
	wantText(t, s.page("/search?q=river+alders").Find("h1").Text(), "1 result, and 26 partial matches")
	partial := s.page("/search?q=river+zebra&page=3")
	wantText(t, partial.Find("h1").Text(), "No full match, but 27 partial matches")
	if got := texts(partial, ".pager a[aria-label]"); len(got) != 3 {
		t.Errorf("the partial matches have the pages %q", got)
	}
}

func TestLastPageOfALongerListSaysWhyItEnds(t *testing.T) {
	var pages []page.Page
	for i := range index.MaxDepth + 1 {
		pages = append(pages, page.Page{URL: fmt.Sprint("https://a.example/", i), Content: page.Content{Title: fmt.Sprint("Page ", i), Text: "otter"}})
	}
	s := newSiteOf(t, pages)
	wantText(t, s.page("/search?q=otter&page=100").Find(".notice").Text(), "only the first 1,000 results")
	wantText(t, s.get("/search?q=otter&page=101", http.StatusBadRequest).Body.String(), "only the first 1,000 results")
	for _, target := range []string{"/search?q=otter&page=99", "/search?q=otter+-intitle:7&page=100"} {
		if notice := s.page(target).Find(".notice").Text(); notice != "" {
			t.Errorf("%s says %q", target, notice)
		}
	}
}

func TestPastDayIsTheLast24Hours(t *testing.T) {
	now := time.Date(2026, 3, 10, 18, 0, 0, 0, time.UTC)
	var pages []page.Page
	for _, hours := range []int{-900, -6, 23, 25, 36} {
		pages = append(pages, page.Page{URL: fmt.Sprint("https://a.example/", hours),
			Content: page.Content{Title: fmt.Sprint(hours), Published: now.Add(-time.Duration(hours) * time.Hour)}})
	}
	req, err := form{url.Values{"past": {"day"}, "sort": {"date"}}}.request(now)
	if err != nil {
		t.Fatal(err)
	}
	got, err := newSiteOf(t, pages).index.Search(t.Context(), req)
	if err != nil || len(got.Hits) != 2 || got.Hits[0].Title != "-6" || got.Hits[1].Title != "23" {
		t.Errorf("hits %+v, error %v", got.Hits, err)
	}
}

func TestMistypedFilterIsNamed(t *testing.T) {
	s := newSite(t)
	for _, route := range []string{"/search", "/api/v1/search", "/follow", "/track"} {
		wantText(t, s.get(route+"?q=river+after:2026-13-45", http.StatusBadRequest).Body.String(), "take a date that exists")
	}
	wantText(t, s.get("/search?q=after:0&site=gauges.example", http.StatusBadRequest).Body.String(), `name="site" value="gauges.example"`)
	wantText(t, s.page("/search?q=river+after:lunch").Find(".correction").Text(), "after:lunch was searched for as words")
	if got := s.search("q=river+after:lunch").ReadAsWords; !slices.Equal(got, []string{"after:lunch"}) {
		t.Errorf("the API reads %q as words", got)
	}
}

func TestCommandsInANoticeAreSetAsCode(t *testing.T) {
	s := newSite(t)
	s.halt("Run `freshet resume <b>` after a ` alone.")
	notice := s.page("/status").Find(".notice.warning")
	if code := notice.Find("code").Text(); code != "freshet resume <b>" || notice.Text() != "Run freshet resume <b> after a ` alone." {
		t.Errorf("the notice reads %q, with the code %q", notice.Text(), code)
	}
}

func TestThePageSaysWhatIsLeftOutAndOffersItBack(t *testing.T) {
	s := newSite(t)
	without := s.page("/search?q=river+-gauge")
	wantText(t, without.Find(".correction").Text(), "Pages with gauge are left out")
	if got := s.follow(without, ".correction a").Find("input[name=q]").AttrOr("value", ""); got != "river" {
		t.Errorf("putting them back searches for %q", got)
	}
	wantText(t, s.page("/search?q=river+-river").Find(".correction").Text(), "Pages with river are left out")
}
