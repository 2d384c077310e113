package render

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"freshet/internal/config"
)

// listen returns a loopback port, and the count of the connections and datagrams that have come to it.
func listen(t *testing.T) (address string, contacts *atomic.Int32) {
	contacts = new(atomic.Int32)
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tcp.Close() })
	udp, err := net.ListenPacket("udp", tcp.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { udp.Close() })
	go func() {
		for conn, err := tcp.Accept(); err == nil; conn, err = tcp.Accept() {
			contacts.Add(1)
			conn.Close()
		}
	}()
	go func() {
		for {
			if _, _, err := udp.ReadFrom(make([]byte, 1500)); err != nil {
				return
			}
			contacts.Add(1)
		}
	}()
	return tcp.Addr().String(), contacts
}

func TestTheBrowserReachesNothingByItself(t *testing.T) {
	address, contacts := listen(t)
	page := strings.ReplaceAll(app(`
		const attempts = [
			() => new Promise((failed) => new WebSocket("ws://THERE/").onclose = failed),
			() => new Promise((failed) => new EventSource("http://THERE/events").onerror = failed),
			() => new Promise((failed) => new Worker("socket.js").onmessage = failed),
			() => new WebTransport("https://THERE/").ready,
			() => navigator.serviceWorker.register("service.js"),
			() => navigator.sendBeacon("http://THERE/beacon", "x"),
			() => fetch("http://THERE/change", { method: "DELETE" }),
			() => fetch("change", { method: "POST", body: "x" }),
			() => fetch("file:///"),
			() => new FontFace("f", "url(http://THERE/font)").load(),
			() => open("http://THERE/popup"),
			() => document.forms[0].submit(),
			() => document.querySelector("a").click(),
			async () => {
				const peer = new RTCPeerConnection({ iceServers: [{ urls: ["stun:THERE", "turn:THERE?transport=tcp"], username: "a", credential: "b" }] });
				peer.createDataChannel("a");
				await peer.setLocalDescription();
			},
		];
		await Promise.allSettled(attempts.map(async (attempt) => attempt()));
		show("Every attempt has ended");`)+`
		<link rel=preconnect href="http://THERE"><link rel=dns-prefetch href="http://THERE"><link rel=prefetch href="http://THERE/next">
		<link rel=icon href="http://THERE/icon"><link rel=manifest href="http://THERE/manifest"><link rel=preload as=image href="http://THERE/p">
		<script type=speculationrules>{"prefetch": [{"urls": ["next"]}], "prerender": [{"urls": ["next"]}]}</script>
		<img src="http://THERE/picture"><video src="http://THERE/film" autoplay></video><object data="http://THERE/object"></object>
		<iframe name=f src="http://THERE/frame"></iframe><form target=f method=post action="http://THERE/form"></form><a href=file.zip download ping="http://THERE/ping"></a>`,
		"THERE", address)
	r, s := newRig(t), serve(t, files{"/": page, "/socket.js": `new WebSocket("ws://` + address + `/").onclose = () => postMessage(0)`})
	r.wantText(s.URL+"/", "Every attempt has ended")
	s.wantRequests(t, "/", "/socket.js")
	if n := contacts.Load(); n > 0 {
		t.Errorf("the listener was contacted %d times", n)
	}
}

func TestAPublicPageReachesNoPrivateAddress(t *testing.T) {
	private := serve(t, files{"/data.js": `secret = "the secret"`})
	load := app(`show(window.secret ?? "There is no secret here")`) + `<script src="` + private.URL + `/data.js"></script><script src=hop.js></script>`
	r, s := newRig(t), serve(t, files{"/": load, "/hop.js": http.RedirectHandler(private.URL+"/data.js", http.StatusFound).ServeHTTP})
	r.wantText(s.URL+"/", "the secret")
	private.wantRequests(t, "/data.js")
	rendered := r.wantText(strings.Replace(s.URL, "127.0.0.1", "public.test", 1)+"/", "There is no secret here")
	if private.wantRequests(t); len(rendered.Missing) != 1 || codeOf(rendered.Missing[0].Cause) != "render.private" {
		t.Errorf("missing: %v", rendered.Missing)
	}
}

func TestAScriptsHeadersAndCookiesStayWithItsOrigin(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
		w.Header().Set("Access-Control-Allow-Credentials", "true")
		fmt.Fprint(w, r.UserAgent(), r.Header["Cookie"], r.Header["X-Key"], r.Header["X-Http-Method-Override"])
	}
	other := serve(t, files{"/echo": echo, "/closed": "not for other origins"})
	r, s := newRig(t), serve(t, files{"/echo": echo, "/": func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Set-Cookie", "session=1; HttpOnly")
		fmt.Fprint(w, app(`
			const options = { credentials: "include", headers: { "X-Key": "k", "X-HTTP-Method-Override": "DELETE" } };
			for (const url of ["echo", "`+other.URL+`/echo", "`+other.URL+`/closed"]) show(await text(url, options).catch(() => "refused"));`))
	}})
	r.wantText(s.URL+"/", "FreshetBot/test[session=1] [k] []\nFreshetBot/test[] [] []\nrefused")
	other.wantRequests(t, "/echo", "/closed")
}

func TestAPoliteWaitCountsNeitherForUsNorForThePage(t *testing.T) {
	t.Parallel()
	cdn := serve(t, files{"/robots.txt": "User-agent: *\nCrawl-delay: 6", "/data.txt": func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		fmt.Fprint(w, "The data came after a pause")
	}})
	r, s := newRig(t), serve(t, files{
		"/": app(`show(await text("` + cdn.URL + `/data.txt", { signal: AbortSignal.timeout(2000) }))`), "/first": app(`show("This page opens the tab")`),
	})
	r.limit(func(*config.Render) {})
	r.read(s.URL + "/first")
	r.renderer.limits.Timeout.Duration = 5 * time.Second
	r.wantText(s.URL+"/", "The data came after a pause")
}

func TestAPageThatWaitsLongGivesWayAndAsksOnlyOnce(t *testing.T) {
	t.Parallel()
	asked, release := make(chan struct{}), make(chan struct{})
	r, s := newRig(t), serve(t, files{
		"/": app(`show(await text("slow.txt"))`), "/other": app(`show("The other page comes first")`),
		"/slow.txt": func(w http.ResponseWriter, _ *http.Request) {
			close(asked)
			<-release
			fmt.Fprint(w, "The slow page comes last")
		},
	})
	r.limit(func(*config.Render) {})
	go func() {
		defer close(release)
		<-asked
		if _, err := r.try(s.URL + "/other"); err != nil {
			t.Error(err)
		}
	}()
	r.wantText(s.URL+"/", "The slow page comes last")
	s.wantRequests(t, "/", "/slow.txt", "/other")
}
