package replica

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"freshet/internal/cluster"
	"freshet/internal/cluster/clustertest"
	"freshet/internal/config"
	"freshet/internal/formatversion"
)

const hour = int64(time.Hour)

func (r *replica) wantClosed(kind error) {
	r.daemon.t.Helper()
	r.wantHealth(kind)
	if _, err := r.Search(r.daemon.t.Context(), otters); !errors.Is(err, kind) {
		r.daemon.t.Fatalf("a search ends in %v, want: %v", err, kind)
	}
}

func TestAReplicaThatIsCutOffStopsAtTheLimit(t *testing.T) {
	d := newDaemon(t, 10)
	r := d.join("r")
	r.cut()
	d.remove(1)
	began := time.Now()
	late := d.Confirm(t.Context())
	if len(late) != 1 || late[0].Name != "r" || late[0].Until.After(time.Now().Add(24*time.Hour)) || late[0].Until.Before(began.Add(23*time.Hour)) {
		t.Errorf("unconfirmed: %+v", late)
	}

	r.slept.Add(23 * hour)
	if err := r.Healthy(t.Context()); err != nil || !r.finds(2) {
		t.Errorf("within the limit: %v", err)
	}
	r.restart()
	r.wantHealth(ErrUnsure)
	if !r.finds(2) {
		t.Error("after a restart it does not answer from its copy")
	}

	r.stop()
	r.slept.Add(2 * hour)
	r.setBack.Add(25 * hour)
	r.start()
	r.wantClosed(ErrSilent)

	r.link.Mend()
	clustertest.Eventually(t, "it to answer", func() bool { return r.Ready() == nil })
	r.wantSameNow()
}

func TestOnlyTheDaemonRenewsTheLimit(t *testing.T) {
	d := newDaemon(t, 10)
	r := d.join("r")
	r.stop()
	d.remove(1)
	if late := d.Confirm(t.Context()); len(late) != 1 {
		t.Errorf("a stopped replica has confirmed: %+v", late)
	}
	d.stop()

	r.start()
	// If NATS stalls, it answers from its copy meanwhile.
	clustertest.Eventually(t, "it to answer", func() bool { return r.Ready() == nil && !errors.Is(r.Healthy(t.Context()), ErrUnsure) })
	if r.finds(1) {
		t.Error("it answers before it has caught up from NATS")
	}
	r.wantHealth(nil)
	unknown := d.newReplica("new")
	unknown.start()
	unknown.wantProblem("not been in touch with the daemon")
	unknown.wantClosed(ErrNoCopy)

	r.slept.Add(25 * hour)
	check(d.command(func() { d.remove(2) }))
	r.wantClosed(ErrSilent)
	d.start()
	r.wantSame()
	unknown.wantSame()
}

func TestADaemonThatCannotPublishRenewsNothing(t *testing.T) {
	d := newDaemon(t, 10)
	r := d.join("r")
	js := d.servers.Connect(cluster.Daemon).JetStream
	settings := must(js.Stream(t.Context(), streamName)).CachedInfo().Config
	settings.MaxMsgSize = 1
	must(js.UpdateStream(t.Context(), settings))
	d.remove(1)
	if late := d.Confirm(t.Context()); len(late) != 1 || d.Problem() == nil {
		t.Errorf("%v have not confirmed and the problem is %v", late, d.Problem())
	}
	check(d.turn.take(t.Context()))
	d.mu.Lock()
	d.asOf = d.asOf.Add(-25 * time.Hour)
	d.mu.Unlock()
	d.turn.release()
	for _, nap := range []int64{0, 25 * hour} { // each time until it has had a word that was asked for afterwards
		r.slept.Add(nap)
		from := r.opts.now().Uptime
		clustertest.Eventually(t, "the daemon's word", func() bool {
			r.mu.Lock()
			defer r.mu.Unlock()
			return r.latest.asked.Uptime > from
		})
	}
	r.wantClosed(ErrSilent)
	settings.MaxMsgSize = -1
	must(js.UpdateStream(t.Context(), settings))
	r.wantSame()
}

func TestALostReplicaIsNotWaitedFor(t *testing.T) {
	d := newDaemon(t, 0)
	r := d.newReplica("r")
	r.start()
	d.wantConfirmed(d.Confirm)
	clustertest.Eventually(t, "it to be listed", d.wanted)
	p := &Publisher{opts: d.opts, Patience: time.Hour}
	p.running.Store(new(time.Now().Add(-time.Hour)))
	lost := d.opts.Roster.Replicas()[0]
	lost.State = cluster.Lost
	if err := p.ask(t.Context(), lost, question{Wait: time.Hour}); err == nil || !strings.Contains(err.Error(), "stopped reporting") {
		t.Errorf("asking it ends in: %v", err)
	}
}

