package indexnow

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"freshet/crawl"
	"freshet/crawl/source"
	"freshet/internal/config"
	"freshet/internal/memnet"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/store/storetest"
)

const (
	blog    = "http://blog.test/"
	key     = "a-key-of-the-blog"
	keyPath = key + ".txt"
)

// rig is an endpoint with a real store and crawler, which has crawled blog. Every site is in memory, and the clock is fake.
type rig struct {
	*Endpoint
	t       *testing.T
	visitor netip.Addr
	stop    func()

	mu sync.Mutex
	// files are the text files that the sites have, by URL. While filesDown is set, asking for one times out.
	files     map[string]string
	filesDown bool
	requests  map[string]int
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func simulate(t *testing.T, test func(*testing.T, *rig)) {
	must(must(page.Pack(page.Page{})).Unpack()) // the shared compressor must not make its channels inside the bubble
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, visitor: netip.MustParseAddr("192.0.2.1"), requests: map[string]int{}, files: map[string]string{
			blog + "robots.txt": "User-agent: *\nDisallow: /closed\n", blog + keyPath: key + "\r\n",
		}}
		s, j := storetest.Open(t, t.TempDir())
		cfg, network := config.Default(), memnet.Internet{Listener: memnet.Listen()}
		cfg.Bot.Contact = "ops@search.test"
		crawler := must(crawl.New(crawl.Options{Store: s, Journal: j, Config: cfg, Network: network}))
		server := &http.Server{Handler: http.HandlerFunc(r.serveSites)}
		var loops sync.WaitGroup
		loops.Go(func() { _ = server.Serve(network) })
		must(crawler.Sources.Add(t.Context(), []source.Config{{URL: blog}}))
		must(crawler.Scheduler.Run(t.Context(), crawl.RunOptions{}))
		loops.Go(func() { crawler.Scheduler.RunPriorityQueue(t.Context()) })
		r.start(s, crawler, false)
		t.Cleanup(func() {
			r.stop()
			_ = server.Close()
			loops.Wait()
			crawler.Close()
		})
		test(t, r)
	})
}

func (r *rig) start(s *store.Store, crawler *crawl.Crawler, open bool) {
	r.Endpoint = must(New(s, crawler, open))
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	r.stop = func() { cancel(); running.Wait() }
}

// restart loses all that the endpoint had in memory.
func (r *rig) restart(open bool) {
	r.stop()
	r.start(r.store, r.crawler, open)
}

func (r *rig) serveSites(w http.ResponseWriter, request *http.Request) {
	url := "http://" + request.Host + request.URL.Path
	r.mu.Lock()
	r.requests[url]++
	text, isFile := r.files[url]
	down := r.filesDown && strings.HasSuffix(url, keyPath)
	r.mu.Unlock()
	switch {
	case down:
		<-request.Context().Done()
	case isFile:
		fmt.Fprint(w, text)
	case strings.HasSuffix(url, ".txt"):
		http.NotFound(w, request)
	default:
		fmt.Fprintf(w, "<!doctype html><title>Notes</title><p>The birds of the river, at %s.", url)
	}
}

func (r *rig) change(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

// fetches counts the requests for the URLs that begin with prefix, once the crawler has had a minute.
func (r *rig) fetches(prefix string) (count int) {
	time.Sleep(time.Minute)
	r.mu.Lock()
	defer r.mu.Unlock()
	for url, n := range r.requests {
		if strings.HasPrefix(url, prefix) {
			count += n
		}
	}
	return count
}

func (r *rig) send(key string, urls ...string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	r.Serve(w, get("key="+key+"&url="+strings.Join(urls, "&url=")), r.visitor)
	return w
}

func (r *rig) expect(w *httptest.ResponseRecorder, status int, says string) {
	r.t.Helper()
	if w.Code != status || !strings.Contains(w.Body.String(), says) || (w.Header().Get("Retry-After") != "") != (status == 429) {
		r.t.Fatalf("answered %d %q with %v, want %d %q", w.Code, w.Body, w.Header(), status, says)
	}
}

func (r *rig) storedPending() (count int) {
	must(0, r.store.View(func(tx *store.Tx) error {
		return pendingSubmissions.Scan(tx, "", func(string, submission) bool { count++; return true })
	}))
	return count
}

func TestAValidKeyHasItsPagesFetchedAndIsBelievedForADay(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.expect(r.send(key, blog+"post", blog+"closed"), 200, "1 URL taken; 1 URL that robots.txt forbids")
		if post, closed := r.fetches(blog+"post"), r.fetches(blog+"closed"); post != 1 || closed != 0 {
			t.Errorf("the post was fetched %d times, and the forbidden page %d", post, closed)
		}
		r.change(func() { delete(r.files, blog+keyPath) })
		time.Sleep(23 * time.Hour)
		r.expect(r.send(key, blog+"second"), 200, "1 URL taken")
		time.Sleep(time.Hour)
		r.expect(r.send(key, blog+"third"), 403, "404")
		if third := r.fetches(blog + "third"); third != 0 {
			t.Errorf("a withdrawn key caused %d fetches", third)
		}
	})
}

