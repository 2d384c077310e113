package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"freshet/index"
	"freshet/internal/browsertest"
	"freshet/internal/config"
)

func TestWidgetIsSmallAndCached(t *testing.T) {
	s := newSite(t)
	r := httptest.NewRequest(http.MethodGet, "/widget.js", nil)
	r.Header.Set("Accept-Encoding", "gzip")
	w := s.do(r)
	if size := w.Body.Len(); w.Header().Get("Content-Encoding") != "gzip" || size > 15_000 || size < 1000 {
		t.Errorf("the widget has %d bytes, with the headers %v", size, w.Header())
	}
	if r.Header.Set("If-None-Match", w.Header().Get("ETag")); s.do(r).Code != http.StatusNotModified {
		t.Error("an unchanged widget is sent again")
	}
}

// hostStyles would wreck whatever they reached.
const hostStyles = `html { font-size: 62.5% } * { color: #eee !important; letter-spacing: 1em !important; font-size: 3px !important }
	div, dialog, a, freshet-search { display: none !important }`

// widgetHost is a browser on another site's page that has the widget, under a strict content security policy.
type widgetHost struct {
	*browsertest.Browser
	t            *testing.T
	site         *site
	freshet, url string
	// intercept, if set, may answer a search in place of the site.
	intercept atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

func newWidgetHost(t *testing.T, changes ...func(*Options)) *widgetHost {
	h := &widgetHost{Browser: browsertest.Start(t), t: t}
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/host.css" {
			w.Header().Set("Content-Type", "text/css")
			fmt.Fprint(w, hostStyles)
			return
		}
		w.Header().Set("Content-Security-Policy", fmt.Sprintf("default-src 'none'; style-src 'self'; script-src %[1]s; connect-src %[1]s; require-trusted-types-for 'script'", h.freshet))
		fmt.Fprintf(w, `<!doctype html><meta name="viewport" content="width=device-width, initial-scale=1"><link rel="stylesheet" href="/host.css">
			<script src="%s/find/widget.js" %s defer></script><nav></nav><input id="own"><textarea></textarea>`, h.freshet, r.FormValue("attributes"))
	}))
	t.Cleanup(host.Close)
	allowHost := func(o *Options) { o.Config.Web.AllowOrigins = []config.Origin{{Name: host.URL}} }
	h.site = newSite(t, append([]func(*Options){publicURL("https://search.example/find"), allowHost}, changes...)...)
	freshet := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept := h.intercept.Load(); intercept == nil || !r.URL.Query().Has("q") || !(*intercept)(w, r) {
			h.site.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() {
		freshet.CloseClientConnections()
		freshet.Close()
		if faults := h.Faults(); len(faults) > 0 {
			t.Errorf("the browser reports %q", faults)
		}
	})
	h.freshet, h.url = freshet.URL, host.URL
	return h
}

// load opens the page, and gives it functions that look into the widget. A link that is followed only sets window.opened.
func (h *widgetHost) load(attributes string) {
	h.Open(h.url + "?attributes=" + strings.NewReplacer("#", "%23", " ", "%20").Replace(attributes))
	h.do(`window.all = s => [...document.querySelectorAll("freshet-search")].flatMap(e => [...e.shadowRoot.querySelectorAll(s)]);
		window.one = s => all(s)[0];
		window.text = s => all(s).map(e => e.textContent.trim()).join("|");
		addEventListener("click", e => { const a = e.composedPath()[0].closest("a"); if (a) e.preventDefault(), window.opened = a.href })`)
}

func (h *widgetHost) do(script string) {
	h.t.Helper()
	browsertest.Eval[bool](h.Browser, script+"; true")
}

func (h *widgetHost) want(expression string) {
	h.t.Helper()
	if !browsertest.Eval[bool](h.Browser, "Boolean("+expression+")") {
		h.t.Errorf("%s is false", expression)
	}
}

func (h *widgetHost) await(selector, text string) {
	h.t.Helper()
	h.Until(fmt.Sprintf("text(%q).includes(%q)", selector, text))
}

func (h *widgetHost) replace(query string) {
	h.do(`one("input").select()`)
	h.Paste(query)
}

