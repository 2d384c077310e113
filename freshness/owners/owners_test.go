package owners

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"freshet/crawl"
	"freshet/crawl/source"
	"freshet/internal/config"
	"freshet/internal/i18n"
	"freshet/internal/memnet"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/store/storetest"
)

const origin = "http://blog.test"

// world is one site and its DNS, in memory.
type world struct {
	t        *testing.T
	crawler  *crawl.Crawler
	registry *Registry

	mu       sync.Mutex
	record   string
	dnsDown  bool
	requests []time.Time
}

func (w *world) LookupTXT(_ context.Context, name string) ([]string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.dnsDown || w.record == "" || name != "_freshet.blog.test." {
		return nil, &net.DNSError{IsNotFound: !w.dnsDown}
	}
	return []string{"v=spf1 -all", w.record}, nil
}

func (w *world) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.requests = append(w.requests, time.Now()); r.URL.Path == "/robots.txt" {
		fmt.Fprint(rw, "User-agent: *\nDisallow: /closed\n")
		return
	}
	if strings.HasSuffix(r.URL.Path, ".txt") {
		http.NotFound(rw, r)
		return
	}
	fmt.Fprint(rw, `<!doctype html><title>Blog</title><p>Notes on the birds of the river. <a href="/a">One</a> <a href="/b">Two</a>`)
}

func (w *world) publish(record string, down bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.record, w.dnsDown = record, down
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newWorld looks up records in the world itself if dns is nil.
func newWorld(t *testing.T, dns Resolver) *world {
	w, network := &world{t: t}, memnet.Internet{Listener: memnet.Listen()}
	if dns == nil {
		dns = w
	}
	s, j := storetest.Open(t, t.TempDir())
	cfg := config.Default()
	cfg.Bot.Contact = "ops@search.test"
	w.crawler = must(crawl.New(crawl.Options{Store: s, Journal: j, Config: cfg, Network: network}))
	w.registry = New(Options{
		Store: s, Crawler: w.crawler, JournalDir: j.Dir(), DNS: dns, CatchUp: func(context.Context) error { return nil },
		Remove: func(_ context.Context, o store.RemovalOrder) (int, error) { return s.AddOrder(o) },
	})
	server := &http.Server{Handler: w}
	var loops sync.WaitGroup
	loops.Go(func() { _ = server.Serve(network) })
	loops.Go(func() { w.registry.Run(t.Context()) })
	t.Cleanup(func() {
		w.crawler.Close()
		_ = server.Close()
		loops.Wait()
	})
	must(w.crawler.Sources.Add(t.Context(), []source.Config{{URL: origin}}))
	return w
}

// simulate runs a test under the fake clock.
func simulate(t *testing.T, test func(*testing.T, *world)) {
	must(must(page.Pack(page.Page{})).Unpack()) // the shared compressor must not make its channels inside the bubble
	synctest.Test(t, func(t *testing.T) { test(t, newWorld(t, nil)) })
}

// pause crawls the whole site, and returns the shortest time between two requests.
func (w *world) pause() time.Duration {
	must(w.crawler.Scheduler.Run(w.t.Context(), crawl.RunOptions{All: true}))
	w.mu.Lock()
	defer w.mu.Unlock()
	last := w.requests[len(w.requests)-4:] // robots.txt and three pages
	return min(last[1].Sub(last[0]), last[2].Sub(last[1]), last[3].Sub(last[2]))
}

func (w *world) proven() bool { return w.crawler.Origins.Ownership(origin).Proven.After(time.Now()) }

func TestOwnAtAPublicAddressHoldsOnlyWhileTheOperatorsProofDoes(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		addOwn := func() error {
			_, err := w.crawler.Sources.Add(t.Context(), []source.Config{{URL: origin, Own: true}})
			return err
		}
		key, instructions := NewOwner(origin)
		w.publish(instructions.Line, false)
		if result := must(w.registry.Handle(t.Context(), Form{Site: "blog.test", Key: key})); result.Method != byDNS {
			t.Fatalf("the owner is not let in: %+v", result)
		}
		if err := addOwn(); err == nil || !strings.Contains(err.Error(), "freshet verify") {
			t.Errorf("with only a visitor's proof, --own gave %v", err)
		}

		w.publish(must(w.registry.Verify(t.Context(), origin+"/")).Instructions.Line, false)
		if v := must(w.registry.Verify(t.Context(), origin+"/")); v.Method != byDNS || addOwn() != nil {
			t.Fatalf("the operator's proof is not taken: %+v", v)
		}
		if time.Sleep(10 * 24 * time.Hour); w.pause() != 0 {
			t.Error("a proof that stayed in place has not kept the pauses off")
		}
		w.publish("", false)
		if time.Sleep(checkEvery + reviewEvery + time.Minute); w.pause() < time.Second || addOwn() == nil || len(must(w.registry.Notices())) != 1 {
			t.Error("a day after the proof went, --own still holds or nobody is told")
		}
	})
}

