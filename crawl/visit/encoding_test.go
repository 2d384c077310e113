package visit

import (
	"encoding/binary"
	"hash/crc32"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"freshet/crawl/extract"
	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/sitemap"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/page/prepared"
)

const someURL = "https://a.test/"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expectSame[T any](t *testing.T, sent, received T) T {
	t.Helper()
	everything := cmp.Exporter(func(reflect.Type) bool { return true })
	if diff := cmp.Diff(sent, received, everything, cmpopts.IgnoreUnexported(prepared.Content{}), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("the encoding has changed it:\n%s", diff)
	}
	return received
}

func sendJob(t *testing.T, job Job) Job {
	t.Helper()
	return expectSame(t, job, must(DecodeJob(must(EncodeJob(job)))))
}

func sendResult(t *testing.T, r Result, job Job) Result {
	t.Helper()
	return expectSame(t, r, must(DecodeResult(must(EncodeResult(r)), job)))
}

// staysBehind lists the fields that the recorder does not need.
var staysBehind = []string{"prepared.Content.unpacked", "directives.Robots.datesRead"}

// filled returns a value in which no field is zero, at any depth.
func filled[T any](t *testing.T) (value T) {
	fill(t, reflect.ValueOf(&value).Elem())
	return value
}

func fill(t *testing.T, v reflect.Value) {
	for _, opaque := range []any{time.Unix(7, 8).UTC(), netip.IPv6Loopback(), i18n.New("fetch.answers", "status", "410 Gone")} {
		if v.Type() == reflect.TypeOf(opaque) {
			v.Set(reflect.ValueOf(opaque))
			return
		}
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(t, value)
			} else if !slices.Contains(staysBehind, v.Type().String()+"."+field.Name) {
				t.Errorf("%s.%s cannot travel", v.Type(), field.Name)
			}
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem())
	case kind == reflect.Slice || kind == reflect.Array:
		if kind == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		}
		for i := range v.Len() {
			fill(t, v.Index(i))
		}
	case kind == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(t, key)
		fill(t, value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case kind == reflect.String:
		v.SetString(someURL)
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(3)
	case v.CanUint():
		v.SetUint(1<<64 - 1)
	default:
		t.Errorf("a %s cannot travel", v.Type())
	}
}

func TestEveryFieldTravels(t *testing.T) {
	sendJob(t, filled[Job](t))
	full := filled[Result](t)
	full.Outcome = Parsed
	full.Document.Content.Data = pageResult(func(*Document) {}).Document.Content.Data
	document, entries, items := full, full, full
	document.Kind, document.Feed, document.Sitemap = Page, nil, nil
	entries.Kind, entries.Document, entries.Sitemap = Feed, nil, nil
	items.Kind, items.Document, items.Feed = Sitemap, nil, nil
	for _, r := range []Result{document, entries, items} {
		sendResult(t, r, Job{})
	}
}

func pageResult(change func(*Document)) Result {
	content := page.Content{Title: "Otters", Text: "They eat fish.", Links: []page.Link{{URL: someURL + "fish"}}}
	doc := must(newDocument(Job{URL: someURL, ListWords: true}, extract.Document{Content: content}))
	change(doc)
	return Result{Outcome: Parsed, Kind: Page, Document: doc}
}

func TestADamagedResultIsRefused(t *testing.T) {
	data := must(EncodeResult(pageResult(func(*Document) {})))
	for i := range data {
		changed := slices.Clone(data)
		changed[i]++
		for _, damaged := range [][]byte{changed, data[:i]} {
			if _, err := DecodeResult(damaged, Job{}); err == nil {
				t.Fatalf("damage at byte %d was not noticed", i)
			}
		}
	}
}

func TestAResultThatNoVisitGivesIsRefused(t *testing.T) {
	for name, r := range map[string]Result{
		"no outcome":                {},
		"no document":               {Outcome: Parsed, Kind: Page},
		"no challenge":              {Outcome: Challenged},
		"no pause":                  {Outcome: Paused},
		"no cause":                  {Outcome: Unreachable},
		"no location":               {Outcome: Redirected},
		"nothing to compare to":     {Outcome: Unchanged},
		"a feed for a page":         {Outcome: Parsed, Kind: Feed, Feed: &FeedResult{}},
		"a stray sitemap":           {Outcome: Failed, Sitemap: &sitemap.Sitemap{}},
		"a redirect to a file":      {Outcome: Redirected, Location: "file:///etc/passwd"},
		"no content":                pageResult(func(d *Document) { d.Content.Data = nil }),
		"content cut short":         pageResult(func(d *Document) { d.Content.Data = d.Content.Data[:20] }),
		"a span past the text":      pageResult(func(d *Document) { d.Content = must(prepared.New(page.Content{Unquotable: []page.Span{{End: 9}}})) }),
		"content that names a page": pageResult(func(d *Document) { d.Content.Data = must(page.Labelled(page.Page{URL: someURL}, d.Content.Data)) }),
		"a link without a path":     pageResult(func(d *Document) { d.Follow = []string{"https://a.test"} }),
		"too many links":            pageResult(func(d *Document) { d.Follow = []string{strings.Repeat("\n", maxResultValues)} }),
	} {
		if _, err := DecodeResult(must(EncodeResult(r)), Job{Kind: Page}); err == nil {
			t.Errorf("a result with %s was accepted", name)
		}
	}
}

func FuzzDecodeResult(f *testing.F) {
	for _, r := range []Result{pageResult(func(*Document) {}), {Outcome: Parsed, Kind: Feed, Feed: &FeedResult{Older: []feed.Entry{{URL: someURL}}}}} {
		data := must(EncodeResult(r))
		f.Add(data[:len(data)-crc32.Size])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if r, err := DecodeResult(binary.BigEndian.AppendUint32(data, crc32.Checksum(data, castagnoli)), Job{}); err == nil {
			sendResult(t, r, Job{})
		}
	})
}

// What a parser makes of a stranger's bytes is part of a Result.
func FuzzParsedDocumentsTravel(f *testing.F) {
	f.Add([]byte(richPage))
	f.Add([]byte(richFeed))
	f.Add([]byte(`{"version":"https://jsonfeed.org/version/1.1","items":[{"id":1,"url":"/a","date_published":"9999-12-31T23:00:00Z"}]}`))
	f.Add([]byte(`<sitemapindex><sitemap><loc>/a</loc><lastmod>0002-01-01T00:00+14:00</lastmod></sitemap></sitemapindex>`))
	parser := NewParser(extract.Reader{})
	f.Fuzz(func(t *testing.T, body []byte) {
		job := Job{URL: someURL, ListWords: true}
		if read, err := parser.Page(t.Context(), extract.Input{URL: someURL, Body: body}); err == nil {
			sendResult(t, Result{Outcome: Parsed, Kind: Page, Document: must(newDocument(job, read))}, job)
		}
		entries, _ := parser.Feed(t.Context(), body, someURL, nil, false)
		sendResult(t, Result{Outcome: Parsed, Kind: Feed, Feed: &FeedResult{Feed: entries}}, job)
		items, _ := parser.sitemap(t.Context(), body, someURL, false)
		sendResult(t, Result{Outcome: Parsed, Kind: Sitemap, Sitemap: &items}, job)
	})
}
