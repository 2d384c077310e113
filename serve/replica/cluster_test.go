package replica

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"freshet/index"
	"freshet/internal/cluster"
	"freshet/internal/cluster/clustertest"
	"freshet/internal/config"
	"freshet/internal/disk"
	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/rights"
	"freshet/internal/store"
	"freshet/internal/store/storetest"
	"freshet/serve/release"
	"freshet/serve/servetest"
)

func TestMain(m *testing.M) {
	release.RunChild()
	if os.Getenv("FRESHET_LOG") == "" {
		slog.SetDefault(slog.New(slog.DiscardHandler))
	}
	m.Run()
}

var program = cluster.Program{Version: "test", Protocol: cluster.Protocol, Index: index.Format}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// daemon is a data folder with a real store, real versions and real search processes, which publishes to a real NATS server.
type daemon struct {
	*Publisher
	t       *testing.T
	servers *clustertest.Servers
	link    *clustertest.Link
	dir     string
	config  config.Config

	rights   atomic.Pointer[rights.Rules]
	curation atomic.Pointer[index.Curation]
	site     atomic.Pointer[[]byte]

	store    *store.Store
	journal  *journal.Journal
	releaser *release.Releaser
	stop     func()
}

// newDaemon returns one that runs, and has released so many pages.
func newDaemon(t *testing.T, pages int) *daemon {
	t.Parallel()
	d := &daemon{t: t, servers: clustertest.Start(t, 1), dir: t.TempDir(), config: config.Default()}
	d.link = d.servers.NewLink()
	d.config.Gates.MaxLatency.Duration = time.Minute
	d.site.Store(new([]byte("site")))
	d.start()
	t.Cleanup(func() { d.stop() })
	if pages > 0 {
		d.put(store.Nightly, articles(0, pages)...)
		d.release()
	}
	return d
}

// open is the start of a command, which stop ends.
func (d *daemon) open() {
	d.store, d.journal = storetest.Open(d.t, d.dir)
	d.releaser = must(release.Open(release.Options{
		Dir: d.dir, Store: d.store, Journal: d.journal, Config: d.config, Rights: d.rights.Load, Curation: d.curation.Load,
	}))
	conn := must(cluster.Connect(d.servers.Config(cluster.Daemon, d.link.Addresses...), cluster.Daemon))
	d.Publisher = NewPublisher(PublisherOptions{
		Dir: d.dir, Config: d.config, Store: d.store, Conn: conn, Program: program,
		Roster:   must(cluster.OpenRoster(filepath.Join(d.dir, "peers.json"), program)),
		Versions: d.releaser.Serving, Rights: d.rights.Load, Curation: d.curation.Load,
		Site: func() ([]byte, error) {
			if site := d.site.Load(); site != nil {
				return *site, nil
			}
			return nil, errors.New("the logo is missing")
		},
	})
	d.Patience = time.Minute
	d.stop = sync.OnceFunc(func() {
		check(d.releaser.Close())
		conn.Close()
		check(errors.Join(d.store.Close(), d.journal.Close()))
	})
}

func (d *daemon) start() {
	d.open()
	ctx, cancel := context.WithCancel(context.Background())
	check(d.opts.Roster.Listen(ctx, d.opts.Conn))
	check(d.releaser.Start(ctx))
	var running sync.WaitGroup
	running.Go(func() { d.Run(ctx) })
	closeAll := d.stop
	d.stop = func() {
		cancel()
		running.Wait()
		closeAll()
	}
}

// command runs one while no daemon does.
func (d *daemon) command(do func()) error {
	d.open()
	defer d.stop()
	d.Begin()
	do()
	return d.Finish(d.t.Context())
}

func articleURL(n int) string { return fmt.Sprintf("https://example.org/%d/%03d", n%2, n) }

// article is a page that the word "otter" finds, with a title and prose of its own.
func article(n int) page.Page {
	vocabulary := strings.Fields(`the a of and in on with under near stone field cloud wall garden window morning road hill
		table letter market lamp bread horse winter door ladder basket candle carries follows opens holds turns finds old small`)
	random := rand.New(rand.NewPCG(uint64(n), 0))
	words := []string{"An otter"}
	for range 40 {
		words = append(words, vocabulary[random.IntN(len(vocabulary))])
	}
	content := page.Content{Type: page.HTML, Lang: "en", Title: fmt.Sprintf("Article no%d", n), Text: strings.Join(words, " ") + "."}
	return page.Page{URL: articleURL(n), Content: content}
}