func TestAKeyFileMustHoldTheKeyAloneAndCanBeMended(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.change(func() { r.files[blog+keyPath] = "There is no page at /" + keyPath })
		r.expect(r.send(key, blog+"post"), 403, "the key and nothing else")
		r.change(func() { r.files[blog+keyPath] = "\uFEFF" + key })
		time.Sleep(6 * time.Second)
		r.expect(r.send(key, blog+"post"), 200, "1 URL taken")
	})
}

func TestGuessesNeitherFloodASiteNorLockItsOwnerOut(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		for i := range 8 { // the site's six, and the visitor's own two
			r.expect(r.send(fmt.Sprint("a-guess-", i), blog+"post"), 403, "not valid")
		}
		r.expect(r.send("a-guess-too-many", blog+"post"), 429, "too many keys")
		r.visitor = r.visitor.Next()
		r.expect(r.send(key, blog+"post"), 200, "1 URL taken")
		if guesses := r.fetches(blog + "a-guess"); guesses != 8 {
			t.Errorf("the site was asked for %d guessed files", guesses)
		}
	})
}

func TestSubmissionsWithOneKeyAreLimited(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.expect(r.send(key, blog+"post"), 200, "taken")
		time.Sleep(time.Minute)
		for range 100 {
			r.expect(r.send(key, blog+"post"), 200, "taken")
		}
		r.expect(r.send(key, blog+"post"), 429, "too many submissions")
		time.Sleep(time.Second)
		r.expect(r.send(key, blog+"post"), 200, "taken")
	})
}

func TestASubmissionWaitsForItsKeyThroughARestartButOnlyForADay(t *testing.T) {
	for outage, want := range map[time.Duration]int{time.Hour: 1, 25 * time.Hour: 0} {
		simulate(t, func(t *testing.T, r *rig) {
			r.change(func() { r.filesDown = true })
			r.expect(r.send(key, blog+"post"), 202, "still to be checked")
			r.restart(false)
			if time.Sleep(outage); r.fetches(blog+"post") != 0 || r.storedPending() != want {
				t.Fatalf("after %s with the key unchecked, the post was fetched or %d submissions wait", outage, r.storedPending())
			}
			r.change(func() { r.filesDown = false })
			if time.Sleep(6 * time.Hour); r.fetches(blog+"post") != want || r.storedPending() != 0 {
				t.Errorf("after an outage of %s the post was fetched %d times, and %d submissions wait", outage, r.fetches(blog+"post"), r.storedPending())
			}
		})
	}
}

func TestANewSiteIsNotContactedUntilItIsApproved(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const shop, spam = "http://shop.test/", "http://spam.test/"
		r.expect(r.send(key, shop+"hats"), 422, "takes no new sites")
		r.restart(true)
		r.expect(r.send(key, shop+"hats"), 202, "approval")
		r.expect(r.send(key, spam+"pills"), 202, "approval")
		listed := must(r.Proposals())
		if len(listed) != 2 || listed[0].Site != shop || !slices.Equal(listed[0].URLs, []string{shop + "hats"}) || r.fetches(shop) != 0 {
			t.Fatalf("the proposals are %+v, and the site had %d requests", listed, r.fetches(shop))
		}

		if err := r.Approve(t.Context(), shop); err == nil || !strings.Contains(err.Error(), "no valid key") {
			t.Errorf("approving a site without its key file gave %v", err)
		}
		r.change(func() { r.files[shop+keyPath] = key })
		if err := r.Approve(t.Context(), shop); err != nil || r.fetches(shop+"hats") != 1 {
			t.Errorf("approving gave %v, and %d fetches of the submitted page", err, r.fetches(shop+"hats"))
		}
		if must(r.Reject(spam, false)) != 1 || len(must(r.Proposals())) != 0 || r.fetches(spam) != 0 {
			t.Errorf("proposals are left, or the rejected site was contacted: %+v", must(r.Proposals()))
		}
	})
}

func TestOnlyAFewKeysOfANewSiteAreKept(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.restart(true)
		for i := range maxProposedKeys {
			r.expect(r.send(fmt.Sprint("a-guess-", i), "http://shop.test/"), 202, "approval")
		}
		r.expect(r.send("a-guess-too-many", "http://shop.test/"), 429, "waiting for the operator")
		r.expect(r.send("a-guess-0", "http://shop.test/hats"), 202, "approval")
	})
}
