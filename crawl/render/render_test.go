package render

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/internal/config"
	"freshet/internal/weburl"
)

func TestAPageIsReadOnceItHasSettled(t *testing.T) {
	r, s := newRig(t), serve(t, files{
		"/": app(`
			alert("welcome");
			show(await text("first.txt"));
			await new Promise((done) => setTimeout(done, 2500));
			show((await import("./late.js")).default);
			await new Promise(requestAnimationFrame);
			const below = document.body.appendChild(Object.assign(document.createElement("div"), { style: "margin-top: 2000px" }));
			await new Promise((seen) => new IntersectionObserver(([e]) => e.isIntersecting && seen()).observe(below));
			show("seen");
			setInterval(() => fetch("first.txt"), 700);`),
		"/first.txt": "the first words of the page", "/late.js": `export default "late"`,
		"/worker":  app(`new Worker("work.js").onmessage = (e) => show(e.data)`),
		"/work.js": `fetch("first.txt").then((r) => r.text()).then(postMessage)`,
		"/clock":   app(`setInterval(() => show("tick"), 100)`),
		"/unread":  app(`window.kept = await fetch("large.txt"); setTimeout(() => show("a response was left unread"), 1000)`), "/large.txt": strings.Repeat("x", 4<<20),
	})
	r.wantText(s.URL+"/", "the first words of the page\nlate\nseen")
	s.wantRequests(t, "/", "/first.txt", "/late.js")
	r.wantText(s.URL+"/worker", "the first words of the page")
	r.wantText(s.URL+"/unread", "a response was left unread")
	if _, doc := r.read(s.URL + "/clock"); !strings.HasPrefix(doc.Text, "tick") {
		t.Errorf("a page that never settles says %q", doc.Text)
	}
}

func TestOpenShadowRootsAreReadInTheirPlace(t *testing.T) {
	r, s := newRig(t), serve(t, files{"/": app(`
		const define = (name, mode, html) => customElements.define(name, class extends HTMLElement {
			connectedCallback() { this.attachShadow({ mode }).innerHTML = "<style>:host { display: block }</style>" + html; }
		});
		define("x-card", "open", "<h2 id=top><slot name=title></slot></h2><x-note></x-note><slot>unused</slot>");
		define("x-note", "open", "a <b>nested</b> note &lt;b&gt; &amp;amp; more");
		define("x-safe", "closed", "closed");
		document.querySelector("main").innerHTML = "<x-card>the body<i slot=title>Otters</i><i slot=none>unassigned</i></x-card><x-safe></x-safe>" +
			"<form><input name=childNodes><input name=attributes></form>";
		Object.defineProperty(Element.prototype, "shadowRoot", { get: () => null });`)})
	r.wantText(s.URL+"/", "Otters\na nested note <b> &amp; more\nthe body")
}

func TestSectionsAreLinkedAsThePagesRouterLinksThem(t *testing.T) {
	const body = `show("<h1>Otters</h1>They live by rivers and lakes.<h2 id=diet>Diet</h2>They eat fish and crabs.");`
	r, s := newRig(t), serve(t, files{"/": app(body), "/docsify/": app(`window.$docsify = {}; location.hash ||= "/";` + body)})
	for page, want := range map[string]string{"/": "/#diet", "/#/a": "/#/a#diet", "/docsify/": "/docsify/#/?id=diet", "/docsify/#/a": "/docsify/#/a?id=diet"} {
		rendered, doc := r.read(s.URL + page)
		if got := weburl.WithAnchor(page, doc.Sections[len(doc.Sections)-1].Anchor); got != want || rendered.Moved != "" {
			t.Errorf("the section of %s is at %s, want %s; the page has moved to %q", page, got, want, rendered.Moved)
		}
	}
}

func TestAScriptMayLeadElsewhere(t *testing.T) {
	r, s := newRig(t), serve(t, files{
		"/away": `<head><script>location.replace("/there#/a")</script></head><p>Moved`, "/": app(`location.replace("#/home"); show("The home page of this site")`),
		"/again": app(`if (document.cookie) show("It has loaded itself again"); else { document.cookie = "a=1"; location.reload() }`),
	})
	if got, _ := r.read(s.URL + "/away"); got.Moved != s.URL+"/there#/a" || !got.Left {
		t.Errorf("it has moved to %q; left: %t", got.Moved, got.Left)
	}
	if got, _ := r.read(s.URL + "/"); got.Moved != s.URL+"/#/home" || got.Left {
		t.Errorf("it has moved to %q; left: %t", got.Moved, got.Left)
	}
	r.wantText(s.URL+"/again", "It has loaded itself again")
	s.wantRequests(t, "/away", "/", "/again")
}

