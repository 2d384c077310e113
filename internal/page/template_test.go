package page

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	banner  = "The River Trust has looked after the valley since 1952."
	address = "Write to us at the Old Mill, or ring the warden on weekdays before noon."
)

// written makes a page of lines. One that begins with # is a heading, with > code, and with ! unquotable.
func written(name string, lines ...string) Page {
	p := Page{URL: "https://example.org/" + name, Content: Content{Type: HTML, Title: name}}
	for _, line := range lines {
		if p.Text != "" {
			p.Text += "\n"
		}
		start := len(p.Text)
		p.Text += strings.TrimLeft(line, "#>!")
		switch line[0] {
		case '#':
			p.Sections, p.Headings = append(p.Sections, Section{Start: start, TitleEnd: len(p.Text)}), append(p.Headings, line[1:])
		case '>':
			p.Code = append(p.Code, Span{start, len(p.Text)})
		case '!':
			p.Unquotable = append(p.Unquotable, Span{start, len(p.Text)})
		}
		if n := len(p.Sections); n > 0 {
			p.Sections[n-1].End = len(p.Text)
		}
	}
	return p
}

func own(i int) string { return fmt.Sprintf("We counted %d otters below the weir.", i) }

func learn(pages int, page func(i int) Page) Template {
	var l TemplateLearner
	for i := range pages {
		l.Add(page(i))
	}
	return l.Template()
}

func TestStripMovesWhatPointsIntoTheText(t *testing.T) {
	page := func(i int) Page {
		return written(fmt.Sprint(i), "!"+banner, "#Description", own(i), "Returns:", "!Secret "+own(i), ">make install", "#Contact", address)
	}
	got := learn(6, page).Strip(page(9).Content)
	want := written("9", "#Description", own(9), "Returns:", "!Secret "+own(9), ">make install").Content
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestWhatATemplateLeavesAlone(t *testing.T) {
	framed := func(i int) Page { return written(fmt.Sprint(i), banner, own(i), address) }
	version := func(i int) Page {
		p := framed(i)
		p.URL, p.Title = fmt.Sprintf("https://example.org/v%d/install.html", i), fmt.Sprint("Installing 2.", i)
		return p
	}
	nearCopy := func(i int) Page { return written(fmt.Sprint(i), own(i), strings.Repeat(banner, 40)) }
	half := func(i int) Page {
		return written(fmt.Sprint(i), own(i), []string{banner, address}[i%2])
	}
	post := written("post", banner, own(0))
	post.Published = time.Unix(1e9, 0)
	listingsAndPosts := func(i int) Page {
		if i < 6 {
			return framed(i)
		}
		p := written(fmt.Sprint(i), own(i))
		p.Published = post.Published
		return p
	}
	pdf := framed(9)
	pdf.Type = PDF
	selected := framed(9)
	selected.Selected = true
	for name, c := range map[string]struct {
		template Template
		page     Page
	}{
		"a tiny site":                {learn(3, framed), framed(0)},
		"a page with nothing else":   {learn(9, framed), written("contact", banner, "#Contact", address)},
		"a block that a page has 2x": {learn(9, framed), written("contact", own(0), address, address)},
		"versions of a page":         {learn(9, version), version(0)},
		"near copies":                {learn(9, nearCopy), nearCopy(0)},
		"blocks on half the pages":   {learn(10, half), half(0)},
		"a post that listings quote": {learn(9, listingsAndPosts), post},
		"a text that --select chose": {learn(9, framed), selected},
		"a document":                 {learn(9, framed), pdf},
	} {
		if got := c.template.Strip(c.page.Content).Text; got != c.page.Text {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestEachLanguageHasItsTemplate(t *testing.T) {
	page := func(i int) Page {
		p := written(fmt.Sprint(i), own(i), fmt.Sprint(address, i%3))
		p.Lang = []string{"en", "de", "cs"}[i%3]
		return p
	}
	if got := learn(15, page).Strip(page(16).Content).Text; got != own(16) {
		t.Errorf("%q", got)
	}
}

func FuzzStrippedOutlinesFit(f *testing.F) {
	f.Add([]byte{0, 1, 2, 3, 4, 5, 6, 7})
	f.Add([]byte{2, 0, 6, 3, 2, 1, 7, 2, 4})
	f.Fuzz(func(t *testing.T, picks []byte) {
		page := func(i int) Page {
			kinds, lines := []string{banner, "!" + address, "#Über uns", "#" + own(i), ">make", "x", own(i), "!" + own(i)}, []string{}
			for _, pick := range picks {
				lines = append(lines, kinds[pick%8])
			}
			return written(fmt.Sprint(i), lines...)
		}
		c := learn(5, page).Strip(page(7).Content)
		if err := c.Check(c.Text); err != nil || !Fit(c.Unquotable, c.Text) || strings.Count(c.Text, own(7)) != strings.Count(page(7).Text, own(7)) {
			t.Errorf("%v: %+v", err, c)
		}
		for _, s := range c.Sections {
			if !slices.Contains(c.Headings, c.Text[s.Start:s.TitleEnd]) && len(c.Sections) == len(c.Headings) {
				t.Errorf("a section's title is %q", c.Text[s.Start:s.TitleEnd])
			}
		}
	})
}

func TestAPageKeepsTheBlocksThatAreAboutIt(t *testing.T) {
	const terms = "Shipping is free within the valley, and takes up to three days."
	template := learn(6, func(i int) Page { return written(fmt.Sprint(i), fmt.Sprint("#Basket ", i), own(i), terms, address) })
	if got := template.Strip(written("s", "#Shipping", own(9), terms, address).Content).Text; !strings.Contains(got, terms) || strings.Contains(got, address) {
		t.Errorf("the page about shipping has %q", got)
	}
	branded := func(i int) Page { return written(fmt.Sprint(i), "#River Trust", own(i), banner) }
	if got := learn(6, branded).Strip(branded(9).Content).Text; strings.Contains(got, banner) {
		t.Errorf("the site's own name as a heading keeps %q", got)
	}
}
