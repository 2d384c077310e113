package replica

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"freshet/index"
	"freshet/index/embed"
	"freshet/index/embed/embedtest"
	"freshet/index/meaning"
	"freshet/internal/cluster"
	"freshet/internal/cluster/blobs"
	"freshet/internal/cluster/clustertest"
	"freshet/internal/config"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/serve/servetest"
)

func TestAReplicaThatCannotGetTheNewVersion(t *testing.T) {
	d := newDaemon(t, 10)
	d.config.Index.Keep, d.config.Cluster.MaxSilence.Duration = 2, 30*time.Minute
	d.stop()
	d.start()
	r := d.join("r")
	old := r.Report().Replica.Live
	r.full.Store(true)
	d.remove(1)
	for n := range 2 { // the daemon trims the removal from its log
		d.put(store.Nightly, article(10+n))
		d.wantConfirmed(d.Confirm)
		d.release()
	}
	d.remove(2)
	d.wantConfirmed(d.Confirm)
	r.wantProblem("no space left")

	// Its search process starts again from its own log.
	servetest.Signal(t, "", r.dir+"/", 9)
	r.wantGone(2)
	if report := r.Report().Replica; r.finds(1) || r.finds(2) || !r.finds(3) || r.Healthy(t.Context()) != nil {
		t.Errorf("on the old version: %+v", report)
	}
	if r.versions.server.Answering() != old {
		t.Error("it has left the old version")
	}

	// The new versions may lack pages that no change removes, so it cannot stay behind for ever.
	r.slept.Add(2 * hour)
	r.wantClosed(ErrCatchingUp)
	r.full.Store(false)
	r.versions.wake.Notify()
	r.wantSame()
}

func TestAReplicaThatHasMissedTrimmedChangesDoesNotAnswer(t *testing.T) {
	d := newDaemon(t, 10)
	d.config.Index.Keep = 2
	d.releaser.Configure(d.config)
	r := d.join("r")
	r.cut()
	r.full.Store(true)
	d.remove(1)
	d.release()
	d.release()
	d.published()
	r.link.Mend()
	r.wantProblem("no space left")
	r.restart()
	r.wantProblem("no space left")
	if r.Ready() == nil {
		t.Error("it answers from a version that has the removed page")
	}
	r.full.Store(false)
	r.wantSame()
}

func TestAStuckUploadHoldsUpNoRemovalOrRollback(t *testing.T) {
	d := newDaemon(t, 10)
	r := d.join("r")
	check(d.files.turn.take(t.Context()))
	d.put(store.Nightly, article(10))
	d.release()
	d.remove(1)
	d.wantConfirmed(d.Confirm)
	if err := r.Healthy(t.Context()); err != nil || r.finds(1) || r.finds(10) {
		t.Errorf("while it waits for the files: %v", err)
	}
	must(d.releaser.Rollback(t.Context()))
	d.wantConfirmed(d.ConfirmLive)
	r.wantSameNow()
	d.files.turn.release()
}

func TestARemovalHoldsOnADiskThatTakesNothing(t *testing.T) {
	d := newDaemon(t, 10)
	r := d.join("r")
	must(os.Stat(r.copy.path(silenceName)))
	check(os.Remove(r.log.dir))
	d.remove(1)
	d.wantConfirmed(d.Confirm)
	r.wantSameNow()
	r.wantProblem("save its copy")

	r.cut()
	r.restart()
	r.wantClosed(ErrNoCopy)
	r.link.Mend()
	r.wantSame()
}

func spoil(path string) {
	file := must(os.OpenFile(path, os.O_WRONLY, 0))
	must(file.WriteAt([]byte("spoilt"), must(file.Stat()).Size()/2))
	check(file.Close())
}

