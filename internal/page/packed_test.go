package page

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func FuzzPackKeepsEverything(f *testing.F) {
	f.Add("Otters live\nin rivers.", "https://example.org/a", "dens", true)
	f.Add("", "", "\x00\xff", false)
	f.Fuzz(func(t *testing.T, text, url, anchor string, noRank bool) {
		want := Page{URL: "https://example.org/", Revision: 7, Seen: time.Unix(5, 0), Content: Content{
			Title: "Otters", Text: text, Links: []Link{{url, anchor, noRank}, {URL: url}},
			Outline: Outline{[]Section{{anchor, 3, 5, len(text), noRank}, {}}, []Span{{1, len(url)}}, 40},
		}}
		packed, err := Pack(want)
		if err != nil {
			t.Fatal(err)
		}
		got, err := packed.Unpack()
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
		packed.Data = packed.Data[:len(packed.Data)-1]
		if _, err := packed.Unpack(); err == nil {
			t.Error("a page that was cut short was accepted")
		}
	})
}

func TestALabelOverrulesAllButTheContent(t *testing.T) {
	content := Content{Title: "Otters", Text: "They eat fish."}
	other, err := Pack(Page{URL: "https://other.test/", Content: content, Feed: "https://other.test/feed", Control: true})
	if err != nil {
		t.Fatal(err)
	}
	want := Page{URL: "https://a.test/otters", Content: content, Source: "https://a.test/", Route: ByLink, Backlog: true, Found: time.Unix(5, 6)}
	data, err := Labelled(want, other.Data)
	if err != nil {
		t.Fatal(err)
	}
	got, err := Packed{Data: data}.Unpack()
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	for size := range data {
		if _, err := (Packed{Data: data[:size]}).Unpack(); err == nil {
			t.Errorf("the first %d bytes were accepted", size)
		}
	}
}
