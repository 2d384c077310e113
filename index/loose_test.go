package index

import (
	"slices"
	"strings"
	"testing"

	"freshet/internal/page"
)

// looseCases holds pages of one sentence, with the queries that must find each and those that must not.
var looseCases = []struct{ lang, text, marked, finds, misses string }{
	{"en", "Call pump_readWaterLevel now", "readWaterLevel", "WaterLevel;water level;waterlevel;water_level;levels;+water +level;zebra OR water", `LevelWater;"water";ater`},
	{"en", "The flood gauge sensor", "flood gauge sensor", "FloodGaugeSensor", "GaugeFlood"},
	{"en", "Join the Wi-Fi", "Wi Fi", "wifi;WiFi;zebra OR wifi", `"wifi"`},
	{"en", "Send an e-mail", "e mail", "email", ""},
	{"en", "A Blue Heron", "Blue Heron", "blueheron", "heronblue"},
	{"en", "Our website", "website", "web site;web-site", "site"},
	{"en", "Made in the U.K.A.", "U K A", "UKA", ""},
	{"en", "Meet O'Brien", "O Brien", "obrien", ""},
	{"en", "Mountains couldn't", "couldn t", "couldnt", ""},
	{"en", "Written as UTF-8", "UTF 8", "utf8", ""},
	{"en", "Run sha256sum", "sha256sum", "sha256;SHA-256", ""},
	{"en", "It costs 1,250,000", "1 250 000", "1250000", ""},
	{"en", "About 47000 or 314", "47000", "47,000;47 000;47.000;٤٧٠٠٠", "3.14"},
	{"en", "Less CO₂", "CO₂", "co2", ""},
	{"en", "Nine km² and a note²", "km²", "km2", "note2"},
	{"en", "Three mice", "mice", "mouse;is it in or on a mouse", "is it a mouse that hides under the floor"},
	{"en", "Autumn colours", "colours", "color", ""},
	{"de", "Die Regenwasserpumpe", "Regenwasserpumpe", "Pumpe;Pumpen;Regenwasser;Wasser;Regenwasser-Pumpe", "Asse"},
	{"de", "Das Arbeitszimmer", "Arbeitszimmer", "Arbeit;Zimmer", ""},
	{"de", "Eine Garten-Schere", "Garten Schere", "Gartenschere", ""},
	{"de", "Die Ärztinnen", "Ärztinnen", "Ärztin;ist es denn nicht doch eine Ärztin", ""},
	{"de", "Er ist gefahren", "gefahren", "fahren;fuhr", `Ware;"fahren"`},
	{"nl", "Het stationsgebouw", "stationsgebouw", "gebouw", ""},
	{"sv", "Ett sjukhusbibliotek", "sjukhusbibliotek", "sjukhus;bibliotek", ""},
	{"ru", "Видел котёнка", "котёнка", "котенок", ""},
	{"ru", "Много замков", "замков", "замок", ""},
	{"ru", "Добрые люди", "люди", "человек", ""},
	{"cs", "Procházka se psem", "psem", "pes", ""},
}

func TestWordsWrittenInAnotherWayAreFound(t *testing.T) {
	var pages []page.Page
	var changes []page.Change
	for i, c := range looseCases {
		pages = append(pages, doc(strings.Repeat("x", i+1), "-", c.text, inLang(c.lang)))
		changes = append(changes, publish(uint64(2+i), pages[i]))
	}
	onEachEngine(t, func(t *testing.T, e testEngine) {
		fast, matcher := e.version(t, doc("first", "", "nothing")), NewMatcher(uncurated)
		apply(t, fast, changes...)
		for _, s := range []*Version{e.version(t, pages...), fast} {
			for i, c := range looseCases {
				for q := range strings.SplitSeq(strings.Trim(c.finds+";"+c.misses, ";"), ";") {
					want := slices.Contains(strings.Split(c.finds, ";"), q)
					if matcher.Matches(q, pages[i]) != want {
						t.Errorf("a tracker of %q on %q: want %v", q, c.text, want)
					}
					for _, r := range []Request{{Query: q}, {Query: q, Sort: ByNews}, {Query: q, Prefix: true, Correct: want}} {
						result := answer(t, s, r)
						at := slices.IndexFunc(result.Hits, func(h Hit) bool { return h.URL == pages[i].URL && h.Missing == nil })
						if at >= 0 != want || want && (result.Corrected != "" || result.Correction != "" && !strings.Contains(q, "zebra")) {
							t.Errorf("%+v on %q: want %v, got %+v", r, c.text, want, result)
						} else if want && markedWords(result.Hits[at]) != c.marked {
							t.Errorf("%+v marks %q, want %q", r, markedWords(result.Hits[at]), c.marked)
						}
					}
				}
			}
		}
	})
}

