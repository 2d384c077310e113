package dates

import (
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"
)

func format(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return strings.TrimSuffix(t.Format(time.RFC3339), "T00:00:00Z")
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"2021-03-04T05:06:07.123-03:30":    "2021-03-04T05:06:07-03:30",
		"2021-03-04 05:06:07 +0100":        "2021-03-04T05:06:07+01:00",
		"Mon, 03 Dec 2018 13:03:47 PST":    "2018-12-03T13:03:47-08:00",
		"Thu Mar  4 05:06:07 CET 2021":     "2021-03-04T05:06:07+01:00",
		"March 4th, 2021 at 12:30 a.m.":    "2021-03-04T00:30:00Z",
		"Sept. 4, 2021, 1:30 PM":           "2021-09-04T13:30:00Z",
		"20210304":                         "2021-03-04",
		"4. März 2021":                     "2021-03-04",
		"le 1er août 2021":                 "2021-08-01",
		"4 de marzo de 2021":               "2021-03-04",
		"4 марта 2021 г.":                  "2021-03-04",
		"4. července 2021":                 "2021-07-04",
		"2021年3月4日":                        "2021-03-04",
		"2021년 3월 4일":                      "2021-03-04",
		"4. 3. 2021":                       "2021-03-04",
		"13/04/2021":                       "2021-04-13",
		"04/13/2021":                       "2021-04-13",
		"1 May 2020, updated 2021-01-01":   "2020-05-01",
		"03/04/2021":                       "",
		"2021-02-30":                       "",
		"0000-00-00":                       "",
		"© 1996-2021":                      "",
		"version 1.2.3.2021, 12 ants 2021": "",
	} {
		if got, ok := Parse(text); ok != (want != "") || ok && format(got) != want {
			t.Errorf("%q: got %v, %v; want %q", text, got, ok, want)
		}
	}
}

func TestPublished(t *testing.T) {
	const day = "2021-03-04"
	for name, c := range map[string]struct {
		page       Page
		body, want string
	}{
		"linked data": {page: Page{LinkedData: []string{`{"dateModified":"2022-01-01", "datePublished": "2021-03-04",}`}}, want: day},
		"meta":        {page: Page{Meta: map[string]string{"citation_date": "2021/03/04"}}, want: day},
		"URL":         {page: Page{URL: "https://example.org/2021/03/04/otters"}, want: day},
		"time":        {body: `<h1>Otters</h1><time datetime=2021-03-04>Thursday</time>`, want: day},
		"under title": {body: `<h1>Otters</h1><p>March 4, 2021<p>They swim.`, want: day},
		"label":       {body: `<p>They swim.<p>Posted on 4 March 2021 in Rivers`, want: day},
		"not update":  {body: `<p>Updated <time>2022-01-01</time><p class=date>4 March 2021`, want: day},
		"not sidebar": {body: `<aside><time>2022-01-01</time></aside><span class=post-date>4 March 2021</span>`, want: day},
		"British":     {page: Page{Lang: "en-gb"}, body: `<p class=date>04/03/2021`, want: day},
		"American":    {page: Page{Lang: "en-us"}, body: `<p class=date>03/04/2021`, want: day},
		"ambiguous":   {page: Page{Lang: "en"}, body: `<p class=date>03/04/2021`},
		"copyright":   {body: `<h1>Otters</h1><p>Copyright 4 March 2021`},
		"build stamp": {body: `<h1>Otters</h1><p class=date>Generated on 2021-03-04</p><footer><time>2021-03-04</time></footer>`},
		"javadoc":     {page: Page{Meta: map[string]string{"dc.created": day, "date": day}}},
		"manual":      {page: Page{Manual: true}, body: `<h1>Dates</h1><p class=date>2021-03-04`},
		"in prose":    {body: `<h1>Otters</h1><p>The last otter here was seen on 4 March 2021, near the mill.`},
		"future":      {page: Page{Meta: map[string]string{"pubdate": "2999-01-01"}}},
		"epoch":       {page: Page{Meta: map[string]string{"pubdate": "1970-01-01T01:00:00+01:00"}}},
	} {
		var err error
		if c.page.Body, err = html.Parse(strings.NewReader(c.body)); err != nil {
			t.Fatal(err)
		}
		if got := format(Published(c.page)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func FuzzParsedDatesCanBeStored(f *testing.F) {
	f.Add("Tuesday, 25-Jun-30 15:00:00 GMT+13:45")
	f.Fuzz(func(t *testing.T, text string) {
		if when, ok := Parse(text); ok {
			if _, err := when.MarshalJSON(); err != nil {
				t.Error(err)
			}
		}
	})
}
