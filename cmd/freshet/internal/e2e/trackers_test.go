package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"freshet/freshness/track"
)

// towpath is a blog whose feed has no hub.
type towpath struct {
	*site
	feed    string
	entries []string
}

func newTowpath(t *testing.T) *towpath {
	b := &towpath{site: newSite(t)}
	b.post("Backlog", "An otter, before anyone was watching.")
	return b
}

func (b *towpath) post(title, text string) string {
	address := b.page(fmt.Sprint("/posts/", len(b.entries)), title, text)
	b.entries = slices.Insert(b.entries, 0, entryOf(address, title, text))
	b.feed = b.serve("/feed.xml", "application/atom+xml", atomOf(b.entries...))
	return address
}

func (d *daemon) pingHub(feed string) {
	d.t.Helper()
	form := url.Values{"hub.mode": {"publish"}, "hub.url": {feed}}
	status, _ := exchange(http.MethodPost, d.url+"/hub", form.Encode(), "Content-Type", "application/x-www-form-urlencoded")
	wantStatus(d.t, "a publisher's ping", status, http.StatusNoContent)
}

func (in *install) deliveries() []track.Attempt {
	return decode[[]track.Attempt](in.t, in.do("track", "log", "--json"))
}

func (in *install) awaitSubscribers(n int) {
	eventually(in.t, "the subscriptions", func() bool { return len(decode[[]track.Subscriber](in.t, in.do("track", "list", "--json"))) == n })
}

// No run is scheduled, so only pushes can move the posts. With -v the test prints how long they took.
func TestAPostCascadesThroughTwoDaemonsThatFollowEachOther(t *testing.T) {
	t.Parallel()
	for _, route := range []string{"/track?q=otter", "/relay?feed="} {
		blog := newTowpath(t)
		const subscribersAllowed = "[hub]\nallow_networks = [\"127.0.0.0/8\"]"
		first, second := newInstall(t, loopbackAllowed, subscribersAllowed, quiet), newInstall(t, loopbackAllowed, subscribersAllowed, quiet)
		a := first.start("--own", "--trusted", "--relay", blog.feed)
		a.awaitHits("otter", 1)
		if strings.HasSuffix(route, "=") {
			route += url.QueryEscape(blog.feed)
		}
		b := second.start("--own", "--trusted", "--relay", a.url+route)
		b.awaitHits("otter", 1)
		first.do("add", "--own", "--trusted", b.url+"/relay?feed="+url.QueryEscape(a.url+route))
		first.do("crawl")
		first.awaitSubscribers(1)
		second.awaitSubscribers(1)

		const posts = 5
		var took []time.Duration
		for i := range posts {
			time.Sleep(time.Second) // the second is a guest at the blog, and keeps its pause
			blog.post(fmt.Sprint("Sighting ", i), "An otter at the weir.")
			began := time.Now()
			a.pingHub(blog.feed)
			a.awaitHits("otter", i+2)
			b.awaitHits("otter", i+2)
			took = append(took, time.Since(began).Round(time.Millisecond))
		}
		t.Logf("by %.6s, from the ping until both find the post: %v", route, took)
		for _, in := range []*install{first, second} {
			items := 0
			eventually(t, "the last delivery", func() bool {
				items = 0
				for _, attempt := range in.deliveries() {
					items += attempt.Items
				}
				return items >= posts
			})
			if items != posts {
				t.Errorf("%d posts led to %+v", posts, in.deliveries())
			}
		}
		first.do("audit")
		b.stop()
		a.stop()
	}
}

// receiver is a webhook that fails until it is opened.
type receiver struct {
	mu                 sync.Mutex
	open               bool
	bodies, signatures []string
}

func (r *receiver) serve(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bodies, r.signatures = append(r.bodies, string(body)), append(r.signatures, request.Header.Get("X-Hub-Signature"))
	if !r.open {
		w.WriteHeader(http.StatusBadGateway)
	}
}

