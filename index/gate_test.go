package index

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/internal/journal"
)

func TestGatesDecideByValueAndLimit(t *testing.T) {
	urls := func(n int) []string { return slices.Repeat([]string{"https://example.org/"}, n) }
	times := func(fast, slow int) []time.Duration {
		return append(slices.Repeat([]time.Duration{time.Second}, slow), slices.Repeat([]time.Duration{time.Millisecond}, fast)...)
	}
	for name, c := range map[string]struct {
		verdict journal.Verdict
		passes  bool
		says    string
	}{
		"lost at the limit":           {JudgeLost(urls(10), 100, 0.1), true, "10 of 100"},
		"lost past the limit":         {JudgeLost(urls(11), 100, 0.1), false, "(11%); the limit is 10%"},
		"lost everything":             {JudgeLost(urls(500), 500, 0.1), false, "(100%)"},
		"lost one of three":           {JudgeLost(urls(1), 3, 0.1), true, "forgiven"},
		"lost one where none may be":  {JudgeLost(urls(1), 300, 0), false, "1 of 300"},
		"a first version":             {JudgeLost(nil, 0, 0.1), true, "no live pages"},
		"a few titles unfound":        {JudgeTitles(urls(5), 50), true, "5 of 50"},
		"no title of two found":       {JudgeTitles(urls(2), 2), false, "2 of 2"},
		"one required result missing": {JudgeQueries(urls(1), 40), false, "1 of the 40"},
		"five slow queries of 100":    {JudgeLatency(times(95, 5), 200*time.Millisecond), true, "is 1ms"},
		"six slow queries of 100":     {JudgeLatency(times(94, 6), 200*time.Millisecond), false, "is 1s"},
		"memory past the limit":       {JudgeMemory(5<<30, 4<<30), false, "5.0 GiB; the limit is 4.0 GiB"},
		"no room beside the others":   {JudgeRoom(3<<30, 2<<30), false, "has 2.0 GiB"},
		"room unknown":                {JudgeRoom(3<<30, 0), true, "does not tell"},
		"disk to spare":               {JudgeDisk(10<<20, 1<<30), true, "1.0 GiB is free"},
		"disk too full":               {JudgeDisk(10<<20, 20<<20), false, "20 MiB is free"},
		"pages went astray":           {JudgeIntegrity(Manifest{Pages: 9}, 10, nil), false, "10 pages were sent"},
		"damage":                      {JudgeIntegrity(Manifest{}, 0, errors.New("a bad file")), false, "a bad file"},
	} {
		if v := c.verdict; v.Passed != c.passes || !strings.Contains(v.Detail, c.says) || len(v.Pages) > maxNamed {
			t.Errorf("%s: %+v", name, v)
		}
	}
}

func TestQuarantineGateSetsBrokenSitesAside(t *testing.T) {
	for name, c := range map[string]struct {
		sites  [][2]int // pages, quarantined
		passes bool
	}{
		"nothing at all":                     {nil, true},
		"a quarter of the only site":         {[][2]int{{100, 25}}, true},
		"more of the only site":              {[][2]int{{100, 26}}, false},
		"one page of two":                    {[][2]int{{2, 1}}, true},
		"a small broken site":                {[][2]int{{10, 10}, {12, 0}}, true},
		"a huge broken site":                 {[][2]int{{5000, 5000}, {30, 1}, {40, 0}}, true},
		"broken but for two pages elsewhere": {[][2]int{{100, 90}, {2, 0}}, false},
		"two broken sites of five":           {[][2]int{{20, 20}, {20, 20}, {20, 0}, {20, 0}, {20, 0}}, true},
		"two broken sites with most pages":   {[][2]int{{50, 50}, {50, 50}, {20, 0}, {20, 0}, {20, 0}}, false},
		"most sites broken":                  {[][2]int{{20, 15}, {20, 15}, {20, 0}}, false},
		"many one-page sites, mostly bad":    {[][2]int{{1, 1}, {1, 1}, {1, 1}, {1, 0}}, false},
	} {
		var sites []SiteHealth
		for i, site := range c.sites {
			sites = append(sites, SiteHealth{Name: fmt.Sprint("site", i), Pages: site[0], Quarantined: site[1]})
		}
		v := JudgeQuarantined(sites, 0.25, func(site string, _ int) []string { return []string{site + "/bad"} })
		if v.Passed != c.passes || v.Passed == slices.Contains(v.Pages, "site0/bad") {
			t.Errorf("%s: %+v", name, v)
		}
	}
}

func TestChallengedSitesDoNotBlockTheOthers(t *testing.T) {
	challenged := []SiteHealth{{"a", 500, 500, 500}, {"b", 500, 500, 500}}
	none := func(string, int) []string { return nil }
	if v := JudgeQuarantined(append(challenged, SiteHealth{Name: "c", Pages: 2}), 0.25, none); !v.Passed {
		t.Errorf("beside a sound site: %+v", v)
	}
	if v := JudgeQuarantined(challenged, 0.25, none); v.Passed {
		t.Errorf("with nothing else to release: %+v", v)
	}
}
