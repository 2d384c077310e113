package replica

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"freshet/index"
	"freshet/internal/cluster"
	"freshet/internal/cluster/blobs"
	"freshet/internal/cluster/clustertest"
	"freshet/internal/page"
	"freshet/internal/store"
)

func TestAReplicaFollowsEveryKindOfChange(t *testing.T) {
	d := newDaemon(t, 20)
	js := d.servers.Connect(cluster.Daemon).JetStream
	if _, err := js.Stream(t.Context(), streamName); !errors.Is(err, jetstream.ErrStreamNotFound) {
		t.Errorf("with no replica, the daemon has published: %v", err)
	}
	r := d.join("r")
	first := r.Report().Replica.Live

	const token = "token-of-a-private-feed"
	large := article(20)
	large.Feed = "https://example.org/feed?" + token
	for range 30_000 { // more than a message, even when compressed
		large.Links = append(large.Links, page.Link{URL: "https://example.org/" + rand.Text()})
	}
	d.put(store.Fast, large)
	d.remove(3)
	d.curation.Store(&index.Curation{Pins: map[string][]string{index.PinKey("otter"): {articleURL(4)}}})
	d.closeOdd()
	site := bytes.Repeat([]byte(token), 100_000)
	d.site.Store(&site)
	d.wantConfirmed(d.Confirm)
	r.wantSameNow()
	if !r.finds(20) || r.finds(5) || !bytes.Equal(*r.site.Load(), site) {
		t.Error("it lacks the fresh page, the rights or the site")
	}

	d.remove(2) // nobody asks for a confirmation
	r.wantGone(2)

	d.put(store.Nightly, article(22))
	second := d.release()
	d.wantConfirmed(d.AwaitLive)
	r.wantSameNow()
	r.wantVersions(second, first)
	shared := 0
	for _, f := range must(index.ReadManifest(r.versions.folder(first))).Files {
		if other, err := os.Stat(filepath.Join(r.versions.folder(second), f.Path)); err == nil && os.SameFile(other, must(os.Stat(filepath.Join(r.versions.folder(first), f.Path)))) {
			shared++
		}
	}
	if shared == 0 {
		t.Error("the versions share no file")
	}

	must(d.releaser.Rollback(t.Context()))
	d.wantConfirmed(d.ConfirmLive)
	r.wantSameNow()
	check(filepath.WalkDir(d.servers.Nodes[0].Dir, func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(token)) || bytes.Contains(data, []byte("example.org")) {
			t.Errorf("%s holds a secret", path)
		}
		return nil
	}))

	// What neither live nor standby needs leaves the replica, and NATS.
	d.config.Index.Keep = 2
	d.releaser.Configure(d.config)
	third, fourth := d.release(), d.release()
	r.wantVersions(fourth, third)
	eventually(t, "NATS to be tidied", func() any {
		r.wake.Notify()
		files, kept := map[blobs.File]bool{}, uint64(0)
		for _, f := range uploadsOf(d.dir, r.current().versions) {
			files[f.File] = true
		}
		for f := range files {
			kept += min(1, uint64(f.Bytes))
		}
		log := must(must(js.Stream(t.Context(), streamName)).Info(t.Context(), jetstream.WithSubjectFilter(recordSubject+"log.>"))).State.Subjects
		objects := must(js.Stream(t.Context(), "OBJ_"+blobs.Index)).CachedInfo().State.NumSubjects
		if own := must(os.ReadDir(r.log.dir)); len(log) > 0 || objects != 2*kept || len(own) > 0 {
			return []any{log, objects, kept, own}
		}
		return nil
	})
}

func TestCommandsReachAReplicaWithNoDaemon(t *testing.T) {
	d := newDaemon(t, 10)
	r := d.join("r")
	d.stop()

	check(d.command(func() {
		d.remove(1)
		d.wantConfirmed(d.Confirm)
		r.wantSameNow()
	}))
	var built string
	check(d.command(func() {
		d.put(store.Nightly, article(10))
		built = d.release()
	}))
	clustertest.Eventually(t, "the new version", func() bool { return r.Report().Replica.Live == built })

	d.link.Cut()
	err := d.command(func() {
		d.remove(2)
		if late := d.Confirm(t.Context()); len(late) != 1 || !strings.Contains(late[0].Reason, "no NATS server") {
			t.Errorf("with NATS down: %+v", late)
		}
	})
	if err == nil {
		t.Error("the command does not say that it could not publish")
	}
	if err := d.command(func() {}); err != nil {
		t.Errorf("a command that changes nothing needs NATS: %v", err)
	}
	d.link.Mend()
	d.start()
	r.wantGone(2)
}

