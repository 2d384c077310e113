package blobs_test

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"freshet/internal/cluster"
	"freshet/internal/cluster/blobs"
	"freshet/internal/cluster/clustertest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func random(size int) (blobs.File, []byte) {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return must(blobs.Describe(bytes.NewReader(data))), data
}

func TestBucket(t *testing.T) {
	servers, ctx := clustertest.Start(t, 1), t.Context()
	daemon := servers.Connect(cluster.Daemon)
	sealed := must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(make([]byte, 32)))))
	writer := blobs.Bucket{Conn: daemon, Name: blobs.Index, Cipher: sealed}
	reader := blobs.Bucket{Conn: servers.Connect(cluster.Replica), Name: blobs.Index, Cipher: sealed}
	stored := func() uint64 { return must(daemon.JetStream.Stream(ctx, "OBJ_"+blobs.Index)).CachedInfo().State.Msgs }
	small, smallData := random(100)

	if err := reader.Get(ctx, small, io.Discard); !errors.Is(err, blobs.ErrMissing) {
		t.Errorf("with no bucket: %v", err)
	}
	for _, size := range []int{0, 4 << 20, 5<<20 + 1} {
		f, data := random(size)
		var got bytes.Buffer
		if err := errors.Join(writer.Put(ctx, f, bytes.NewReader(data)), reader.Get(ctx, f, &got)); err != nil || !bytes.Equal(got.Bytes(), data) {
			t.Fatalf("%d bytes came back as %d: %v", size, got.Len(), err)
		}
		if err := writer.Put(ctx, f, bytes.NewReader(nil)); err != nil {
			t.Errorf("a file that is there was read again: %v", err)
		}
	}

	wrong, data := random(5 << 20)
	data[0]++
	before := stored()
	if err := writer.Put(ctx, wrong, bytes.NewReader(data)); !errors.Is(err, blobs.ErrDamaged) || stored() != before {
		t.Errorf("a damaged file left %d messages: %v", stored()-before, err)
	}

	must(daemon.JetStream.Publish(ctx, "$O."+blobs.Index+".C.stray", []byte("left by a crash")))
	if err := writer.Put(ctx, small, bytes.NewReader(smallData)); err != nil {
		t.Fatal(err)
	}
	if missing := must(writer.Keep(ctx, []blobs.File{small, wrong})); !slices.Equal(missing, []blobs.File{wrong}) || stored() != 2 {
		t.Errorf("%v are missing and %d messages left; want only the two of one small file", missing, stored())
	}
	stream := must(daemon.JetStream.Stream(ctx, "OBJ_"+blobs.Index))
	if bytes.Contains(must(stream.GetLastMsgForSubject(ctx, "$O.*.C.*")).Data, smallData) {
		t.Error("the file rests in clear")
	}
	if err := stream.Purge(ctx, jetstream.WithPurgeSubject("$O.*.C.*")); err != nil {
		t.Fatal(err)
	}
	if err := reader.Get(ctx, small, io.Discard); !errors.Is(err, blobs.ErrDamaged) {
		t.Errorf("without its chunks: %v", err)
	}
}

func TestWhoMayReadAndWrite(t *testing.T) {
	servers := clustertest.Start(t, 1)
	f, data := random(100)
	for _, name := range []string{blobs.Models, blobs.Index} {
		if err := (blobs.Bucket{Conn: servers.Connect(cluster.Daemon), Name: name}).Put(t.Context(), f, bytes.NewReader(data)); err != nil {
			t.Fatal(err)
		}
	}
	wantDenied := func(role cluster.Role, name string, try func(context.Context, blobs.Bucket) error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		b := blobs.Bucket{Conn: servers.Connect(role), Name: name}
		go func() { _ = try(ctx, b) }()
		clustertest.Eventually(t, "NATS to deny the "+string(role), func() bool { return b.Conn.Problem() != nil })
	}
	for _, role := range []cluster.Role{cluster.Worker, cluster.TrustedWorker} {
		if err := (blobs.Bucket{Conn: servers.Connect(role), Name: blobs.Models}).Get(t.Context(), f, io.Discard); err != nil {
			t.Errorf("a %s cannot read a model: %v", role, err)
		}
		wantDenied(role, blobs.Index, func(ctx context.Context, b blobs.Bucket) error { return b.Get(ctx, f, io.Discard) })
		wantDenied(role, blobs.Models, func(ctx context.Context, b blobs.Bucket) error { return b.Delete(ctx, f) })
	}
	other, data := random(100)
	wantDenied(cluster.Replica, blobs.Index, func(ctx context.Context, b blobs.Bucket) error { return b.Put(ctx, other, bytes.NewReader(data)) })
}
