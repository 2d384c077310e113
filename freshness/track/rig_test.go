package track

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mmcdole/gofeed"

	"freshet/crawl"
	"freshet/freshness/internal/outbox"
	"freshet/index"
	"freshet/internal/config"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/store/storetest"
)

const (
	public   = "https://search.test/find"
	blog     = "https://blog.test/"
	otters   = public + "/track?q=otter"
	patience = time.Minute
)

// rig is a hub with a real store, crawler and index. Its subscribers are on loopback, which its settings allow.
type rig struct {
	*Hub
	t        testing.TB
	opts     Options
	config   config.Config
	searcher *index.Version
	applied  uint64
	// visitor is where requests to the hub come from.
	visitor netip.Addr
	stop    func()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newRig returns a hub that is not running.
func newRig(t testing.TB, changes ...func(*rig)) *rig {
	r := &rig{t: t, config: config.Default(), stop: func() {}}
	r.config.Hub.AllowNetworks = []config.Network{{Prefix: netip.MustParsePrefix("127.0.0.1/32")}}
	version := t.TempDir()
	must(index.Build(t.Context(), version, func(func(page.Page, error) bool) {}))
	r.searcher = must(index.Open(version))
	r.opts = Options{Name: "Freshet", PublicURL: public + "/", Search: r.search, Copies: r.copies, Duplicates: index.Duplicates{}, Matches: newMatcher().Matches}
	r.opts.Store, r.opts.Journal = storetest.Open(t, t.TempDir())
	for _, change := range changes {
		change(r)
	}
	r.opts.Config = r.config.Hub
	r.opts.Crawler = must(crawl.New(crawl.Options{
		Store: r.opts.Store, Journal: r.opts.Journal, Config: r.config, PublicURL: public,
		Relay:   func(doc crawl.FeedDocument) error { return r.Relay(doc) },
		Visited: func() { r.Visited() },
	}))
	r.forget()
	t.Cleanup(func() {
		r.stop()
		r.opts.Crawler.Close()
		r.check(r.searcher.Close())
	})
	return r
}

func running(t *testing.T, changes ...func(*rig)) *rig {
	t.Parallel()
	r := newRig(t, changes...)
	r.start()
	return r
}

// forget stops the hub and loses all that it had in memory.
func (r *rig) forget() {
	r.stop()
	r.opts.Matcher = newMatcher()
	r.Hub = New(r.opts)
}

func (r *rig) start() {
	ctx, cancel := context.WithCancel(r.t.Context())
	var loops sync.WaitGroup
	loops.Go(func() { r.check(r.Run(ctx)) })
	r.stop = func() { cancel(); loops.Wait() }
}

func (r *rig) check(err error) {
	if r.t.Helper(); err != nil {
		r.t.Error(err)
	}
}

func (r *rig) search(ctx context.Context, query string, offset, limit int, snippets bool) (hits []Hit, err error) {
	result, err := r.searcher.Search(ctx, index.Request{Query: query, Offset: offset, Limit: limit, Sort: index.ByNews, NoSnippets: !snippets})
	for _, hit := range result.Hits {
		hits = append(hits, Hit{hit.URL, hit.Title, hit.Snippet, hit.Published, hit.Searchable})
	}
	return hits, err
}

func (r *rig) copies(ctx context.Context, urls []string) ([][]string, error) {
	result, err := r.searcher.Search(ctx, index.Request{CopiesOf: urls})
	return result.Copies, err
}

func note(name, text string) page.Page {
	return page.Page{URL: blog + name, Source: blog, Feed: blog + "feed", Content: page.Content{Type: page.HTML, Lang: "en", Title: "Note " + name, Text: text}}
}

// publish takes pages along the fast path.
func (r *rig) publish(pages ...page.Page) {
	r.check(r.store.Update(func(tx *store.Tx) error {
		for _, p := range pages {
			must(tx.Put(must(store.Prepare(p)), store.Fast))
		}
		return nil
	}))
	r.catchUp()
}

func (r *rig) takeDown(url string) {
	must(r.store.AddOrder(store.RemovalOrder{URL: url, Reason: page.Legal}))
	r.catchUp()
}

func (r *rig) catchUp() {
	if changes := must(r.store.Changes(r.applied, 1<<20)); len(changes) > 0 {
		r.applied = changes[len(changes)-1].Revision
		r.check(r.searcher.Apply(context.Background(), changes))
		r.check(r.store.Applied(r.applied))
	}
}

func (r *rig) await(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("still waiting for: %s", what)
		}
	}
}