func TestWidgetOpensAndIsUsedByKeyboard(t *testing.T) {
	h := newWidgetHost(t)
	h.load("")
	h.do(`one(".opener").focus(); document.addEventListener("keydown", e => window.heard = e.key)`)
	h.Press(kb.Enter)
	h.Until(`one("dialog:modal input:focus")`)
	h.Press("r")
	h.await("[role=status]", "results")
	h.Press("iv")
	h.await(".live-title mark", "River")
	h.want(`heard == "Enter"`) // the host's own shortcuts hear nothing of what is typed
	const activeIs = `one("[role=combobox][aria-expanded=true]").ariaActiveDescendantElement == all("[role=option]").at(%d) && all("[aria-selected=true]").length == 1`
	h.want(fmt.Sprintf(activeIs, 0))
	h.Press(kb.ArrowUp)
	h.want(fmt.Sprintf(activeIs, -1))
	h.Press(kb.Escape)
	h.want(`!one("dialog").open && one(".opener:focus")`)

	h.Press("/")
	h.want(`one("dialog").open && one("input").value == "riv"`)
	h.PressWithControl("k")
	h.want(`!one("dialog").open`)
	h.Click("textarea")
	h.Press("/")
	h.want(`!one("dialog").open && document.querySelector("textarea").value == "/"`)
	h.PressWithControl("k")
	h.Press("heronz" + kb.Enter) // before the answer has come
	h.Until(`window.opened == "https://fieldnotes.example/herons" && !one("dialog").open`)
	h.await("[role=status]", "1 result for “herons”, instead of “heronz”")
	h.want(`document.cookie == "" && localStorage.length + sessionStorage.length == 0`)
}

func TestWidgetTakesOverAnInputAndLeavesAnInputMethodItsKeys(t *testing.T) {
	h := newWidgetHost(t)
	h.load(`data-input="#own"`)
	h.Press(kb.Tab)
	h.want(`document.activeElement.id == "own" && !one("dialog") && !one(".opener")`)
	h.Compose("ott")
	h.want(`!one("dialog")`)
	h.Paste("otte")
	h.await(".live-title", "Otters return")

	h.Compose("r")
	h.do(`for (const key of ["Enter", "Escape"]) one("input").dispatchEvent(new KeyboardEvent("keydown", {key, isComposing: true}))`)
	h.Paste("r")
	h.want(`one("dialog").open && !window.opened && one("input").value == "otter"`)
	h.Press(kb.Escape)
	h.want(`document.activeElement.id == "own" && !one("dialog").open`)
	h.Press("/")
	h.want(`one("dialog").open && one("input").value == "otter"`)
	h.Press(kb.Escape)
	h.Click("#own")
	h.want(`one("dialog").open`)
}

func TestWidgetSaysThatItIsLimitedAndOffersTheRest(t *testing.T) {
	h := newWidgetHost(t)
	h.load(`data-site="fieldnotes.example" data-lang="en" data-button="nav"`)
	h.want(`document.querySelector("nav freshet-search")`)
	h.Press("/river")
	h.await(".scope", "Searching only fieldnotes.example, language en.")
	h.await("[role=status]", "3 results")
	h.Press(kb.Tab + kb.Tab + kb.Enter)
	h.await(".all", "See all 27 results")
	h.want(fmt.Sprintf(`one(".all").href == "%s/find/search?q=river&collection=*" && one("input:focus")`, h.freshet))
}

func TestWidgetNamesTheDefaultCollectionsUnlessItHasItsOwn(t *testing.T) {
	h := newWidgetHost(t)
	h.site.index.curation = &index.Curation{DefaultCollections: []string{"v2"}}
	for attributes, want := range map[string]string{"": "v2", `data-collection="v1"`: "v1"} {
		h.load(attributes)
		h.Press("/river")
		h.await("[role=status]", "results")
		h.want(fmt.Sprintf(`text("#scope") == "Searching only %s." && !one(".scope").hidden`, want))
	}
	if !slices.ContainsFunc(h.Requests(), func(url string) bool { return strings.Contains(url, "collection=v1") }) {
		t.Errorf("no request names the collection: %q", h.Requests())
	}
}

func TestWidgetShowsMarkupAsTextAndSectionsAsLinks(t *testing.T) {
	h := newWidgetHost(t)
	h.load("")
	h.Press("/kelp")
	h.await(".live-title", hostileTitle)
	h.want(`!one("script, img, b, [onmouseover]") && text(".live-snippet").includes("<b>bold</b> &amp; more")`)

	h.intercept.Store(new(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		fmt.Fprint(w, `{"version": "1", "total": 1, "partial_total": 0, "default_collections": [], "hits": [{"url": "https://a.example/", "title": "Page", "title_marks": [], "missing": [],
			"pinned": true, "snippet": "🦦🦦 otter", "snippet_marks": [{"start": 3, "end": 8}], "section": {"title": "<i>One", "url": "https://a.example/#1"},
			"more_sections": [{"title": "Two", "url": "https://a.example/#2"}, {"title": "Three", "url": "javascript:alert(1)"}]}]}`)
		return true
	}))
	h.replace("otter")
	h.await(".live-title", "<i>One|Two|Three")
	h.want(`text("mark") == "otter" && text(".live-page") == "Page" && text(".live-badge") == "Pinned" && !one("[href^=javascript]")`)
	h.Press(kb.ArrowDown + kb.Enter)
	h.Until(`window.opened == "https://a.example/#2"`)
}