func TestWhatIsDamagedIsFetchedAgain(t *testing.T) {
	d := newDaemon(t, 10)
	d.remove(1)
	r := d.join("r")
	m := r.current().versions[0]
	dir := r.versions.folder(m.ID)
	intact := func() bool {
		_, err := index.Verify(dir)
		return err == nil
	}

	// The copy in NATS is damaged too.
	objects := must(d.servers.Connect(cluster.Daemon).JetStream.ObjectStore(t.Context(), blobs.Index))
	for _, object := range must(objects.List(t.Context())) {
		must(objects.PutBytes(t.Context(), object.Name, []byte("spoilt")))
	}
	spoil(filepath.Join(dir, slices.MaxFunc(m.Files, func(a, b index.File) int { return int(a.Bytes - b.Bytes) }).Path))
	clustertest.Eventually(t, "the version to be whole", intact)
	r.wantSame()

	for _, pattern := range []string{changesFolder + "/*", partsFolder + "/*", headName, servingName, keyName} {
		r.stop()
		spoil(must(filepath.Glob(r.copy.path(pattern)))[0])
		r.start()
		r.wantSame()
	}
}

func TestAManifestCannotWriteOutsideItsFolder(t *testing.T) {
	dir := t.TempDir()
	f := must(Open(Options{Dir: filepath.Join(dir, "data")}))
	for _, m := range []index.Manifest{
		{ID: "../../outside"},
		{ID: "v", Files: []index.File{{Path: "../../../outside/file"}}},
		{ID: "v", Files: []index.File{{Path: dir + "/outside/file"}}},
		{ID: "v", Model: &embed.Spec{ID: "../../outside", URL: "http://127.0.0.1"}},
		{ID: "v", Model: &embed.Spec{ID: "0", Checksum: "../../outside"}},
	} {
		err := f.versions.fetch(t.Context(), m)
		if err == nil || errors.Is(err, blobs.ErrMissing) || errors.Is(err, errNoKey) || len(must(os.ReadDir(dir))) != 1 {
			t.Errorf("%+v: %v", m, err)
		}
	}
}

func TestBothSidesSayThatOpenSearchIsNotForReplicas(t *testing.T) {
	d := newDaemon(t, 10)
	r := d.join("r")
	d.stop()
	d.open()
	onCluster := r.current().versions[0]
	onCluster.ID, onCluster.Engine = "20990101-000000.000", config.OpenSearch
	dir := filepath.Join(d.dir, "versions", onCluster.ID)
	check(errors.Join(os.Mkdir(dir, 0o700), onCluster.Write(dir)))
	d.opts.Versions = func() (string, string, bool) { return onCluster.ID, r.current().versions[0].ID, true }
	d.published()
	r.wantClosed(ErrCannot)
	if !errors.Is(d.Problem(), ErrCannot) {
		t.Errorf("the daemon says: %v", d.Problem())
	}
}

func TestNoFitVersionIsNotAnEmptyIndex(t *testing.T) {
	d := newDaemon(t, 0)
	r := d.newReplica("r")
	r.start()
	r.wantHealth(index.ErrNoVersion)
	d.stop()
	d.open()
	d.opts.Versions = func() (string, string, bool) { return "", "", true }
	d.published()
	r.wantClosed(ErrCatchingUp)
}

func TestSearchByMeaningFollows(t *testing.T) {
	d := newDaemon(t, 0)
	spec := embedtest.Choose(t, d.dir, "otter lutra", "badger meles")
	embedder := must(embed.Open(spec))
	defer embedder.Close()
	vectors := must(meaning.OpenWriter(d.releaser.Model(&spec).Vectors))
	defer vectors.Close()
	put := func(path store.Path, pages ...page.Page) {
		d.put(path, pages...)
		for _, p := range pages {
			must(vectors.Embed(t.Context(), embedder, meaning.Cut(&p)))
		}
	}
	put(store.Nightly, articles(0, 5)...)
	d.release()
	r := d.join("r")
	wantByMeaning := func(query string, hits int) {
		t.Helper()
		request := index.Request{Query: query, Limit: 20}
		eventually(t, "the daemon's answer", func() any { return r.differs(request) })
		if got := must(r.Search(t.Context(), request)); len(got.Hits) != hits || !got.Hits[0].ByMeaning {
			t.Fatalf("%s finds %v", query, urls(got))
		}
	}
	wantByMeaning("lutra", 5)

	badger := article(6)
	badger.Text = strings.Replace(badger.Text, "otter", "badger", 1)
	put(store.Fast, badger)
	wantByMeaning("meles", 1)

	weights := filepath.Join(r.versions.models.here(&spec).Dir, "model.safetensors")
	spoil(weights)
	clustertest.Eventually(t, "the model to be whole", func() bool { return r.versions.models.here(&spec).Check() == nil })

	check(embed.ChooseNone(d.dir))
	d.release()
	d.release()
	clustertest.Eventually(t, "the model to be deleted", func() bool {
		return len(must(filepath.Glob(r.dir+"/models/*")))+len(must(filepath.Glob(r.dir+"/vectors/*"))) == 0
	})
}

