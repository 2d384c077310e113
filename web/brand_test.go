package web

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"freshet/internal/browsertest"
	"freshet/internal/config"
	"freshet/web/brand"
)

const branded = `[brand]
name = "Otter <Docs> & Friends"
tagline = "All about <otters>."
logo = "logo.svg"
icon = "logo.svg"
accent = "#1a73e8"
stylesheet = "own.css"
header_links = ["/help"]
footer_links = [{label = "Privacy", url = "https://example.org/privacy"}]
`

// loadBrand reads settings from a data folder that has a logo and a style sheet.
func loadBrand(t *testing.T, settings string) (brand.Brand, error) {
	dir := t.TempDir()
	for name, body := range map[string]string{
		config.FileName: settings, "own.css": "\ufeff.own { color: red }",
		"logo.svg": `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 2"><circle cx="1" cy="1" r="1" style="fill:#1a73e8"/></svg>`,
	} {
		noError(t, os.WriteFile(filepath.Join(dir, name), []byte(body), 0o600))
	}
	c, err := config.Load(dir)
	if err != nil {
		return brand.Brand{}, err
	}
	return brand.Load(c)
}

func withBrand(t *testing.T, settings string) func(*Options) {
	b, err := loadBrand(t, settings)
	noError(t, err)
	return func(o *Options) { o.Config.Brand, o.BrandFiles = b.Brand, b.Files }
}

func TestThePagesCarryTheOperatorsBrand(t *testing.T) {
	s := newSite(t, withBrand(t, branded))
	home := s.page("/")
	wantText(t, home.Find("title").Text(), "Otter <Docs> & Friends")
	wantText(t, home.Find(".hero").Text(), "All about <otters>.")
	if header := texts(home, ".masthead nav a"); !slices.Equal(header, []string{"Help"}) {
		t.Errorf("the header links to %q", header)
	}
	if footer := texts(home, "footer nav a"); slices.Contains(footer, "Help") || !slices.Contains(footer, "Status") || !slices.Contains(footer, "Privacy") {
		t.Errorf("the footer links to %q", footer)
	}
	wantText(t, s.get(home.Find(".brand img").AttrOr("src", ""), http.StatusOK).Body.String(), "<circle")
	wantText(t, s.get(home.Find("link[rel=stylesheet]").Last().AttrOr("href", ""), http.StatusOK).Body.String(), "--water", "}\n.own {")
	wantText(t, s.get("/opensearch.xml", http.StatusOK).Body.String(), "<ShortName>Otter &lt;Docs&gt; &amp;…<", "/static/brand-icon.svg")
	wantText(t, s.get(ReportFeedPath, http.StatusOK).Body.String(), "<name>Otter &lt;Docs&gt; &amp; Friends<")
}

func TestAnyAcceptedAccentIsLegibleInBothThemes(t *testing.T) {
	for _, accent := range []string{"#1a73e8", "#000"} { // the palest that is accepted, and the darkest
		_, b, base := visit(t, withBrand(t, strings.Replace(branded, "#1a73e8", accent, 1)))
		b.Resize(browsertest.Screen{Name: "narrow", Width: 320, Height: 568})
		for name, target := range map[string]string{"home": "/cs/", "search": "/search?q=river&site=gauges.example", "fresh": "/fresh"} {
			b.Open(base + target)
			for _, scheme := range []string{"dark", "light"} {
				b.Emulate("screen", scheme)
				if faults := browsertest.Eval[[]string](b, audit); len(faults) > 0 {
					t.Errorf("%s with %s, %s: %q", target, accent, scheme, faults)
				}
				b.Screenshot("brand-" + accent[1:] + "-" + name + "-" + scheme)
			}
		}
	}
}

func TestEveryLinkedPageCanStandInTheHeader(t *testing.T) {
	home := newSite(t, func(o *Options) { o.Config.Brand.HeaderLinks = config.LinkedPages }).page("/")
	if header, footer := texts(home, ".masthead nav a"), texts(home, `footer nav a[href^="/"]:not([hreflang])`); len(header) != len(config.LinkedPages) || len(footer) > 0 {
		t.Errorf("the header has %q, and the footer %q", header, footer)
	}
}

func TestABadBrandIsRefusedWithItsCause(t *testing.T) {
	for setting, want := range map[string]string{
		`accent = "#ffcc00"`: "too little contrast", `accent = "blue"`: "write a colour such as",
		`logo = "gone.png"`: "brand.logo: open", `icon = "own.css"`: "is not an SVG, PNG", `stylesheet = "."`: "brand.stylesheet",
		`name = ""`: "brand.name", `header_links = ["help"]`: "choose from /fresh",
		`footer_links = [{label = "x", url = "javascript:alert(1)"}]`: "must begin with", `footer_links = [{url = "/x"}]`: "needs a label",
	} {
		if _, err := loadBrand(t, "[brand]\n"+setting); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", setting, err, want)
		}
	}
}