func TestAWebhookHearsOfNightlyNewsAloneAndSurvivesAKill(t *testing.T) {
	t.Parallel()
	const query, secret, token = "otter -zqprivate", "zqsecret ř", "zqtoken"
	blog, hook, in := newTowpath(t), &receiver{}, newInstall(t, quiet)
	address := newSite(t).handle("/"+token, hook.serve)
	secretFile := writeFile(t, filepath.Join(t.TempDir(), "secret"), "\ufeff"+secret+"\r\n")
	id := decode[track.Added](t, in.do("track", "add", query, "--webhook", address, "--secret-file", secretFile, "--json")).ID
	in.do("add", "--own", blog.feed)
	in.do("crawl")
	in.do("import", writeFile(t, filepath.Join(t.TempDir(), "pages.jsonl"), `{"url":"https://example.org/","title":"Imported","text":"An otter from a file."}`))
	in.do("build")
	mentions(t, in.do("track", "preview", "otter"), "Backlog", "Imported")

	d := in.start()
	post, libel := blog.post("News", "An otter at the weir."), blog.post("Libel", "The otter stole my fish.")
	blog.post("Other", "A heron.")
	in.do("crawl", "--all")
	in.do("build")
	eventually(t, "a failed attempt", func() bool { return len(in.deliveries()) > 0 })
	mentions(t, in.do("track"), id, query, "1 delivery waiting")
	d.kill()
	output := d.output()

	in.do("remove", libel, "--reason", "legal", "--note", "a court's order")
	hook.mu.Lock()
	hook.open = true
	hook.mu.Unlock()
	d = in.start()
	eventually(t, "the delivery", func() bool { return strings.Contains(in.do("track", "log", id), "delivered") })
	in.do("build")
	in.do("rollback")
	if _, feed := d.get("/track?q=otter"); strings.Contains(feed, libel) || !strings.Contains(feed, post) {
		t.Errorf("the feed after the removal:\n%s", feed)
	}
	d.stop()

	last := len(hook.bodies) - 1
	failed, taken := decode[track.WebhookBody](t, hook.bodies[0]), decode[track.WebhookBody](t, hook.bodies[last])
	if len(failed.Pages) != 2 || len(taken.Pages) != 1 || taken.Pages[0].URL != post || taken.ID != failed.ID || *taken.Pages[0].Source != blog.url+"/" ||
		hook.signatures[last] != hubSignature("sha256", secret, hook.bodies[last]) || strings.Contains(in.do("track", "list"), "waiting") {
		t.Errorf("the webhook got %q, signed %q", hook.bodies, hook.signatures)
	}
	for _, private := range []string{"zqprivate", "zqsecret", token} {
		if files := filesWith(t, filepath.Join(in.dir, "journal"), private); len(files) > 0 || strings.Contains(output+d.output()+in.do("track", "log"), private) {
			t.Errorf("%s is in a log, or in %v", private, files)
		}
	}
	in.do("track", "remove", id)
	mentions(t, in.exits(1, "track", "remove", id).stderr, "freshet track list")
	mentions(t, in.exits(2, "track", "add", "--webhook", address).stderr, "--all")
	mentions(t, in.exits(1, "track", "add", "otter", "--webhook", "ftp://localhost/").stderr, "http or https")
}

// readTwice prints what feedparser makes of each feed, and the statuses of a second reading with each validator.
const readTwice = `
import sys, feedparser
for url in sys.argv[1:]:
    f = feedparser.parse(url)
    rels = sorted(l.rel for l in f.feed.links if l.rel in ("hub", "self"))
    again = [feedparser.parse(url, etag=f.etag).status, feedparser.parse(url, modified=f.modified).status]
    e = f.entries[0]
    print(f.version, f.get("bozo_exception"), len(f.entries), e.id == e.link, "source" in e, f.feed.updated == e.updated, *rels, *again)
`

func TestFeedparserReadsOurFeedsAndGets304TheSecondTime(t *testing.T) {
	t.Parallel()
	const python = "/usr/bin/python3"
	if exec.Command(python, "-c", "import feedparser").Run() != nil {
		t.Skip("needs Debian's python3-feedparser")
	}
	blog, in := newTowpath(t), newInstall(t, quiet)
	d := in.start("--own", "--trusted", "--relay", blog.feed)
	d.awaitHits("otter", 1)
	blog.post(`Vydra & <b>"žába"</b>`, "An otter <script>alert(1)</script> ]]> at the weir.")
	d.pingHub(blog.feed)
	eventually(t, "the post to be news", func() bool { return strings.Contains(in.do("track", "preview", "--all"), "Vydra") })

	args, want := []string{"-c", readTwice}, ""
	for route, entries := range map[string]int{"/track?q=otter&": 2, "/track?": 1, "/relay?feed=" + url.QueryEscape(blog.feed) + "&": 2} {
		for format, version := range map[string]string{"atom": "atom10", "rss": "rss20"} {
			args = append(args, d.url+route+"format="+format)
			want += fmt.Sprintf("%s None %d True True True hub self 304 304\n", version, entries)
		}
	}
	reader := exec.CommandContext(t.Context(), python, args...)
	reader.Env = []string{} // no proxy
	if got, err := reader.CombinedOutput(); err != nil || string(got) != want {
		t.Errorf("for %q: %v\n%s\nwant\n%s", args[2:], err, got, want)
	}
}