func TestARosterFromABackupPromisesNoEarlyEnd(t *testing.T) {
	p := NewPublisher(PublisherOptions{Dir: t.TempDir(), Config: config.Default(), Roster: &cluster.Roster{}})
	if until := p.answersUntil(cluster.Peer{Seen: time.Now().AddDate(0, 0, -7)}); until.Before(p.started.Add(24 * time.Hour)) {
		t.Errorf("a replica that the lost daemon may just have renewed is said to stop at %v", until)
	}
}

func TestARefusedReplicaSaysWhy(t *testing.T) {
	d := newDaemon(t, 10)
	r := d.join("r")
	r.stop()
	d.remove(1)
	head := d.published()
	r.program.Protocol++
	r.start()
	r.wantHealth(ErrUnsure)
	r.wantProblem("install the same version on both")
	if r.current().Serial >= head.Serial {
		t.Error("it follows what it may misread")
	}
	if late := d.Confirm(t.Context()); len(late) != 1 {
		t.Errorf("it has confirmed: %+v", late)
	}
}

func TestOnlyTheDaemonWritesAndOnlyReplicasRead(t *testing.T) {
	d := newDaemon(t, 1)
	d.join("r")
	read := func(ctx context.Context, c *cluster.Conn) { _, _ = c.JetStream.Stream(ctx, streamName) }
	for _, denied := range []struct {
		role cluster.Role
		try  func(context.Context, *cluster.Conn)
	}{
		{cluster.Worker, read},
		{cluster.TrustedWorker, read},
		{cluster.Worker, func(_ context.Context, c *cluster.Conn) { _, _ = c.SubscribeSync(confirmSubject + "r") }},
		{cluster.Worker, func(_ context.Context, c *cluster.Conn) { _, _ = c.SubscribeSync(recallSubject) }},
		{cluster.TrustedWorker, func(_ context.Context, c *cluster.Conn) { _ = c.Publish(recallSubject, nil) }},
		{cluster.Worker, func(_ context.Context, c *cluster.Conn) { _ = c.Publish("freshet.hello.replica", nil) }},
		{cluster.Replica, func(_ context.Context, c *cluster.Conn) { _ = c.Publish(recordSubject+"head.0", nil) }},
		{cluster.Replica, func(ctx context.Context, c *cluster.Conn) { _ = c.JetStream.DeleteStream(ctx, streamName) }},
		{cluster.Replica, func(ctx context.Context, c *cluster.Conn) {
			_, _ = c.JetStream.CreateConsumer(ctx, streamName, jetstream.ConsumerConfig{})
		}},
	} {
		c := d.servers.Connect(denied.role)
		go denied.try(t.Context(), c)
		clustertest.Eventually(t, "NATS to deny the "+string(denied.role), func() bool { return c.Problem() != nil })
	}
}

func TestANewerCopyIsRefused(t *testing.T) {
	for _, name := range []string{keyName, headName, silenceName} {
		dir := t.TempDir()
		folder := copyDir(dir + "/" + copyFolder)
		check(errors.Join(folder.create(), os.WriteFile(folder.path(name), []byte(`{"format": 2}`), 0o600)))
		if _, err := Open(Options{Dir: dir}); !errors.Is(err, formatversion.ErrTooNew) {
			t.Errorf("with a newer %s: %v", name, err)
		}
	}
}

func TestNoClockShortensASilence(t *testing.T) {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	before := moment{noon, "boot", 5 * time.Hour}
	for name, c := range map[string]struct {
		later moment
		want  time.Duration
	}{
		"an hour":                     {moment{noon.Add(time.Hour), "boot", 6 * time.Hour}, time.Hour},
		"the clock set back":          {moment{noon.Add(-time.Hour), "boot", 6 * time.Hour}, time.Hour},
		"a paused virtual machine":    {moment{noon.Add(time.Hour), "boot", 5 * time.Hour}, time.Hour},
		"a reboot":                    {moment{noon.Add(time.Hour), "other", time.Minute}, time.Hour},
		"a reboot and a slow clock":   {moment{noon.Add(time.Minute), "other", time.Hour}, time.Hour},
		"a reboot into an early time": {moment{noon.Add(-time.Second), "other", time.Minute}, forever},
	} {
		if got := (silence{At: before}).at(c.later).Changes; got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}
