package weburl

import (
	"strings"
	"testing"
)

func TestRedactionKnowsHowPeopleWriteAnAddress(t *testing.T) {
	secrets := Secrets{
		{URL: "https://www.a.example/p3"}, {URL: "https://b.example/case/", Prefix: true}, {URL: "https://c.example/"},
		{URL: "https://xn--bcher-kva.example/%C4%8Dl%C3%A1nek"}, {URL: "https://d.example/Otter_(film)"},
	}
	for text, want := range map[string]string{
		"See https://www.a.example/p3, please.": "See [address withheld], please.",
		"(A.example/p3/) and a.example/p3#top":  "([address withheld]) and [address withheld]",
		"b.example/case: b.example/case/7":      "[address withheld]: [address withheld]",
		"Its page (/p3) is gone":                "Its page ([address withheld]) is gone",
		"c.example asked":                       "[address withheld] asked",
		"“bücher.example/Článek”":               "“[address withheld]”",
		"xn--bcher-kva.example/%c4%8dlánek":     "[address withheld]",
		"d.example/Otter_(film)'s text":         "[address withheld] text",
	} {
		if got := secrets.Redact(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	const others = "a.example/p30 a.example/p3/more b.example/cases c.example/about z.example/p3"
	if got := secrets.Redact(others); got != others {
		t.Errorf("other addresses became %q", got)
	}
}

func TestASecretIsWithheldAfterALongerAddressInTheSameWord(t *testing.T) {
	if got := (Secrets{{URL: "https://example.org/a"}}).Redact("see example.org/ab,example.org/a"); got != "see [address withheld]" {
		t.Error(got)
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("https://www.example.org/a%20b/", "see (example.org/x), then", true)
	f.Add("https://www./", "", true)
	f.Add("https://p/", "", false)
	f.Fuzz(func(t *testing.T, typed, text string, prefix bool) {
		url, err := Normalize(typed)
		if err != nil {
			return
		}
		if got := (Secrets{{url, prefix}}).Redact(text + " " + url); !strings.Contains(got[strings.LastIndexByte(got, ' ')+1:], "withheld]") {
			t.Errorf("%s is still in %q", url, got)
		}
	})
}
