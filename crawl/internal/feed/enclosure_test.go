package feed

import (
	"net/http"
	"slices"
	"testing"
)

func TestEnclosuresAreReadInEveryFormat(t *testing.T) {
	want := []Enclosure{{"https://example.org/1.mp3", "audio/mpeg", 512}, {URL: "https://example.org/1.vtt"}}
	for _, doc := range []string{
		`<rss><channel><item><enclosure url="/1.mp3" type="audio/mpeg" length="512"/><enclosure url="/1.vtt" length="none"/></item></channel></rss>`,
		`<feed><entry><link rel="enclosure" href="/1.mp3" type="audio/mpeg" length="512"/><link rel="enclosure" href="/1.vtt"/></entry></feed>`,
		`{"version": "https://jsonfeed.org/version/1.1", "items": [{"id": "1", "attachments": [{"url": "/1.mp3", "mime_type": "audio/mpeg", "size_in_bytes": 512}, {"url": "/1.vtt"}]}]}`,
	} {
		f, err := Parse([]byte(doc), "https://example.org/feed", nil)
		if err != nil || len(f.Entries) != 1 || !slices.Equal(f.Entries[0].Enclosures, want) || f.Entries[0].URL != want[0].URL {
			t.Errorf("%s gives %+v, %v", doc, f.Entries, err)
		}
	}
}

func TestASelfLinkKeepsItsSpelling(t *testing.T) {
	const url, self = "https://example.org/feed", "HTTPS://Example.org:443/%7eme/./příspěvky?utm_source=rss"
	for _, c := range []struct{ doc, link string }{
		{doc: `<feed><link rel="self" href="` + self + `"/></feed>`},
		{doc: `<rss xmlns:atom="http://www.w3.org/2005/Atom"><channel><atom:link rel="self" href=" ` + self + `"/></channel></rss>`},
		{doc: `{"version": "https://jsonfeed.org/version/1.1", "feed_url": "` + self + `"}`},
		{doc: `<feed/>`, link: "<" + self + ">; rel=self"},
	} {
		if f, err := Parse([]byte(c.doc), url, http.Header{"Link": {c.link}}); f.Self != self {
			t.Errorf("%v gives %q, %v", c, f.Self, err)
		}
	}
	if f := OfPage([]byte(`<link href="`+self+`" rel="self">`), url, nil); f.Self != self {
		t.Errorf("a page gives %q", f.Self)
	}
}