func TestResponsesServeLaterPagesUntilOneFallsDueAfterThem(t *testing.T) {
	const page = `<link rel=stylesheet href=site.css><script src=app.js></script><script src=v1.js></script>`
	r, s := newRig(t), serve(t, files{
		"/":         app(`show(await text("menu.txt")); show(localStorage.left ?? "nothing is left"); localStorage.left = document.cookie = "a=1"; show(await text(location.hash.slice(2)))`) + page,
		"/menu.txt": "menu", "/a.txt": "A", "/b.txt": "B", "/app.js": "", "/site.css": "",
		"/v1.js": func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Cache-Control", "max-age=31536000") },
	})
	r.wantText(s.URL+"/#/a.txt", "menu\nnothing is left\nA")
	s.wantRequests(t, "/", "/site.css", "/app.js", "/v1.js", "/menu.txt", "/a.txt")
	r.wantText(s.URL+"/#/b.txt", "menu\nnothing is left\nB")
	s.wantRequests(t, "/", "/b.txt")
	r.scope.Since = time.Now()
	r.read(s.URL + "/#/b.txt")
	s.wantRequests(t, "/", "/site.css", "/app.js", "/menu.txt", "/b.txt")
	r.scope.Source = "another"
	r.read(s.URL + "/#/b.txt")
	s.wantRequests(t, "/", "/site.css", "/app.js", "/v1.js", "/menu.txt", "/b.txt")
}

func TestWhatAPageDidNotGetIsReported(t *testing.T) {
	r, s := newRig(t), serve(t, files{
		"/":           app(`for (const name of ["absent", "closed", "down"]) fetch(name + ".txt?now=1"); fetch("query", { method: "POST" }); show("The page is all but empty")`),
		"/robots.txt": "User-agent: *\nDisallow: /closed",
		"/down.txt":   func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
	})
	rendered, _ := r.read(s.URL + "/")
	var got []string
	for _, m := range rendered.Missing {
		got = append(got, fmt.Sprintln(strings.TrimPrefix(m.URL, s.URL), codeOf(m.Cause), m.Absent, m.Passing))
	}
	want := []string{"/closed.txt fetch.forbidden false false\n", "/down.txt fetch.answers false true\n", "/query render.method false false\n", "/absent.txt fetch.answers true false\n"}
	if !slices.Equal(got, want) {
		t.Errorf("missing: %q, want %q", got, want)
	}
	s.wantRequests(t, "/", "/absent.txt", "/down.txt")
}

func TestAPagePastALimitCostsThatPageAlone(t *testing.T) {
	r, s := newRig(t), serve(t, files{
		"/loop": app(`for (;;);`), "/good": app(`show("The next page is read")`),
		// These are not in the JavaScript heap.
		"/buffers": app(`const kept = []; for (;;) kept.push(new Uint8Array(1 << 24).fill(1))`),
	})
	wantEnded := func(page, code string) {
		t.Helper()
		_, err := r.try(s.URL + page)
		if failed, _ := errors.AsType[*FailedError](err); failed == nil || codeOf(failed.Cause) != code || failed.NoBrowser {
			t.Errorf("%s: %v, want %s", page, err, code)
		}
	}
	wantEnded("/buffers", "render.much_memory")
	r.wantText(s.URL+"/good", "The next page is read")
	r.limit(func(c *config.Render) { c.Timeout.Duration = time.Second })
	wantEnded("/loop", "render.slow")
}

func TestAMissingBrowserIsNotThePagesFault(t *testing.T) {
	for program, code := range map[string]string{"/no/such/browser": "render.bad_browser", "false": "render.cannot_start"} {
		_, _, err := Try(t.Context(), config.Render{Browser: program})
		if failed, _ := errors.AsType[*FailedError](err); failed == nil || codeOf(failed.Cause) != code || !failed.NoBrowser {
			t.Errorf("%s: %v, want %s", program, err, code)
		}
	}
}