func TestAFileOfVectorsIsCopiedAsItGrows(t *testing.T) {
	t.Parallel()
	servers, k := clustertest.Start(t, 1), must(newKey())
	u, bucket := newUploader(nil), k.bucket(servers.Connect(cluster.Daemon))
	f := must(Open(Options{Dir: t.TempDir(), Conn: servers.Connect(cluster.Replica)}))
	f.key.Store(k)
	original, copied := filepath.Join(t.TempDir(), "vectors"), filepath.Join(f.opts.Dir, "vectors", "copy")
	var known shelved
	var data []byte
	// follow returns how many bytes were put.
	follow := func(ctx context.Context) (sent int64) {
		check(errors.Join(os.WriteFile(original, data, 0o600), known.cut(original)))
		var pieces []blobs.File
		for _, p := range known.pieces {
			pieces = append(pieces, p.File)
		}
		missing := must(bucket.Keep(ctx, pieces))
		check(u.putMissing(ctx, bucket, known.pieces, missing, nil))
		check(f.versions.models.ensureVectors(ctx, copied, pieces))
		if !bytes.Equal(must(os.ReadFile(copied)), data) {
			t.Fatalf("the copy of %d bytes differs", len(data))
		}
		for _, p := range missing {
			sent += p.Bytes
		}
		return sent
	}
	grow := func(bytes int) {
		more := make([]byte, bytes)
		must(rand.Read(more))
		data = append(data, more...)
	}
	grow(64)
	follow(t.Context())
	first := must(os.Open(copied))
	defer first.Close()
	for _, bytes := range []int{400, 20 << 10, 300 << 10, 4 << 20} {
		grow(bytes)
		follow(t.Context())
	}
	grow(400)
	if sent := follow(t.Context()); sent > 16<<10 || !os.SameFile(must(first.Stat()), must(os.Stat(copied))) {
		t.Errorf("one more row took %d bytes, or another file", sent)
	}
	for _, rewritten := range [][]byte{data[:len(data)-400], data[400:]} {
		before := must(os.Open(copied))
		defer before.Close()
		data = rewritten
		if follow(t.Context()); os.SameFile(must(before.Stat()), must(os.Stat(copied))) {
			t.Error("a file that search processes have mapped was changed in place")
		}
	}
}

func TestAFullBucketIsReported(t *testing.T) {
	d := newDaemon(t, 10)
	js := d.servers.Connect(cluster.Daemon).JetStream
	must(js.CreateObjectStore(t.Context(), jetstream.ObjectStoreConfig{Bucket: blobs.Index, MaxBytes: 2000}))
	r := d.newReplica("r")
	r.start()
	clustertest.Eventually(t, "the daemon to say so", func() bool {
		return d.Problem() != nil && strings.Contains(d.Problem().Error(), "enough disk")
	})
	r.wantProblem("not in NATS")
	d.remove(1)
	d.wantConfirmed(d.Confirm)
	must(js.UpdateObjectStore(t.Context(), jetstream.ObjectStoreConfig{Bucket: blobs.Index}))
	r.wantSame()
}