func articles(from, to int) (pages []page.Page) {
	for n := from; n < to; n++ {
		pages = append(pages, article(n))
	}
	return pages
}

func (d *daemon) put(path store.Path, pages ...page.Page) {
	check(d.store.Update(func(tx *store.Tx) error {
		for _, p := range pages {
			must(tx.Put(must(store.Prepare(p)), path))
		}
		return nil
	}))
}

func (d *daemon) remove(n int) {
	must(d.store.AddOrder(store.RemovalOrder{URL: articleURL(n), Reason: page.Legal, Note: "test"}))
}

func (d *daemon) release() string {
	return must(d.releaser.Build(d.t.Context(), release.Request{Cause: release.Manual, Force: true, Note: "test"})).Version
}

// closeOdd limits the articles with odd numbers to a group.
func (d *daemon) closeOdd() {
	d.rights.Store(rights.NewRules([]rights.Rule{
		{Source: "https://example.org/", Folders: []string{"https://example.org/"}, Audience: rights.Audience{"staff"}},
		{Source: "https://example.org/0/", Folders: []string{"https://example.org/0/"}},
	}))
}

// published tries again, since a request to a stalled server may time out.
func (d *daemon) published() (h head) {
	d.t.Helper()
	eventually(d.t, "a head to be published", func() any {
		var err error
		h, err = d.publish(d.t.Context())
		return err
	})
	return h
}

// wantConfirmed asks again for as long as a stalled process may be taken for lost.
func (d *daemon) wantConfirmed(confirm func(context.Context) []Unconfirmed) {
	d.t.Helper()
	eventually(d.t, "a confirmation", func() any {
		if late := confirm(d.t.Context()); len(late) > 0 {
			return late
		}
		return nil
	})
}

// eventually waits until a check returns nil, and otherwise fails with what it last returned.
func eventually(t *testing.T, what string, check func() any) {
	t.Helper()
	var last any
	defer func() {
		if last != nil {
			t.Logf("at last: %+v", last)
		}
	}()
	clustertest.Eventually(t, what, func() bool {
		last = check()
		return last == nil
	})
}

// replica is a follower on a data folder of its own.
type replica struct {
	*Follower
	daemon  *daemon
	link    *clustertest.Link
	dir     string
	name    string
	program cluster.Program
	stop    func()

	// slept is added to both clocks, and setBack taken from the wall clock.
	slept, setBack atomic.Int64
	full           atomic.Bool
	site           atomic.Pointer[[]byte]
}

// newReplica returns one that has not been started.
func (d *daemon) newReplica(name string) *replica {
	r := &replica{daemon: d, link: d.servers.NewLink(), dir: d.t.TempDir(), name: name, program: program, stop: func() {}}
	d.t.Cleanup(func() {
		r.stop()
		if left := servetest.Find(d.t, "", r.dir+"/"); len(left) > 0 {
			d.t.Errorf("processes %v outlived Run", left)
		}
	})
	return r
}

// join returns a replica that has caught up.
func (d *daemon) join(name string) *replica {
	d.t.Helper()
	r := d.newReplica(name)
	r.start()
	r.wantSame()
	return r
}

func (r *replica) start() {
	conn := must(cluster.Connect(r.daemon.servers.Config(cluster.Replica, r.link.Addresses...), cluster.Replica))
	r.Follower = must(Open(Options{
		// One instance, so that a restart need not wait for its own name.
		Dir: r.dir, Config: config.Default(), Conn: conn, Identity: cluster.Identity{Name: r.name, Instance: r.dir, Program: r.program},
		ApplySite: func(site []byte) error {
			if r.site.Store(&site); string(site) == "wrong" {
				return errors.New("they are wrong")
			}
			return nil
		},
		now: func() moment {
			m, slept := now(), time.Duration(r.slept.Load())
			return moment{m.Wall.Add(slept - time.Duration(r.setBack.Load())), m.Boot, m.Uptime + slept}
		},
		free: func(dir string) (int64, error) {
			if r.full.Load() {
				return 0, nil
			}
			return disk.Free(dir)
		},
	}))
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	r.stop = func() {
		cancel()
		running.Wait()
		conn.Close()
	}
}