// quiesce waits until every request is settled and every new page has been queued and taken.
func (r *rig) quiesce() {
	r.t.Helper()
	r.await("the hub to have nothing left to do", func() (idle bool) {
		unannounced, all := must(r.unannounced()), must(r.subs.all())
		r.check(r.store.View(func(tx *store.Tx) error {
			idle = len(unannounced)+len(must(pendingRequests.All(tx, "")))+len(must(pendingEntries.All(tx, ""))) == 0 &&
				!slices.ContainsFunc(all, func(s subscription) bool { return must(outbox.QueueOf(tx, s.ID)).Waiting > 0 })
			return nil
		}))
		return idle
	})
}

// post makes a request of the hub, and returns its status.
func (r *rig) post(mode, topic, callback string, more ...string) int {
	form := must(url.ParseQuery(strings.Join(more, "&")))
	form["hub.mode"], form["hub.topic"], form["hub.callback"] = []string{mode}, []string{topic}, []string{callback}
	status, err := r.Request(r.t.Context(), r.visitor, form)
	if refusal, ok := err.(*Refusal); ok { //nolint:errorlint // the hub never wraps one
		return refusal.Status
	}
	r.check(err)
	return status
}

// settled makes a request that must be accepted, and waits for its verification.
func (r *rig) settled(mode, topic, callback string, more ...string) {
	r.t.Helper()
	if status := r.post(mode, topic, callback, more...); status != http.StatusAccepted {
		r.t.Fatalf("%s to %s: status %d", mode, topic, status)
	}
	r.quiesce()
}

// subscriber confirms every request and takes every delivery, unless it has been given another way to answer.
type subscriber struct {
	url string

	mu     sync.Mutex
	answer http.HandlerFunc
	asked  []url.Values
	posts  []delivery
}

type delivery struct {
	header http.Header
	body   string
}

func newSubscriber(t testing.TB) *subscriber {
	s := &subscriber{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		if r.Method == http.MethodGet {
			s.asked = append(s.asked, r.URL.Query())
		} else {
			s.posts = append(s.posts, delivery{r.Header, string(body)})
		}
		answer := s.answer
		s.mu.Unlock()
		if answer != nil {
			answer(w, r)
		} else {
			fmt.Fprint(w, r.URL.Query().Get("hub.challenge"))
		}
	}))
	t.Cleanup(server.Close)
	s.url = server.URL + "/callback?token=a%20b"
	return s
}

func (s *subscriber) answerWith(answer http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answer = answer
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func (s *subscriber) questions() []url.Values {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.asked)
}

func (s *subscriber) deliveries() []delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.posts)
}

// names returns the last part of each item's URL, as a feed reader finds them.
func names(feed string) string {
	var found []string
	for _, item := range must(gofeed.NewParser().ParseString(feed)).Items {
		found = append(found, item.Link[strings.LastIndex(item.Link, "/")+1:])
	}
	return strings.Join(found, " ")
}

// wantGot waits for the hub to finish, and compares the items of each delivery so far.
func (r *rig) wantGot(s *subscriber, want ...string) {
	r.t.Helper()
	r.quiesce()
	var got []string
	for _, d := range s.deliveries() {
		got = append(got, names(d.body))
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("delivered %q, want %q", got, want)
	}
}

func bodyOf(feed Feed, err error) string { return string(must(must(feed, err).Body(i18n.English))) }

func newMatcher() *index.Matcher { return index.NewMatcher(func() *index.Curation { return nil }) }
