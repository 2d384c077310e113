package archive

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"freshet/crawl/extract"
	"freshet/crawl/source"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/store/storetest"
	"freshet/internal/testset"
)

// importedTitles gives each page's title, or the place and the error.
func importedTitles(file string) string {
	var titles []string
	for in := range readLines("f", iotest.OneByteReader(strings.NewReader(file))) {
		p, _ := in.Page.Unpack()
		if in.Err != nil {
			p.Title = fmt.Sprintf("(%s: %v)", in.Place, in.Err)
		}
		titles = append(titles, p.Title)
	}
	return strings.Join(titles, " ")
}

const (
	lineA = `{"url": "https://example.org/a", "title": "é\u0000", "text": "one"}`
	lineB = `{"url": "https://example.org/b", "title": 1984, "text": "two", "lang": null, "links": ["x"], "type": 3}`
)

func TestReadLinesHoweverSaved(t *testing.T) {
	clean := lineA + "\n" + lineB + "\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte(clean))
	_ = w.Close()
	for _, file := range []string{
		clean, wide, zipped.String(), lineA + "\r" + lineB,
		"\ufeff" + lineA + ",\r\n\r\n# more\r\n\ufeff" + lineB + "\r\n",
		"[\n" + lineA + ",\n" + lineB + "]",
		strings.ReplaceAll(clean, "{", "{\n"),
	} {
		if got := importedTitles(file); got != "é 1984" {
			t.Errorf("%q: got %s", file, got)
		}
	}
}

