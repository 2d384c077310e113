package web

import (
	"bytes"
	"fmt"
	"image/color"
	"image/png"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"freshet/internal/browsertest"
)

var audit = browsertest.Audit

var screens = []browsertest.Screen{browsertest.Phone, browsertest.Desktop}

// visit serves the sample site under a sub-path, and by another host name than its public one.
// At the end of the test, no page may have failed or asked anything of another host.
func visit(t *testing.T, changes ...func(*Options)) (s *site, b *browsertest.Browser, base string) {
	b = browsertest.Start(t)
	s = newSite(t, append(changes, publicURL("https://search.example/find"))...)
	server := httptest.NewServer(s)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		for _, request := range b.Requests() {
			if !strings.HasPrefix(request, "http://127.0.0.1:") {
				t.Errorf("the browser asked for %s", request)
			}
		}
		if faults := b.Faults(); len(faults) > 0 {
			t.Errorf("the browser reports %q", faults)
		}
	})
	return s, b, server.URL + "/find"
}

func wantTexts(t *testing.T, b *browsertest.Browser, selector string, want ...string) {
	t.Helper()
	if got := slices.Compact(b.Texts(selector)); !slices.Equal(got, want) {
		t.Errorf("%s shows %q, want %q", selector, got, want)
	}
}

func box(b *browsertest.Browser, property string) string {
	return browsertest.Eval[string](b, `document.querySelector("[name=q]").`+property+` ?? ""`)
}

func choose(b *browsertest.Browser, menu, choice string) {
	b.Click("[data-filter=" + menu + "] summary")
	b.Follow("[data-filter=" + menu + "] a[href*='" + choice + "']")
}

func TestVisitorTypesPicksFiltersAndPages(t *testing.T) {
	_, b, base := visit(t)
	for _, screen := range screens {
		b.Resize(screen)
		b.Open(base + "/")
		b.Click("[name=q]")
		// Each key's answer replaces the options, so only the last key is pressed. An earlier option could vanish under the click.
		browsertest.Eval[string](b, `document.querySelector("[name=q]").value = "ri"`)
		b.Press("v")
		b.Wait("[role=option]")
		b.Screenshot("suggestions-" + screen.Name)
		picked := b.Texts("[role=option]")[0]
		b.Follow("[role=option]")
		if got := box(b, "value"); got != picked {
			t.Errorf("picked %q and searched for %q", picked, got)
		}

		b.Open(base + "/search?q=river")
		b.Click("[data-filter=Site] summary")
		b.Screenshot("menu-" + screen.Name)
		b.Press(kb.Escape)
		wantTexts(t, b, "details[open]")
		choose(b, "Site", "gauges.example")
		choose(b, "Order", "sort=date")
		b.Follow("[rel=next]")
		wantTexts(t, b, ".hit .site", "gauges.example")
		wantTexts(t, b, ".hit:first-child h2", "River level at station 14")
		wantTexts(t, b, ".pager [aria-current]", "2")
	}
}

func TestSuggestionsAreAComboboxForTheKeyboard(t *testing.T) {
	_, b, base := visit(t)
	b.Open(base + "/status")
	b.Press(kb.Tab)
	wantTexts(t, b, ":focus", "Skip to content")
	b.Press(kb.Tab + kb.Tab + "riv")
	b.Wait("[role=option]")
	first := b.Texts("[role=option]")[0]
	want := func(when, value, expanded, active string) {
		t.Helper()
		got := []string{box(b, "role"), box(b, "value"), box(b, "ariaExpanded"), box(b, "ariaActiveDescendantElement?.textContent")}
		if !slices.Equal(got, []string{"combobox", value, expanded, active}) {
			t.Errorf("%s the box is %q", when, got)
		}
	}
	want("after typing", "riv", "true", "")
	b.Press(kb.ArrowDown)
	want("after down", first, "true", first)
	b.Press(kb.ArrowUp)
	want("after up", "riv", "true", "")
	b.Press(kb.ArrowDown + kb.Escape)
	want("after escape", "riv", "false", "")

	b.Press(kb.ArrowDown)
	b.Wait("[role=option]")
	b.Press(kb.ArrowDown)
	b.Submit()
	wantTexts(t, b, "title", first+" · Freshet")
}