func TestAProofOutlastsAnOutageButNotThreeDaysOfIt(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		key, instructions := NewOwner(origin)
		w.publish(instructions.Line, false)
		must(w.registry.Handle(t.Context(), Form{Site: origin, Key: key, Action: slowDown, Seconds: "20"}))
		w.publish(instructions.Line, true)
		if time.Sleep(lapseAfter - time.Hour); !w.proven() {
			t.Error("an outage ended the proof")
		}
		if time.Sleep(2 * time.Hour); w.proven() {
			t.Error("a proof that cannot be checked holds for ever")
		}
		if pause := w.pause(); pause < 20*time.Second {
			t.Errorf("the owner asked for 20 s, and the pause is %s", pause)
		}
		must(w.crawler.Auditor.Audit())
	})
}

func TestRemovingTheTokenRevokesItsKey(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		key, instructions := NewOwner(origin)
		w.publish(instructions.Line, false)
		must(w.registry.Handle(t.Context(), Form{Site: origin, Key: key}))
		w.publish("", false)
		time.Sleep(trustedFor)
		if result := must(w.registry.Handle(t.Context(), Form{Site: origin, Key: key, Action: optOutSite, Confirmed: true})); result.Method != "" || w.proven() || len(must(w.registry.removals(origin))) > 0 {
			t.Errorf("the key still works: %+v", result)
		}
	})
}

func TestStrangersNeitherFloodASiteNorLockItsOwnerOut(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		key, instructions := NewOwner(origin)
		w.publish(instructions.Line, false)
		for start := time.Now(); time.Since(start) < 10*time.Minute; time.Sleep(time.Second) {
			guess, _ := NewOwner(origin)
			if result := must(w.registry.Handle(t.Context(), Form{Site: origin, Key: guess})); result.Method != "" {
				t.Fatal("a guess was let in")
			}
		}
		if result := must(w.registry.Handle(t.Context(), Form{Site: origin, Key: key})); result.Method == "" || len(w.requests) > 1+2*(6+11) {
			t.Errorf("the site had %d requests, and its owner is shown %+v", len(w.requests), result)
		}
		_, err := w.registry.Handle(t.Context(), Form{Site: "http://other.test", Key: key})
		if _, refused := errors.AsType[*Refusal](err); !refused {
			t.Errorf("a site that is not crawled gave %v", err)
		}
	})
}

func TestOnlyATokenAloneOnItsLineCounts(t *testing.T) {
	token := tokenOf(origin, "KEY")
	proving := []string{tokenName + "=" + token, token, "  " + strings.ToUpper(tokenName+" = "+token) + "\t", `"` + tokenName + "=" + token + `"`}
	for _, line := range append(proving, "<p>"+token+"</p>", "A commenter wrote "+tokenName+"="+token, token+"0", "") {
		e := evidence{tokens: map[string]Method{}}
		if e.add(byFile, i18n.Message{}, []string{line}, i18n.Message{}, nil); (e.tokens[token] != "") != slices.Contains(proving, line) {
			t.Errorf("%q gave %v", line, e.tokens)
		}
	}
}

func TestAnOwnerIsToldOnlyWhatHappens(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		key, instructions := NewOwner(origin)
		w.publish(instructions.Line, false)
		w.pause()
		serve := func(form Form) (Result, error) {
			form.Site, form.Key = origin, key
			return w.registry.Handle(t.Context(), form)
		}
		if result := must(serve(Form{Action: begin})); result.Key != key {
			t.Errorf("the form, sent again, shows the key %s", result.Key)
		}
		if result, err := serve(Form{Action: recrawlPage, Page: "/closed"}); err == nil || !strings.Contains(err.Error(), "Disallow: /closed") {
			t.Errorf("a forbidden page gave %q, %v", result.Done, err)
		}
		if result := must(serve(Form{Action: optOutPage, Page: "/mistyped"})); !result.NoEffect || !strings.HasPrefix(result.Done.String(), "Nothing left") {
			t.Errorf("a page that is not listed gave %+v", result)
		}
		if result := must(serve(Form{Action: optOutSite})); result.Confirm != optOutSite || result.SiteOut {
			t.Errorf("the whole site is taken out unasked: %+v", result)
		}
		if result := must(serve(Form{Action: optOutSite, Confirmed: true})); !result.SiteOut || result.NoEffect {
			t.Errorf("the whole site is not taken out: %+v", result)
		}
	})
}

func FuzzAnOwnerNamesOnlyTheirOwnPages(f *testing.F) {
	for _, typed := range []string{"/a", "blog.test/a?b#c", "//other.test/", "http://blog.test@other.test/", `\\other.test`, "../.."} {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		address, err := pageOf(origin, typed)
		if err != nil {
			return
		}
		if u, err := url.Parse(address); err != nil || u.Scheme+"://"+u.Host != origin || u.User != nil {
			t.Errorf("%q names %q: %v", typed, address, err)
		}
	})
}