func TestLostStreamsAreFilledAgain(t *testing.T) {
	d := newDaemon(t, 10)
	r := d.join("r")
	for n := range 2 {
		d.remove(n)
		d.wantConfirmed(d.Confirm)
	}
	r.cut()
	d.remove(2)
	d.loseStreams()
	r.link.Mend()
	r.wantGone(2) // from the middle of a batch
	d.join("new")

	// A hole is mended too.
	r.cut()
	d.remove(3)
	h := d.published()
	js := d.servers.Connect(cluster.Daemon).JetStream
	check(must(js.Stream(t.Context(), streamName)).Purge(t.Context(), jetstream.WithPurgeSubject(recordSubject+"log.*."+fmt.Sprint(h.Log.Revision)+".*")))
	d.remove(4)
	r.link.Mend()
	r.wantGone(4)
	r.wantSameNow()

	// So is a batch that has been written over.
	r.cut()
	d.remove(5)
	h = d.published()
	batch := must(must(js.Stream(t.Context(), streamName)).GetLastMsgForSubject(t.Context(), fmt.Sprint(recordSubject, "log.*.", h.Log.Revision, ".0")))
	must(js.Publish(t.Context(), batch.Subject, []byte("spoilt")))
	d.remove(6)
	r.link.Mend()
	r.wantGone(6)
	r.wantSameNow()
}

func TestAStoreThatHasGoneBackReplacesTheCopy(t *testing.T) {
	for name, lost := range map[string][]string{"a snapshot": nil, "a backup": {"admin", "versions"}} {
		t.Run(name, func(t *testing.T) {
			d := newDaemon(t, 10)
			r := d.join("r")
			d.stop()
			saved := t.TempDir()
			check(os.CopyFS(saved, os.DirFS(d.dir)))
			d.start()
			d.put(store.Fast, articles(10, 13)...)
			d.put(store.Nightly, articles(13, 16)...)
			d.release()
			r.wantSame()

			// The restored store gives the same revisions to other pages, and overtakes the replica unseen.
			r.cut()
			d.stop()
			for _, name := range lost {
				check(os.RemoveAll(filepath.Join(saved, name)))
			}
			d.dir = saved
			d.start()
			d.put(store.Fast, articles(20, 30)...)
			if lost != nil {
				d.release()
			}
			r.link.Mend()
			r.wantSame()
			r.restart()
			r.wantSame()
		})
	}
}

func TestAnOlderStateIsNotTaken(t *testing.T) {
	d := newDaemon(t, 10)
	r := d.join("r")
	old := d.published()
	d.remove(1)
	d.wantConfirmed(d.Confirm)
	d.stop()
	w := must(openWriter(t.Context(), d.servers.Connect(cluster.Daemon), d.key, program))
	check(w.put(t.Context(), headRecord, must(encode(old)).data))
	r.wake.Notify()
	r.wantProblem("older state")
	if r.finds(1) {
		t.Error("the removed page is back")
	}

	// A daemon whose clock has been set back is believed, since it speaks for itself.
	if r.isNewer(head{Term: "new", Serial: 1}, r.current().head) {
		t.Error("a lower serial counts as newer")
	}
	r.welcomed(now().Wall, cluster.Welcome{Word: &cluster.Word{Key: d.key.secret, Term: "new", Serial: 1}})
	if !r.isNewer(head{Term: "new", Serial: 1}, r.current().head) {
		t.Error("the daemon's own term does not count as newer")
	}
}

func TestNoSearchMixesTwoStates(t *testing.T) {
	d := newDaemon(t, 10)
	r := d.join("r")
	asked := 0
	found := must(answer(t.Context(), r.Follower, func() (index.Result, error) {
		result, err := r.versions.server.Search(t.Context(), otters)
		if asked++; asked == 1 {
			d.closeOdd()
			d.wantConfirmed(d.Confirm)
		}
		return result, err
	}))
	if found.Total != 5 {
		t.Errorf("a search that was under way found %v", urls(found))
	}
}

func TestRemovalsGoOnWhileTheSiteFails(t *testing.T) {
	d := newDaemon(t, 10)
	r := d.join("r")
	d.site.Store(nil)
	d.remove(1)
	if late := d.Confirm(t.Context()); len(late) != 1 || d.Problem() == nil {
		t.Errorf("without the site, %v have not confirmed and the problem is %v", late, d.Problem())
	}
	r.wantGone(1)

	d.site.Store(new([]byte("wrong")))
	r.wantProblem("they are wrong")
	if r.Ready() == nil || len(d.Confirm(t.Context())) != 1 {
		t.Error("it answers or confirms under settings that it could not use")
	}
	d.site.Store(new([]byte("right")))
	r.wantSame()
}