func TestHitsAppearUnderTheBoxAndOpenByKeyboard(t *testing.T) {
	_, b, base := visit(t)
	for _, screen := range screens {
		b.Resize(screen)
		b.Open(base + "/search?q=&lang=en&counts=true")
		b.Click("[name=q]")
		b.Press("hero")
		b.Until(`document.querySelector(".live-title")?.textContent == "Where the herons nest"`)
		b.Screenshot("live-" + screen.Name)
		if faults := browsertest.Eval[[]string](b, audit); len(faults) > 0 {
			t.Errorf("%s: %q", screen.Name, faults)
		}
	}
	b.Until(`document.querySelectorAll(".live-hit").length == 1`)
	browsertest.Eval[bool](b, `addEventListener("click", e => (e.preventDefault(), window.opened = e.target.href)), true`)
	b.Press(kb.ArrowUp + kb.Enter)
	b.Until(`window.opened == "https://fieldnotes.example/herons"`)
}

func TestSuggestionsKeepToTheChosenFilters(t *testing.T) {
	_, b, base := visit(t)
	b.Open(base + "/search?site=fieldnotes.example")
	b.Click("[name=q]")
	b.Press("s")
	b.Wait("[role=option]")
	if got := b.Texts(".suggestion"); slices.Contains(got, "station") || !slices.Contains(got, "silt") {
		t.Errorf("suggested %q", got)
	}
}

func TestSearchIsCompleteWithoutJavaScript(t *testing.T) {
	_, b, base := visit(t)
	b.DisableScripts()
	b.Open(base + "/")
	b.Click("[name=q]")
	b.Press("river")
	b.Submit()
	wantTexts(t, b, "[role=combobox]")
	choose(b, "Type", "type=pdf")
	wantTexts(t, b, ".hit h2", "Bank survey")
	b.Follow(".search-box button")
	wantTexts(t, b, ".hit h2", "Bank survey") // the box keeps the filter
}

func TestCrawledMarkupStaysText(t *testing.T) {
	_, b, base := visit(t)
	b.Open(base + "/")
	b.Click("[name=q]")
	b.Press("kelp")
	b.Wait("[role=option]")
	wantTexts(t, b, "body script, body img")

	b.Open(base + `/search?q=kelpie+"><img+src=x>`)
	wantTexts(t, b, ".hit h2", hostileTitle)
	wantTexts(t, b, ".address", `pond.example/kelpie?a='onmouseover='alert(1)&b="><script>`)
	wantText(t, b.Texts(".snippet")[0], "</p><script>alert(1)</script> and <b>bold</b> &amp; more")
	wantTexts(t, b, "body script, body img, .hit b, [onmouseover]")
	b.Screenshot("markup")
}

func TestAnotherSiteEmbedsTheBoxWithOneTag(t *testing.T) {
	s, b, base := visit(t)
	tag := strings.Replace(s.page("/developers").Find("pre:contains(iframe)").First().Text(), "https://search.example/find/embed", base+"/embed?site=fieldnotes.example", 1)
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><body bgcolor=wheat>", tag)
	}))
	defer host.Close()
	b.Open(host.URL)
	b.Click("iframe")
	b.Press("river")
	b.Screenshot("embedded")
	b.Submit()
	wantTexts(t, b, ".hit .site", "fieldnotes.example")
}

func TestEveryPageIsLegibleOnEveryScreen(t *testing.T) {
	s, b, base := visit(t)
	check := func(target string, label string) {
		b.Open(base + target)
		browsertest.Eval[bool](b, "stop(), true") // the waiting page must not refresh in the middle of its audit
		name := label + regexp.MustCompile(`\W+`).ReplaceAllString(target, "-")
		for _, screen := range append(screens, browsertest.Screen{Name: "narrow", Width: 320, Height: 568}) {
			b.Resize(screen)
			for _, scheme := range []string{"dark", "light"} {
				b.Emulate("screen", scheme)
				if faults := browsertest.Eval[[]string](b, audit); len(faults) > 0 {
					t.Errorf("%s, %s and %s: %q", target, screen.Name, scheme, faults)
				}
				b.Screenshot(name + "-" + screen.Name + "-" + scheme)
			}
		}
	}
	for _, target := range append(everyPage(), "/search?q=erosion+checksum+kelpie", "/nowhere") {
		check(target, "page")
	}
	s.halt("The request for https://a.example/" + strings.Repeat("private", 12) + " broke robots.txt.")
	check("/status", "halted")
	s.beforeFirstVersion(Status{Sources: 2, Crawling: true, StoredPages: 412})
	check("/", "waiting")

	const spoil = `Object.assign(document.querySelector("h1").style, {color: "#ccc", width: "200vw"});`
	wantText(t, strings.Join(browsertest.Eval[[]string](b, spoil+audit), "\n"), "faint text", "scrolls sideways")
}