func TestBadLineIsNamedAndItsNeighboursKept(t *testing.T) {
	for line, want := range map[string]string{
		`{"url": "https://example.org/", "text": "cut`:                                      "not valid JSON",
		`{"url": "https://example.org/", "body": "x"}`:                                      `it has no "text"`,
		`{"url": "doc1", "text": "x"}`:                                                      `"url" is "doc1"`,
		`{"url": "https://example.org/", "text": ["x"]}`:                                    `"text" must be a string`,
		`{"url": "https://example.org/", "text": "x", "published": "01/02/2024"}`:           `"published" is "01/02/2024"`,
		`{"url": "https://example.org/", "text": "x", "unquotable": [{"start":0,"end":9}]}`: `"unquotable" does not fit`,
		"{\"url\": \"https://example.org/\", \"text\": \"caf\xe9\"}":                        "it is not UTF-8",
		`url,title,text`: "expected a JSON object",
	} {
		got := importedTitles(lineA + "\r\n\r\n" + line + "\r\n" + lineB)
		if !strings.HasPrefix(got, "é (f, line 3: "+want) || !strings.HasSuffix(got, ") 1984") {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

func TestImportedDates(t *testing.T) {
	want := time.Date(2024, 3, 14, 0, 0, 0, 0, time.UTC)
	for _, written := range []string{"2024-03-14", "2024-03-14T01:00:00+01:00", "14.3.2024", "March 14, 2024", "20240314", "1710374400", "1710374400000"} {
		if got, err := parsePublished(written); !got.Equal(want) {
			t.Errorf("%s: got %v, %v", written, got, err)
		}
	}
}

func TestImportDoesNotUndoWhatASiteAsked(t *testing.T) {
	s, _ := storetest.Open(t, t.TempDir())
	crawled, _ := store.Prepare(page.Page{URL: "https://example.org/a", Source: "https://example.org/", Content: page.Content{Text: "one"}})
	err := s.Update(func(tx *store.Tx) error {
		if _, err := tx.Put(crawled, store.Nightly); err != nil {
			return err
		}
		_, err := tx.Remove("https://example.org/a", page.NoIndex)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	tally, err := Import(s, slices.Collect(readLines("f", strings.NewReader(lineA+"\n"+lineB))), Tally{})
	if want := (Tally{Added: 1, Withdrawn: 1}); tally != want {
		t.Errorf("got %+v, %v; want %+v", tally, err, want)
	}
	if pages, _ := s.Export(""); len(pages) != 1 || pages[0].Route != page.ByImport || !pages[0].Backlog {
		t.Errorf("stored %+v", pages)
	}
}

func TestFolderImportKeepsOnePageForACanonicalURL(t *testing.T) {
	dir := t.TempDir()
	for name, canonical := range map[string]string{
		"index.html": "./", "a.html": "a", "print.html": "a.html", "to front.html": "/", "dead.html": "none.html",
		"abroad.html": "https://example.com/a.html", "x.html": "y.html", "y.html": "x.html", "hid.html": ".h.html", ".h.html": "",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(`<link rel=canonical href="`+canonical+`">`+titled(name)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var kept []string
	for in := range new(Reader).Folder(t.Context(), dir, "https://example.org") {
		if must(in, in.Err).Out == "" && in.Skipped == "" {
			kept = append(kept, strings.TrimPrefix(in.URL, "https://example.org"))
		}
	}
	if got, want := strings.Join(kept, " "), "/a /abroad.html /dead.html /hid.html / /to%20front.html /x.html /y.html"; got != want {
		t.Errorf("kept %s\nwant %s", got, want)
	}
}

func FuzzReadLines(f *testing.F) {
	f.Add(lineA + "\n" + lineB)
	f.Add("[" + lineA + "]")
	f.Fuzz(func(t *testing.T, file string) {
		for in := range readLines("f", strings.NewReader(file)) {
			if p, err := in.Page.Unpack(); in.Err == nil && (err != nil || p.URL != in.URL) {
				t.Errorf("%s: %+v, %v", in.Place, p, err)
			}
		}
	})
}

func BenchmarkImportFolder(b *testing.B) {
	dir := testset.Corpus(b, "postgres")
	for b.Loop() {
		pages := slices.Collect(new(Reader).Folder(b.Context(), dir, "https://example.org/"))
		pages = slices.DeleteFunc(pages, func(in Item) bool { return in.Skipped != "" })
		s, _ := storetest.Open(b, b.TempDir())
		if _, err := Import(s, pages, Tally{}); err != nil {
			b.Fatal(err)
		}
	}
}

func TestOtherProgramsKeysAreReadOrNamed(t *testing.T) {
	r := must(parseRecord([]byte(`{"URL": "https://example.org/", "text": "Short.", "language": "cs-CZ", "date": "2024-03-14", "author": "Ann"}`)))
	if r.content.Lang != "cs" || r.content.Published.Format(time.DateOnly) != "2024-03-14" || !slices.Equal(r.unread, []string{"author"}) {
		t.Errorf("got %+v", r)
	}
	r = must(parseRecord([]byte(`{"url": "https://example.org/", "text": "Short.", "language": "the usual"}`)))
	if len(r.unread) != 1 || !strings.Contains(r.unread[0], "the usual") {
		t.Errorf("got %+v", r)
	}
}

func TestWhichPagesAreGoneFromAFolder(t *testing.T) {
	const base = "https://example.org/docs/"
	dir := t.TempDir()
	for name, content := range map[string]string{
		"here.html": titled("Here"), "broken/index.html": strings.Repeat("\x00\x01", 99),
		"renamed.html": `<link rel=canonical href="renamed">` + titled("Renamed"),
	} {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	first, later := time.Unix(1e9, 0), time.Unix(1e9, 1)
	listing := func(name string, origin store.ImportedFrom, stored time.Time) store.Listing {
		return store.Listing{URL: base + name, ImportedFrom: origin, Found: stored, Changed: stored, Seen: stored}
	}
	capture := listing("capture.html", "", later)
	capture.Seen = first.AddDate(-1, 0, 0)
	earlier := compareFolders([]string{dir}, base, []store.Listing{
		listing("here.html", "", first), listing("broken/", base, first), listing("renamed.html", base, first),
		listing("deleted.html", base, later), listing("from-above.html", "https://example.org/", later),
		listing("api/a.html", base+"api/", first), listing("line.html", store.FromFile, first),
		listing("old-neighbour.html", "", first), listing("old-stranger.html", "", later), listing("old?id=1", "", later), capture,
	})
	for in := range new(Reader).Folder(t.Context(), dir, base) {
		if (in.Err != nil) != strings.Contains(in.Place, "broken") {
			t.Fatalf("%s: %v", in.Place, in.Err)
		}
		earlier.saw(in)
	}
	got := strings.ReplaceAll(fmt.Sprint(earlier.Gone(), earlier.Doubtful, earlier.Missing, earlier.Pages), base, "")
	if want := "[deleted.html from-above.html old-neighbour.html renamed.html] [old-stranger.html] 3 6"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAnImportedPageIsReadWithItsSitesSelectors(t *testing.T) {
	const body = "<title>Otters</title><p>They swim.<p class=offer>Buy now."
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "a.html"), []byte(body), 0o600))
	reader := Reader{Sites: source.Sites{"https://example.org/": {Options: extract.Options{Omit: ".offer"}}}}
	items := slices.Collect(reader.Folder(t.Context(), dir, "https://example.org/docs/"))
	items = slices.AppendSeq(items, reader.File(t.Context(), "f", strings.NewReader(warcRecord("response", "b", 1, httpAnswer(200, body)))))
	items = slices.AppendSeq(items, reader.Folder(t.Context(), dir, "https://other.example/"))
	var texts []string
	for _, in := range items {
		texts = append(texts, must(in.Page.Unpack()).Text)
	}
	if want := []string{"They swim.", "They swim.", "They swim.\nBuy now."}; !slices.Equal(texts, want) {
		t.Errorf("got %q", texts)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
