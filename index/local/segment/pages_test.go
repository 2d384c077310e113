package segment

import (
	"bytes"
	"reflect"
	"testing"
	"time"

	"freshet/index/internal/document"
	"freshet/internal/page"
)

func TestPagesReadBackAsTheyWereAnalyzed(t *testing.T) {
	at := time.Date(1492, 10, 12, 2, 0, 0, 7, time.UTC)
	full := &document.Source{PageRank: 0.5}
	full.URL, full.Revision, full.Source, full.Limited, full.Collection = "https://a.example:8443/otters", 9, "zoo", true, "animals"
	full.Title, full.Text, full.Lang, full.Type, full.MaxSnippet, full.Linked = "River otters", "Otters swim in rivers.", "de", page.HTML, 40, 70
	full.Published, full.Seen, full.Searchable, full.UnavailableAfter = at, at.AddDate(500, 0, 0), at.AddDate(501, 0, 0), at.AddDate(900, 0, 0)
	sources := []*document.Source{full, {Page: page.Page{URL: "https://b.example/"}}, {Page: page.Page{URL: "https://b.example/c", Control: true}}}
	s, err := NewInMemory(sources, RestoreGroups(nil), nil)
	if err != nil {
		t.Fatal(err)
	}
	for doc, source := range sources {
		got := document.Doc{Record: *s.Record(doc), Lengths: s.Lengths[doc]}
		s.ReadFingerprint(doc, &got.Fingerprint)
		if want := document.NewAnalyzer().Add(source); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v\nwant %+v", got, want)
		}
		if found, ok := s.Find(source.URL); !ok || found != doc {
			t.Errorf("Find(%s) = %d, %v", source.URL, found, ok)
		}
	}
	if _, ok := s.Find("https://c.example/"); ok {
		t.Error("found a page that is not there")
	}
}

func TestPagesFileThatIsCutShortIsRefused(t *testing.T) {
	b := newBatch()
	b.add(&document.Source{Page: page.Page{URL: "https://a.example/"}})
	var file bytes.Buffer
	w := newPagesWriter(&file, 1)
	w.add(0, b.docs, 0)
	if err := w.close(); err != nil {
		t.Fatal(err)
	}
	for size := range file.Len() + 1 {
		if p, err := loadPages(file.Bytes()[:size]); (err == nil) != (size == file.Len()) {
			t.Errorf("%d bytes of %d: %d pages, error %v", size, file.Len(), p.Len(), err)
		}
	}
}