func (r *replica) restart() {
	r.stop()
	r.start()
}

var otters = index.Request{Query: "otter", Limit: 100}

func urls(result index.Result) (found []string) {
	for _, hit := range result.Hits {
		found = append(found, hit.URL)
	}
	slices.Sort(found)
	return found
}

// differs says how the replica's answers differ from the daemon's, for a stranger and for the operator.
func (r *replica) differs(request index.Request) any {
	for _, ctx := range []context.Context{r.daemon.t.Context(), rights.AsOperator(r.daemon.t.Context())} {
		check(r.daemon.releaser.CatchUp(ctx))
		want := must(r.daemon.releaser.Search(ctx, request))
		got, err := r.Search(ctx, request)
		if err != nil {
			return r.Report().Problem + "; " + err.Error()
		}
		if got.Version != want.Version || got.Total != want.Total || !slices.Equal(urls(got), urls(want)) {
			return fmt.Sprintf("version %s has %v, and the daemon's %s has %v", got.Version, urls(got), want.Version, urls(want))
		}
		for _, hit := range got.Hits {
			same := want.Hits[slices.IndexFunc(want.Hits, func(h index.Hit) bool { return h.URL == hit.URL })]
			if hit.Title != same.Title || hit.ByMeaning != same.ByMeaning || hit.Pinned != same.Pinned || !reflect.DeepEqual(hit.Snippet, same.Snippet) {
				return fmt.Sprintf("a hit is %+v, and the daemon's %+v", hit, same)
			}
		}
	}
	return nil
}

// wantSame waits until the replica is healthy and answers as the daemon does.
func (r *replica) wantSame() {
	r.daemon.t.Helper()
	eventually(r.daemon.t, "the daemon's answers", func() any {
		if err := r.Healthy(r.daemon.t.Context()); err != nil {
			return r.Report().Problem + "; " + err.Error()
		}
		return r.differs(otters)
	})
}

// wantSameNow is for a replica that has confirmed.
func (r *replica) wantSameNow() {
	r.daemon.t.Helper()
	if difference := r.differs(otters); difference != nil {
		r.daemon.t.Fatal(difference)
	}
}

func (r *replica) wantHealth(kind error) {
	r.daemon.t.Helper()
	eventually(r.daemon.t, fmt.Sprint("the health ", kind), func() any {
		if err := r.Healthy(r.daemon.t.Context()); !errors.Is(err, kind) {
			return fmt.Sprint(err, "; ", r.Report().Problem)
		}
		return nil
	})
}

func (r *replica) wantProblem(words string) {
	r.daemon.t.Helper()
	eventually(r.daemon.t, words, func() any {
		if problem := r.Report().Problem; !strings.Contains(problem, words) {
			return problem
		}
		return nil
	})
}

func (r *replica) finds(n int) bool {
	return slices.Contains(urls(must(r.Search(r.daemon.t.Context(), otters))), articleURL(n))
}

func (r *replica) wantGone(n int) {
	r.daemon.t.Helper()
	clustertest.Eventually(r.daemon.t, "a page to go", func() bool {
		result, err := r.Search(r.daemon.t.Context(), otters) // it fails while a stalled replica catches up
		return err == nil && !slices.Contains(urls(result), articleURL(n))
	})
}

// wantVersions waits until the replica has processes and folders for just these.
func (r *replica) wantVersions(ids ...string) {
	r.daemon.t.Helper()
	eventually(r.daemon.t, "the versions", func() any {
		found := must(filepath.Glob(filepath.Join(r.dir, "versions", "*")))
		if len(found) != len(ids) || slices.ContainsFunc(ids, func(id string) bool { return !r.versions.isUp(id) }) {
			return found
		}
		return nil
	})
}

// cut returns once the replica has noticed.
func (r *replica) cut() {
	r.link.Cut()
	clustertest.Eventually(r.daemon.t, "the connection to end", func() bool { return !r.opts.Conn.IsConnected() })
}

// loseStreams is NATS coming back with an empty disk.
func (d *daemon) loseStreams() {
	node := d.servers.Nodes[0]
	node.Kill()
	check(os.RemoveAll(filepath.Join(node.Dir, "jetstream")))
	node.Start()
}
