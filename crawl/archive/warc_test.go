package archive

import (
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"encoding/base32"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"freshet/internal/page"
	"freshet/internal/store/storetest"
	"freshet/internal/testset"
	"freshet/internal/weburl"
)

// warcRecord is a capture of a path on a day of March 2020.
func warcRecord(kind, path string, day int, block string, fields ...string) string {
	sum := sha1.Sum([]byte(block))
	return fmt.Sprintf("WARC/1.0\r\nWARC-Type: %s\r\nWARC-Record-ID: <urn:test:%x>\r\nWARC-Target-URI: <https://example.org/%s>\r\n"+
		"WARC-Date: 2020-03-%02dT00:00:00Z\r\nWARC-Block-Digest: sha1:%s\r\nContent-Length: %d\r\n%s\r\n\r\n%s\r\n\r\n",
		kind, sum, path, day, base32.StdEncoding.EncodeToString(sum[:]), len(block),
		strings.Join(append(fields, "Via: test"), "\r\n"), block)
}

func httpAnswer(status int, body string, headers ...string) string {
	return fmt.Sprintf("HTTP/1.1 %d\r\n%s\r\n\r\n%s", status, strings.Join(append(headers, "Content-Type: text/html"), "\r\n"), body)
}

func titled(title string) string { return "<!doctype html><title>" + title + "</title><p>Some words." }

func captured(path string, day int, title string, fields ...string) string {
	return warcRecord("response", path, day, httpAnswer(200, titled(title)), fields...)
}

func gzipped(members ...string) string {
	var file bytes.Buffer
	for _, member := range members {
		w := gzip.NewWriter(&file)
		_, _ = w.Write([]byte(member))
		_ = w.Close()
	}
	return file.String()
}

// archived gives each page's title, or why it is out, or its error.
func archived(t *testing.T, file string) (got []string, ignored Ignored) {
	var reader Reader
	for in := range reader.File(t.Context(), "f", strings.NewReader(file)) {
		p, _ := in.Page.Unpack()
		if in.Err != nil {
			p.Title = "error: " + in.Place + ": " + in.Err.Error()
		}
		got = append(got, p.Title+string(in.Out))
	}
	return got, reader.Ignored
}

func TestAnArchiveIsReadAsACrawlWouldReadItsAnswers(t *testing.T) {
	chunks := func(s string) string {
		return fmt.Sprintf("5;x\r\n%s\r\n%X\r\n%s\r\n0\r\n\r\n", s[:5], len(s)-5, s[5:])
	}
	var br bytes.Buffer
	w := brotli.NewWriter(&br)
	_, _ = w.Write([]byte(titled("br")))
	_ = w.Close()
	zst := string(must(zstd.NewWriter(nil)).EncodeAll([]byte(titled("zstd")), nil))
	long := gzipped(titled("truncated") + " The otter swims under the old weir, and a heron waits near the mill. Cold floods carry brown reeds to the wide lock, where the slow ferry turns.")
	answer := func(path string, status int, body string, headers ...string) string {
		return warcRecord("response", path, 1, httpAnswer(status, body, headers...))
	}
	const chunked, zipped, digest = "Transfer-Encoding: chunked", "Content-Encoding: gzip", "WARC-Payload-Digest: sha1:AAAA"
	records := []string{
		warcRecord("request", "a", 1, "GET /a HTTP/1.1\r\n\r\n"),
		captured("a", 2, "plain", digest),
		captured("a", 1, "older"),
		warcRecord("revisit", "a", 3, httpAnswer(200, ""), digest),
		warcRecord("conversion", "a", 3, "the same as text", "Content-Type: text/plain"),
		warcRecord("revisit", "twin", 3, "", digest),
		warcRecord("revisit", "orphan", 3, httpAnswer(200, ""), "WARC-Payload-Digest: sha1:BBBB"),
		answer("b", 200, chunks(gzipped(titled("chunked gzip"))), chunked, zipped),
		answer("c", 200, titled("already decoded"), chunked, zipped),
		answer("d", 200, br.String(), "Content-Encoding: br"),
		answer("e", 200, zst, "Content-Encoding: zstd"),
		warcRecord("response", "f", 1, httpAnswer(200, long[:len(long)-20], zipped), "WARC-Truncated: length"),
		warcRecord("response", "g", 1, "HTTP/2 200\ncontent-type: text/html;\n charset=koi8-r\nbad line\n\n"+titled("\xcd\xa3\xc4")),
		warcRecord("resource", "h", 1, titled("resource"), "Content-Type: text/html"),
		answer("i", 200, titled("hidden"), "X-Robots-Tag: noindex"),
		answer("j", 200, `<meta name=robots content=noindex>`+titled("hidden")),
		answer("k", 301, "", "Location: /a"),
		answer("l", 410, titled("gone")),
		answer("a", 302, "", "Location: /sign-in"),
		answer("m", 503, titled("busy")),
		answer("n.png", 200, "\x89PNG", "Content-Type: image/png"),
		answer("robots.txt", 200, "User-agent: *", "Content-Type: text/plain"),
		captured("a", 4, "newer"),
	}
	want := []string{"plain", "plain", "chunked gzip", "already decoded", "br", "zstd", "truncated", "мёд", "resource", "noindex", "noindex", "moved", "gone", "newer"}
	whole := strings.Join(records, "")
	for form, file := range map[string]string{
		"plain": whole, "gzipped by record": gzipped(records...), "gzipped whole": gzipped(whole),
		"gzipped in blocks": gzipped(whole[:100], whole[100:1500], whole[1500:]), "padded": "\ufeff\r\n" + strings.Join(records, "\n") + "\x00\x00",
	} {
		got, ignored := archived(t, file)
		if !slices.Equal(got, want) || ignored != (Ignored{Unreadable: 2, Failed: 1, Orphans: 1}) {
			t.Errorf("%s: %q, %+v", form, got, ignored)
		}
	}
}