func markedWords(h Hit) string {
	var words []string
	for _, mark := range h.SnippetMarks {
		words = append(words, h.Snippet[mark.Start:mark.End])
	}
	return strings.Join(words, " ")
}

func TestLooseMatchesFollowEveryCloseOne(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		for _, c := range []struct{ lang, typed, loose string }{
			{"de", "Pumpe", "Wasserpumpe"}, {"ru", "замок", "замков"}, {"en", "wifi", "Wi-Fi"}, {"en", "water level", "readWaterLevel"},
		} {
			var pages []page.Page
			for i := range 12 {
				n := strings.Repeat("x", i+1)
				pages = append(pages, doc("close/"+n, n, strings.Repeat(n+" ", 200)+c.typed, inLang(c.lang)),
					doc("loose/"+n, c.loose+" "+n, strings.Repeat(c.loose+" ", 3)+n, inLang(c.lang)))
			}
			s, r := e.version(t, pages...), Request{Query: c.typed, Limit: 5, Spread: true}
			var hits []Hit
			for ; r.Offset < 30; r.Offset += r.Limit {
				result := answer(t, s, r)
				if hits = append(hits, result.Hits...); result.Total != 24 {
					t.Errorf("%q has a total of %d", c.typed, result.Total)
				}
			}
			seen := map[string]bool{}
			for i, hit := range hits {
				if strings.Contains(hit.URL, "close") != (i < 12) || seen[hit.URL] || i > 0 && hit.Score > hits[i-1].Score {
					t.Errorf("%q has %s with the score %v in place %d", c.typed, hit.URL, hit.Score, i)
				}
				seen[hit.URL] = true
			}
			if excluding := answer(t, s, Request{Query: `site:example.org -"` + c.typed + `" -` + strings.Fields(c.typed)[0]}); len(hits) != 24 || excluding.Total != 12 {
				t.Errorf("%q has %d hits, and excluding it leaves %d", c.typed, len(hits), excluding.Total)
			}
		}
	})
}

func TestAPartOfVeryManyWords(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		var pages []page.Page
		for i := range 200 {
			name := "get" + string(rune('A'+i%26)) + string(rune('a'+i/26)) + "x"
			pages = append(pages, doc(name[3:], "-", "Call "+name, inLang("en")))
		}
		result := answer(t, e.version(t, pages...), Request{Query: "get", Limit: 200})
		for _, hit := range result.Hits {
			if markedWords(hit) != "get"+strings.TrimPrefix(hit.URL, testSite) || hit.Score == 0 {
				t.Errorf("hit = %+v", hit)
			}
		}
		if len(result.Hits) != 200 {
			t.Errorf("%d hits", len(result.Hits))
		}
	})
}

func TestLinksOfARemovedPageMatchNoWordLoosely(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s := e.version(t, doc("a", "", "text", linking(page.Link{URL: testSite + "b", Text: "secretPlan mice"})), doc("b", "", "other", inLang("en")))
		wantFound(t, s, map[string]string{"secret": "b", "mouse": "b", "secret_plan": "b"})
		apply(t, s, withdraw(2, "a"))
		wantFound(t, s, map[string]string{"secret": "", "mouse": "", "secret_plan": ""})
	})
}