func TestWidgetKeepsTheChosenHitWhileAnAnswerIsUnderWay(t *testing.T) {
	h := newWidgetHost(t)
	h.load("")
	h.Press("/")
	h.Paste("river")
	h.await("[role=status]", "results")
	h.do(`const real = fetch; window.fetch = url => new Promise(resolve => window.answer = () => resolve(real(url)))`)
	chooseSecondBeforeTheAnswer := func() {
		h.do(`window.answer = undefined; one("input").dispatchEvent(new Event("input"))`)
		h.Until("window.answer")
		h.Press(kb.ArrowDown)
		h.do(`window.chosen = one("[aria-selected=true]")`)
	}
	chooseSecondBeforeTheAnswer()
	h.do("answer()")
	h.Until("!chosen.isConnected")
	h.want(`one("[aria-selected=true]").href == chosen.href && chosen.href != one("[role=option]").href`)

	chooseSecondBeforeTheAnswer()
	h.Press(kb.Enter)
	h.want("window.opened == chosen.href")
}

func TestWidgetDropsALateAnswer(t *testing.T) {
	h := newWidgetHost(t)
	release := make(chan struct{})
	h.intercept.Store(new(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.FormValue("q") == "herons" {
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}
		return false
	}))
	h.load("")
	// A browser may deliver an answer that it was told to give up.
	h.do(`const real = fetch; window.answers = 0; window.fetch = url => (window.asked = real(url)).then(async r => (await r.clone().text(), setTimeout(() => answers++, 50), r))`)
	h.Press("/")
	h.Paste("herons")
	h.Until("window.asked")
	h.replace("otters")
	h.await(".live-title", "Otters return")
	close(release)
	h.Until("answers == 2")
	h.want(`text(".live-title") == "Otters return to the upper valley"`)
}

func TestWidgetKeepsToTheRateLimitAndTellsOfTrouble(t *testing.T) {
	h := newWidgetHost(t, func(o *Options) { o.Config.Web.RateLimit = config.Default().Web.RateLimit })
	h.load("")
	h.Press("/")
	h.do(`for (let i = 0; i < 2000; i++) one("input").value = "otter " + i, one("input").dispatchEvent(new Event("input"))`)
	h.await(".live-missing", "1999")
	if searches := slices.DeleteFunc(h.Requests(), func(url string) bool { return !strings.Contains(url, "/api/") }); len(searches) != 1 {
		t.Errorf("a burst of keys made %d requests", len(searches))
	}

	h.intercept.Store(new(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	}))
	h.replace("herons")
	h.await("[role=status]", "Too many searches")
	h.intercept.Store(nil)
	h.await(".live-title", "Where the herons nest")

	h.intercept.Store(new(func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }))
	h.replace("otters")
	h.await("[role=status]", "Search is not available")
	h.want(`!one("[role=option]")`)
	h.intercept.Store(nil)
	h.do(`one(".retry").click()`)
	h.await(".live-title", "Otters return")

	h.replace("qqqqq")
	h.await("[role=status]", "No results for “qqqqq”")
	h.Press(kb.Enter) // the query is finished, so it may be counted as unanswered
	h.Until(`performance.getEntriesByType("resource").some(r => r.name.includes("q=qqqqq&limit=1") && !r.name.includes("prefix"))`)
	h.site.beforeFirstVersion(Status{})
	h.replace("otters")
	h.await("[role=status]", "Nothing has been indexed yet")
}

func TestWidgetIsLegibleOnEveryScreenWhateverTheHostsStyles(t *testing.T) {
	h := newWidgetHost(t)
	h.load(`data-lang="en"`)
	h.Press("/river")
	h.await(".all", "27")
	// The audit is written for a document, and reads colours from 0 to 255.
	inWidget := strings.NewReplacer(
		`document.body.querySelectorAll("*")`, `all("*")`, "document.getElementById", "e.getRootNode().getElementById",
		".map(Number)", `.map(n => colour.startsWith("color(") ? 255 * n : +n)`,
	).Replace(audit)
	for _, screen := range append(screens, browsertest.Screen{Name: "narrow", Width: 320, Height: 568}) {
		h.Resize(screen)
		for scheme, background := range map[string]string{"light": "rgb(255, 255, 255)", "dark": "rgb(20, 33, 37)"} {
			h.Emulate("screen", scheme)
			h.Until(`(r => r.left >= 0 && r.right <= innerWidth && r.bottom <= innerHeight && r.width >= 320)(one("dialog").getBoundingClientRect())`)
			h.want(fmt.Sprintf(`getComputedStyle(one("dialog")).backgroundColor == %q`, background))
			if faults := browsertest.Eval[[]string](h.Browser, inWidget); len(faults) > 0 {
				t.Errorf("%s and %s: %q", screen.Name, scheme, faults)
			}
			h.Screenshot("widget-" + screen.Name + "-" + scheme)
		}
	}
	h.want(`(s => s.fontSize == "18px" && s.letterSpacing == "normal")(getComputedStyle(one("input")))`)
	h.do(`document.documentElement.style.setProperty("--freshet-accent", "red")`)
	h.want(`getComputedStyle(one(".live-title mark")).color == "rgb(255, 0, 0)"`)
}