func TestPrintedResultsAreDarkOnWhiteWithoutControls(t *testing.T) {
	_, b, base := visit(t)
	b.Open(base + "/search?q=river")
	b.Emulate("print", "dark")
	b.Screenshot("print")
	printed := browsertest.Eval[string](b, "getComputedStyle(document.body).backgroundColor + document.body.innerText")
	wantText(t, printed, "rgb(255, 255, 255)", "results for river", "gauges.example/stations/")
	if strings.Contains(printed, "Best match") {
		t.Error("the filters are printed")
	}
}

func TestWaitingPageBecomesTheResults(t *testing.T) {
	s, b, base := visit(t)
	s.beforeFirstVersion(Status{Sources: 1, Building: true})
	b.Open(base + "/search?q=herons")
	s.index.fault.Store(nil)
	b.Wait(".hit")
	wantTexts(t, b, ".hit h2", "Where the herons nest")
}

// colourAt returns the colour that a point of the window is painted in.
func colourAt(t *testing.T, b *browsertest.Browser, x, y int) color.Color {
	dir := t.TempDir()
	t.Setenv(browsertest.ScreenshotsVariable, dir)
	b.Screenshot("window")
	data, err := os.ReadFile(filepath.Join(dir, "window.png"))
	if err != nil {
		t.Fatal(err)
	}
	window, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return color.RGBAModel.Convert(window.At(x, y))
}

func TestEmbeddedBoxHasNoBackgroundOfItsOwn(t *testing.T) {
	s, b, base := visit(t)
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<!doctype html><html style="color-scheme:%s"><body style="margin:0;background:#357">%s`, r.FormValue("scheme"), r.FormValue("tag"))
	}))
	defer host.Close()
	check := func(scheme, tag string) {
		b.Open(host.URL + "?" + url.Values{"scheme": {scheme}, "tag": {strings.Replace(tag, "https://search.example/find", base, 1)}}.Encode())
		if got := colourAt(t, b, 1, 1); got != (color.RGBA{0x33, 0x55, 0x77, 0xff}) {
			t.Errorf("on a page whose scheme is %s, %s has the background %v", scheme, tag, got)
		}
	}
	for _, preferred := range []string{"light", "dark"} {
		b.Emulate("screen", preferred)
		for _, tag := range texts(s.page("/developers"), "pre:contains(iframe)") {
			check("normal", tag)
			check("dark", tag)
		}
		check("dark", `<iframe src="https://search.example/find/embed?theme=dark" style="border:0"></iframe>`)
	}
}

func TestLargeTextOnAPhoneCutsNothingOff(t *testing.T) {
	_, b, base := visit(t)
	b.Resize(browsertest.Screen{Name: "narrow", Width: 320, Height: 568})
	// It lists the texts that reach past a box that hides what overflows it.
	const cutOff = `document.documentElement.style.fontSize = "200%";
		[...document.querySelectorAll("main *")].filter(e => {
			const text = [...e.childNodes].find(n => n.nodeType == Node.TEXT_NODE && n.data.trim());
			if (!text || !e.checkVisibility() || e.closest("svg, .unseen, .pager [rel]")) return false;
			const range = document.createRange();
			range.selectNode(text);
			let edge = Infinity;
			for (let box = e; box; box = box.parentElement) {
				const style = getComputedStyle(box);
				if (style.overflowX == "auto" || style.textOverflow == "ellipsis") return false;
				if (style.overflowX == "hidden") edge = Math.min(edge, box.getBoundingClientRect().right);
			}
			return range.getBoundingClientRect().right > edge + 1;
		}).map(e => e.textContent.trim().slice(0, 40))`
	const tooWide = `document.documentElement.scrollWidth <= 320 ? [] : [...document.querySelectorAll("body, body *")]
		.filter(e => !e.closest(".scroll, .unseen") && e.getBoundingClientRect().right > 321)
		.slice(-4).map(e => e.cloneNode().outerHTML)`
	for _, target := range append(everyPage(), "/fresh/fast") {
		b.Open(base + target)
		if texts := browsertest.Eval[[]string](b, cutOff); len(texts) > 0 {
			t.Errorf("%s cuts off %q", target, texts)
		}
		if wide := browsertest.Eval[[]string](b, tooWide); len(wide) > 0 {
			t.Errorf("%s scrolls sideways for %q", target, wide)
		}
		b.Screenshot("large" + regexp.MustCompile(`\W+`).ReplaceAllString(target, "-"))
	}
}
