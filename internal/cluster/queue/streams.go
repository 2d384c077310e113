package queue

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"freshet/internal/cluster"
	"freshet/internal/timeutil"
)

const (
	// MaxBytes bounds one job or result.
	MaxBytes = 128 << 20
	// maxInline is the most that travels in a message, unless the server takes less.
	maxInline = 512 << 10

	// The bounds of each role's stream and bucket. The age rids them of what a crash has left.
	streamJobs  = 50_000
	streamBytes = 128 << 20
	bucketBytes = 512 << 20
	maxAge      = time.Hour

	// transferTime is for one object.
	transferTime = 2 * time.Minute
)

var errTooLarge = fmt.Errorf("it has more than %d MiB", MaxBytes>>20)

func streamName(role cluster.Role) string { return "FRESHET_JOBS_" + strings.ToUpper(string(role)) }
func bucketName(role cluster.Role) string { return "freshet_jobs_" + string(role) }

// makeStreams makes what is missing of a role's stream, consumers and bucket. With purge it drops the jobs that are there.
func makeStreams(ctx context.Context, c *cluster.Conn, role cluster.Role, ackWait time.Duration, purge bool) error {
	stream, err := c.JetStream.Stream(ctx, streamName(role))
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = c.JetStream.CreateStream(ctx, jetstream.StreamConfig{
			Name: streamName(role), Subjects: []string{jobSubjects + string(role) + ".>"}, Replicas: c.Copies(),
			Retention: jetstream.WorkQueuePolicy, MaxMsgs: streamJobs, MaxBytes: streamBytes, MaxAge: maxAge,
			// Each job has a subject of its own, so publishing one again does nothing unless it was lost.
			Discard: jetstream.DiscardNew, MaxMsgsPerSubject: 1, DiscardNewPerSubject: true,
		})
	} else if err == nil && purge {
		err = stream.Purge(ctx)
	}
	if err != nil {
		return err
	}
	for _, class := range classes(role) {
		if _, err = stream.Consumer(ctx, class.consumer()); errors.Is(err, jetstream.ErrConsumerNotFound) {
			_, err = stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
				Durable: class.consumer(), FilterSubject: class.subject("*"), AckWait: ackWait, MaxAckPending: streamJobs, MaxWaiting: 4096,
			})
		}
		if err != nil {
			return err
		}
	}
	if _, err = c.JetStream.ObjectStore(ctx, bucketName(role)); errors.Is(err, jetstream.ErrBucketNotFound) {
		_, err = c.JetStream.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: bucketName(role), MaxBytes: bucketBytes, TTL: maxAge, Replicas: c.Copies()})
	}
	return err
}

// bucket holds a role's jobs and results that are too large for a message.
type bucket struct {
	conn *cluster.Conn
	role cluster.Role
}

// fit returns an inline frame as it is if a message can hold it. Otherwise it stores the body, and returns a frame that names it.
func (b bucket) fit(ctx context.Context, f frame) (frame, error) {
	if int64(len(f)) <= min(maxInline, b.conn.MaxPayload()) {
		return f, nil
	}
	if len(f.body()) > MaxBytes+sealBytes {
		return nil, errTooLarge
	}
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	defer b.conn.OnDisconnect(cancel)() // its acknowledgements will not come
	store, err := b.conn.JetStream.ObjectStore(ctx, bucketName(b.role))
	if err != nil {
		return nil, err
	}
	name := rand.Text()
	chunks := &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(maxInline, b.conn.MaxPayload()))}
	_, err = store.Put(ctx, jetstream.ObjectMeta{Name: name, Opts: chunks}, bytes.NewReader(f.body()))
	return newFrame(inBucket, f.id(), []byte(name)), err
}

// read returns the sealed body of a frame. It calls reserve before it reads an object.
func (b bucket) read(ctx context.Context, f frame, reserve func(bytes int64) error) (body []byte, err error) {
	if f.kind() == inline {
		return f.body(), nil
	}
	for pause := 10 * time.Millisecond; ; pause *= 4 { // the server that answers may be a moment behind the others
		body, err = b.readObject(ctx, string(f.body()), reserve)
		absent := errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, jetstream.ErrMsgNotFound)
		if !absent || pause > 200*time.Millisecond || timeutil.Sleep(ctx, pause) != nil {
			return body, err
		}
	}
}

// readObject asks for each chunk, which costs less than the library's consumer, and needs fewer rights.
func (b bucket) readObject(ctx context.Context, name string, reserve func(bytes int64) error) ([]byte, error) {
	stream, err := b.conn.JetStream.Stream(ctx, "OBJ_"+bucketName(b.role))
	if err != nil {
		return nil, err
	}
	store, err := b.conn.JetStream.ObjectStore(ctx, bucketName(b.role))
	if err != nil {
		return nil, err
	}
	info, err := store.GetInfo(ctx, name)
	if err != nil {
		return nil, err
	}
	if info.Size > MaxBytes+sealBytes {
		return nil, errTooLarge
	}
	if err := reserve(int64(info.Size)); err != nil {
		return nil, err
	}
	body, chunks := make([]byte, 0, info.Size), jetstream.WithGetMsgSubject("$O."+bucketName(b.role)+".C."+info.NUID)
	for next := uint64(1); len(body) < int(info.Size); {
		chunk, err := stream.GetMsg(ctx, next, chunks)
		if err != nil {
			return nil, err
		}
		body, next = append(body, chunk.Data...), chunk.Sequence+1
	}
	return body, nil
}

// discard deletes a frame's object, if it has one. What it fails to delete ages out.
func (b bucket) discard(f frame) {
	if f.kind() != inBucket {
		return
	}
	ctx := context.Background() // the client sets a time limit
	if store, err := b.conn.JetStream.ObjectStore(ctx, bucketName(b.role)); err == nil {
		_ = store.Delete(ctx, string(f.body()))
	}
}
