package dates

import (
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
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
		"Do., 4. Mrz. 2021 um 9:05":        "2021-03-04T09:05:00Z",
		"04.03.21":                         "2021-03-04",
		"4 Červen 2021":                    "2021-06-04",
		"4 paź 2021":                       "2021-10-04",
		"4 III 2021":                       "2021-03-04",
		"1° marzo, 2021":                   "2021-03-01",
		"4 mrt. 2021":                      "2021-03-04",
		"4-го марта 2021 года":             "2021-03-04",
		"10.11.12.13":                      "",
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
		"linked data":        {page: Page{LinkedData: []string{`{"dateModified":"2022-01-01", "datePublished": "2021-03-04",}`}}, want: day},
		"meta":               {page: Page{Meta: map[string]string{"citation_date": "2021/03/04"}}, want: day},
		"URL":                {page: Page{URL: "https://example.org/2021/03/04/otters"}, want: day},
		"time":               {body: `<h1>Otters</h1><time datetime=2021-03-04>Thursday</time>`, want: day},
		"under title":        {body: `<h1>Otters</h1><p>March 4, 2021<p>They swim.`, want: day},
		"label":              {body: `<p>They swim.<p>Posted on 4 March 2021 in Rivers`, want: day},
		"not update":         {body: `<p>Updated <time>2022-01-01</time><p class=date>4 March 2021`, want: day},
		"not sidebar":        {body: `<aside><time>2022-01-01</time></aside><span class=post-date>4 March 2021</span>`, want: day},
		"British":            {page: Page{Lang: "en-gb"}, body: `<p class=date>04/03/2021`, want: day},
		"American":           {page: Page{Lang: "en-us"}, body: `<p class=date>03/04/2021`, want: day},
		"ambiguous":          {page: Page{Lang: "en"}, body: `<p class=date>03/04/2021`},
		"copyright":          {body: `<h1>Otters</h1><p>Copyright 4 March 2021`},
		"build stamp":        {body: `<h1>Otters</h1><p class=date>Generated on 2021-03-04</p><footer><time>2021-03-04</time></footer>`},
		"javadoc":            {page: Page{Manual: true, Meta: map[string]string{"dc.created": day, "date": day}}},
		"manual":             {page: Page{Manual: true}, body: `<h1>Dates</h1><p class=date>2021-03-04`},
		"in prose":           {body: `<h1>Otters</h1><p>The last otter here was seen on 4 March 2021, near the mill.`},
		"German verb last":   {body: `<p>Dieser Beitrag wurde am 4. März 2021 von Eva unter Flüsse veröffentlicht und zuletzt am 9. Mai 2021 geändert.`, want: day},
		"French":             {body: `<p>Mis à jour le 9 mai 2021 - Publié le 4 mars 2021`, want: day},
		"Spanish":            {body: `<p>Actualizado: 9 de mayo de 2021<p>Publicado el jueves, 4 de marzo de 2021 por Eva`, want: day},
		"Italian":            {body: `<p>Scritto da Eva il 4 marzo 2021<div id=comments><time>9 maggio 2021</time></div>`, want: day},
		"Dutch":              {page: Page{URL: "https://example.nl/", Lang: "en-us"}, body: `<p>Geplaatst op 04-03-2021`, want: day},
		"Polish":             {body: `<table><tr><td>Data modyfikacji:<td>09.05.2021<tr><td>Data publikacji:<td>04.03.2021</table>`, want: day},
		"Czech":              {body: `<h1>Vydry</h1><p>4. 3. 2021 | Autor: Eva`, want: day},
		"Russian":            {body: `<p>Обновлено 9 мая 2021<p>Опубликовано: 4 марта 2021 г.`, want: day},
		"a weekday":          {body: `<p class=date>Wednesday 3 March 2021`, want: "2021-03-03"},
		"a country":          {body: `<h1>Otter</h1><p>Alpenländer | 4. März 2021`, want: day},
		"a post's footer":    {body: `<div class=post><div class=footer>04.03.2021 10:30 - 5 Kommentare</div></div>`, want: day + "T10:30:00Z"},
		"update first":       {body: `<p class=published>Aktualisiert am 9. Mai 2021, zuerst am 4. März 2021`, want: day},
		"in boxes":           {body: `<div class=date><div>4</div><div>Mär</div><div>2021</div></div><h1>Otter</h1>`, want: day},
		"abbr":               {body: `<abbr class=published title=2021-03-04>gestern</abbr>`, want: day},
		"edition":            {body: `<h1>Satzung</h1><p>Text<p>Stand: 04.03.2021`, want: day},
		"event":              {body: `<h1>Regatta</h1><p>Termin: 4. März 2021<p>5. März 2021 bis 7. März 2021`},
		"calendar leaf":      {body: `<div class=calendar><span>Mär</span><span>4</span><span>2021</span></div><h1>Otter</h1>`, want: day},
		"short year":         {body: `<h1>Otter</h1><span class=date-comments>4.3.21 | 2 Kommentare</span>`, want: day},
		"a version":          {body: `<h1>Otter</h1><p>4.3.21`},
		"year in the path":   {page: Page{URL: "https://example.org/2021/03/otter"}, body: `<div class=date>4. März</div>`, want: day},
		"another month":      {page: Page{URL: "https://example.org/2021/02/otter"}, body: `<div class=date>4. März</div>`},
		"signature":          {body: `<p>` + strings.Repeat("Der Otter jagt. ", 40) + `(hm, 04.03.2021)`, want: day},
		"over the text":      {body: `<h1>Verein</h1><div><p>Neu 01.06.2021<p>Start</div><h2>Otter</h2><p>04.03.2021<p>` + strings.Repeat("Der Otter jagt. ", 9), want: day},
		"a card's footer":    {body: `<h1>Otter</h1><div class=card-footer>04.03.2021</div>`, want: day},
		"footer's edition":   {body: `<h1>Otter</h1><footer>Stand: 04.03.2021</footer>`, want: day},
		"footer's bare date": {body: `<h1>Otter</h1><footer>04.03.2021</footer>`},
		"a concert":          {body: `<h1>Konzert</h1><p>Samstag, 6. März 2021, 19.30 Uhr`},
		"a review":           {body: `<h1>Kanu</h1><div class=bewertung>Von Eva am 04.03.2021</div>`},
		"changed":            {body: `<h1>Otter</h1><p>erstellt von Eva, zuletzt verändert: 09.05.2021<p>Freiburg, 04.03.2021`, want: day},
		"only an update":     {body: `<h1>Otter</h1><p>Zuletzt geändert am 4. März 2021`},
		"listing":            {body: `<ul><li><time>1.3.2021</time> A<li><time>2.3.2021</time> B<li><time>3.3.2021</time> C</ul>`},
		"today":              {body: `<div class=date>` + time.Now().Format("2.1.2006") + `</div><h1>Otter</h1>`},
		"script":             {page: Page{Scripts: []string{`track({"publishedAt":"2021-03-04"})`}}, want: day},
		"not a review's":     {page: Page{LinkedData: []string{`{"@type":"Product","review":[{"datePublished":"2021-03-04"}]}`}}},
		"own zone":           {page: Page{URL: "https://example.org/2021/03/04/a", Meta: map[string]string{"pubdate": "2021-03-03T23:30:00Z"}}, want: "2021-03-04T00:30:00+01:00"},
		"future":             {page: Page{Meta: map[string]string{"pubdate": "2999-01-01"}}},
		"epoch":              {page: Page{Meta: map[string]string{"pubdate": "1970-01-01T01:00:00+01:00"}}},
	} {
		var err error
		if c.page.Body, err = html.Parse(strings.NewReader(c.body)); err != nil {
			t.Fatal(err)
		}
		c.page.Headline = dom.First(c.page.Body, atom.H1)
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