func TestDamageInAnArchiveCostsOnlyItsRecordAndIsNamed(t *testing.T) {
	a, b, c := captured("a", 1, "a"), captured("b", 1, "b"), captured("c", 1, "c")
	badSum := []byte(gzipped(b))
	badSum[len(badSum)-6] ^= 1
	unsummed := strings.Replace(b, "WARC-Block-Digest", "Other", 1)
	for name, test := range map[string]struct{ file, cause string }{
		"cut in the block":  {a + c + b[:len(b)-20], "cut short"},
		"cut in the header": {a + c + b[:40], "cut short"},
		"cut gzip":          {gzipped(a, c) + gzipped(b)[:90], "cut short"},
		"changed byte":      {a + strings.Replace(b, "words", "wards", 1) + c, "checksum"},
		"gzip's checksum":   {gzipped(a) + string(badSum) + gzipped(c), "checksum"},
		"wrong length":      {a + strings.Replace(unsummed, "Some", "Some more and more", 1) + c, "Content-Length"},
		"endless header":    {a + "WARC/1.0\r\nX: " + strings.Repeat("x", 1<<20) + c, "no record"},
		"no address":        {a + strings.Replace(b, "https://example.org/b", "", 1) + c, "WARC-Target-URI"},
		"bad chunks":        {a + warcRecord("response", "b", 1, httpAnswer(200, "ff\r\nshort", "Transfer-Encoding: chunked")) + c, "decoded"},
		"a bomb":            {a + warcRecord("response", "b", 1, httpAnswer(200, strings.Repeat(gzipped(strings.Repeat(" ", 1<<20)), 70), "Content-Encoding: gzip")) + c, "64 MiB"},
	} {
		got, _ := archived(t, test.file)
		slices.Sort(got)
		if len(got) != 3 || got[0] != "a" || got[1] != "c" || !strings.Contains(got[2], test.cause) || !strings.Contains(got[2], "f, record") {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestNoDamageLosesAPageInSilence(t *testing.T) {
	records := []string{captured("a", 1, "a"), captured("b", 1, "b"), captured("c", 1, "c")}
	whole, random := gzipped(records...), rand.New(rand.NewPCG(3, 4))
	for range 100 {
		file := []byte(whole)
		at := random.IntN(len(file))
		file[at] ^= byte(1 + random.IntN(255))
		got, _ := archived(t, string(file))
		if !slices.Equal(got, []string{"a", "b", "c"}) && !strings.Contains(fmt.Sprint(got), "error: ") {
			t.Errorf("with byte %d changed: %q", at, got)
		}
	}
}

func FuzzArchive(f *testing.F) {
	f.Add(captured("a", 1, "a") + warcRecord("revisit", "b", 1, ""))
	f.Add(gzipped(captured("a", 1, "a"), captured("b", 1, "b")))
	f.Fuzz(func(t *testing.T, file string) {
		if got, _ := archived(t, file); len(got) > 100*len(file)+1 {
			t.Errorf("%d results from %d bytes", len(got), len(file))
		}
	})
}

func TestAnOldArchiveLeavesALaterCopyAlone(t *testing.T) {
	s, _ := storetest.Open(t, t.TempDir())
	var tally Tally
	for _, file := range []string{captured("a", 5, "later"), captured("a", 1, "earlier"), warcRecord("response", "a", 2, httpAnswer(410, ""))} {
		tally = must(Import(s, slices.Collect(new(Reader).File(t.Context(), "f", strings.NewReader(file))), tally))
	}
	if pages := must(s.Export("")); len(pages) != 1 || pages[0].Title != "later" || pages[0].Seen.Day() != 5 || tally.Outdated != 2 {
		t.Errorf("%+v, %+v", pages, tally)
	}
}

func TestAnExportedArchiveImportsToTheSamePages(t *testing.T) {
	seen := time.Date(2020, 3, 1, 12, 0, 0, 5, time.UTC)
	pages := []page.Page{
		{URL: "https://example.org/caf%C3%A9?a=1", Content: page.Content{
			Type: page.PDF, Title: "Café", Description: "About it", Headings: []string{"One"}, Text: "One\r\n\r\nWARC/1.1\r\nsecret", Lang: "fr",
			Published: seen.AddDate(-1, 0, 0), Links: []page.Link{{URL: "https://example.org/b", Text: "b", NoRank: true}},
			MaxSnippet: 20, Unquotable: []page.Span{{Start: 17, End: 23}},
		}},
		{URL: "https://example.org/empty", Content: page.Content{Type: page.HTML, Title: "Shell", Lang: "en", NeedsJavaScript: true}},
	}
	files := map[string]string{}
	for _, zipped := range []bool{false, true} {
		var file bytes.Buffer
		w := must(NewWARCWriter(&file, zipped, "1.2"))
		for i := range pages {
			pages[i].Seen, pages[i].Route, pages[i].Backlog = seen, page.ByImport, true
			must(0, w.Write(pages[i]))
		}
		must(0, w.Flush())
		files[fmt.Sprint("gzipped: ", zipped)] = file.String()
	}
	files["format 1"] = string(must(os.ReadFile("testdata/format1.warc.gz")))
	for name, file := range files {
		var got []page.Page
		for in := range new(Reader).File(t.Context(), "f", strings.NewReader(file)) {
			must(0, in.Err)
			got = append(got, must(in.Page.Unpack()))
		}
		if diff := cmp.Diff(pages, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	newer := warcRecord("metadata", "a", 1, `{"format": 2}`, "Content-Type: "+detailsType) + warcRecord("conversion", "a", 1, "text", "Content-Type: text/plain")
	if got, _ := archived(t, newer); len(got) != 1 || !strings.Contains(got[0], "newer Freshet") {
		t.Errorf("a newer format: %q", got)
	}
}

func TestRealArchives(t *testing.T) {
	type expected struct {
		File    string
		Records []struct {
			Type, URI, MIME string
			Status          int
		}
	}
	for _, archive := range testset.Lines[expected](t, "warc", "expected.jsonl") {
		var want, got []string
		for _, r := range archive.Records {
			if r.Type == "response" && r.Status == 200 && r.MIME == "text/html" || r.Type == "resource" || r.Type == "conversion" {
				want = append(want, must(weburl.Normalize(r.URI)))
			}
		}
		file := must(os.ReadFile(filepath.Join(testset.Path(t, "warc"), archive.File)))
		for in := range new(Reader).File(t.Context(), archive.File, bytes.NewReader(file)) {
			if p, _ := in.Page.Unpack(); in.Err != nil || p.Title == "" || len(p.Text) < 100 {
				t.Errorf("%s: %v, title %q, text %q", in.Place, in.Err, p.Title, p.Text)
			}
			got = append(got, in.URL)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", archive.File, got, want)
		}
	}
}

func TestOnlyTheAnswersToGETCount(t *testing.T) {
	id := func(record string) string { return strings.Fields(strings.SplitAfter(record, "WARC-Record-ID:")[1])[0] }
	request := func(method string, fields ...string) string {
		return warcRecord("request", "a", 1, method+" /a HTTP/1.1\r\n\r\n", fields...)
	}
	const link = "WARC-Concurrent-To: "
	get, post, got, posted := request("GET"), request("POST"), captured("a", 1, "page"), captured("a", 2, "thank you")
	notes := warcRecord("metadata", "a", 2, "via: x", "Content-Type: application/warc-fields")
	for name, records := range map[string][]string{
		"requests first":           {get, captured("a", 1, "page", link+id(get)), post, captured("a", 2, "thank you", link+id(post))},
		"requests first, in a row": {post, get, captured("a", 2, "thank you", link+id(post)), captured("a", 1, "page", link+id(get))},
		"answers first":            {got, request("GET", link+id(got)), posted, notes, request("POST", link+id(posted))},
		"the later POST first":     {posted, request("POST", link+id(posted)), got, request("GET", link+id(got))},
		"no links, requests first": {get, got, post, posted},
		"no links, answers first":  {got, get, posted, post},
		"an error":                 {get, got, post, warcRecord("response", "a", 2, httpAnswer(404, ""))},
		"HEAD":                     {get, got, request("HEAD"), warcRecord("response", "a", 2, httpAnswer(200, ""))},
	} {
		if titles, ignored := archived(t, strings.Join(records, "")); !slices.Equal(titles, []string{"page"}) || ignored != (Ignored{NotGET: 1}) {
			t.Errorf("%s: %q, %+v", name, titles, ignored)
		}
	}
}

func TestAnArchivedRefusalTakesAPageOutButAChallengeDoesNot(t *testing.T) {
	const challenge = `<title>Just a moment...</title><meta name=robots content=noindex><p>Verify you are human by completing the action below.`
	for answer, want := range map[string]string{
		httpAnswer(401, ""): "page denied", httpAnswer(403, titled("Members")): "page denied", httpAnswer(451, "\x00\x01"): "page denied",
		httpAnswer(403, challenge): "page", httpAnswer(200, challenge): "page",
	} {
		if got, _ := archived(t, captured("a", 1, "page")+warcRecord("response", "a", 2, answer)); strings.Join(got, " ") != want {
			t.Errorf("%.40q: got %q, want %s", answer, got, want)
		}
	}
}
