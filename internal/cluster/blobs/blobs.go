// Package blobs keeps files in a JetStream object store, under their checksums. The daemon writes, and its peers read.
//
// A file is cut into parts, each an object. That bounds what is under way, so a transfer holds up no other message, and a Put that
// was broken off goes on where it stopped.
package blobs

import (
	"bytes"
	"cmp"
	"context"
	"crypto/cipher"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/nats-io/nats.go/jetstream"

	"freshet/internal/cluster"
	"freshet/internal/timeutil"
)

// The buckets. Workers may read only Models.
const (
	Models = "freshet_models"
	Index  = "freshet_index"
)

const (
	partBytes  = 4 << 20
	chunkBytes = 256 << 10
	// partTimeout lets a part cross a link of 1 Mbit/s.
	partTimeout = time.Minute
)

var (
	// ErrMissing means that a file has not been put yet, or has been deleted.
	ErrMissing = errors.New("it is not in NATS")
	// ErrDamaged means that what was read is not the file that was named.
	ErrDamaged = errors.New("it does not match its checksum")
)

// Bucket is an object store. Only one goroutine may write to it.
type Bucket struct {
	Conn *cluster.Conn
	Name string
	// Cipher, if set, encrypts what rests in NATS. It must choose its own nonces.
	Cipher cipher.AEAD
	// KeyID begins each name, so that what another key has encrypted is taken for another file.
	KeyID string
}

func (b Bucket) name(f File) string { return b.KeyID + f.String() }

func (b Bucket) partName(f File, n int64) string { return fmt.Sprintf("%s/%d", b.name(f), n) }

// Put stores a file, less the parts that are there. It makes the bucket if need be.
func (b Bucket) Put(ctx context.Context, f File, content io.ReaderAt) error {
	objects, err := b.Conn.JetStream.ObjectStore(ctx, b.Name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		objects, err = b.Conn.JetStream.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: b.Name, Replicas: b.Conn.Copies()})
	}
	if err != nil || f.Bytes == 0 {
		return b.explain(f, err)
	}
	// The last part is put last, and only once the content has been verified.
	if _, err := objects.GetInfo(ctx, b.partName(f, f.parts()-1)); !errors.Is(err, jetstream.ErrObjectNotFound) {
		return b.explain(f, err)
	}
	hash, buffer := xxhash.New(), make([]byte, min(f.Bytes, partBytes))
	for n := range f.parts() {
		part := buffer[:min(partBytes, f.Bytes-n*partBytes)]
		if _, err := io.ReadFull(io.NewSectionReader(content, n*partBytes, partBytes), part); err != nil {
			return fmt.Errorf("file %s: %w: %w", f, ErrDamaged, err)
		}
		if _, _ = hash.Write(part); n == f.parts()-1 && checksum(hash) != f.Checksum {
			return errors.Join(fmt.Errorf("file %s: %w", f, ErrDamaged), b.Delete(ctx, f))
		}
		if err := b.putPart(ctx, objects, b.partName(f, n), part); err != nil {
			return b.explain(f, err)
		}
	}
	return nil
}

func (b Bucket) putPart(ctx context.Context, objects jetstream.ObjectStore, name string, part []byte) error {
	if _, err := objects.GetInfo(ctx, name); !errors.Is(err, jetstream.ErrObjectNotFound) {
		return err
	}
	if b.Cipher != nil {
		part = b.Cipher.Seal(nil, nil, part, []byte(name))
	}
	ctx, cancel := context.WithTimeout(ctx, partTimeout)
	defer cancel()
	defer b.Conn.OnDisconnect(cancel)() // its acknowledgements will not come
	meta := jetstream.ObjectMeta{Name: name, Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(chunkBytes, b.Conn.MaxPayload()))}}
	_, err := objects.Put(ctx, meta, paced{bytes.NewReader(part), b.Conn})
	return err
}

// paced yields a chunk only when the server has the one before, so that other messages wait behind one at most.
type paced struct {
	*bytes.Reader
	conn *cluster.Conn
}

func (p paced) Read(chunk []byte) (int, error) {
	if p.Len() > 0 && int64(p.Len()) < p.Size() {
		if err := p.conn.Flush(); err != nil {
			return 0, err
		}
	}
	return p.Reader.Read(chunk)
}

// Get writes a file to w. Unless it returns nil, what it has written must not be used.
func (b Bucket) Get(ctx context.Context, f File, w io.Writer) error {
	stream, err := b.stream(ctx)
	if err != nil {
		return b.explain(f, err)
	}
	objects, err := b.Conn.JetStream.ObjectStore(ctx, b.Name)
	if err == nil && f.Bytes > 0 { // begin only if it is whole
		_, err = patiently(ctx, func() (*jetstream.ObjectInfo, error) { return objects.GetInfo(ctx, b.partName(f, f.parts()-1)) })
	}
	hash := xxhash.New()
	for n := int64(0); n < f.parts() && err == nil; n++ {
		var part []byte
		if part, err = patiently(ctx, func() ([]byte, error) { return b.getPart(ctx, objects, stream, b.partName(f, n)) }); err == nil {
			if _, err := io.MultiWriter(w, hash).Write(part); err != nil {
				return err
			}
		} else if isAbsent(err) {
			err = ErrDamaged
		}
	}
	if err == nil && checksum(hash) != f.Checksum {
		err = ErrDamaged
	}
	return b.explain(f, err)
}

// getPart asks for the chunks one by one. The library would make a consumer, and the right to do so lets a peer have messages
// sent to any subject.
func (b Bucket) getPart(ctx context.Context, objects jetstream.ObjectStore, stream jetstream.Stream, name string) (part []byte, err error) {
	info, err := objects.GetInfo(ctx, name)
	if err != nil {
		return nil, err
	}
	part = make([]byte, 0, min(info.Size, 2*partBytes))
	for next, left := uint64(1), info.Chunks; left > 0 && len(part) < cap(part); left-- {
		chunk, err := stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(b.chunks(info.NUID)))
		if err != nil {
			return nil, err
		}
		part, next = append(part, chunk.Data...), chunk.Sequence+1
	}
	if b.Cipher != nil {
		if part, err = b.Cipher.Open(part[:0], nil, part, []byte(name)); err != nil {
			return nil, ErrDamaged
		}
	}
	return part, nil
}

// patiently asks again for what is absent, since the server that answers may be a moment behind the others.
func patiently[T any](ctx context.Context, get func() (T, error)) (found T, err error) {
	for pause := 10 * time.Millisecond; ; pause *= 4 {
		if found, err = get(); !isAbsent(err) || pause > 50*time.Millisecond || timeutil.Sleep(ctx, pause) != nil {
			return found, cmp.Or(ctx.Err(), err)
		}
	}
}

func isAbsent(err error) bool {
	return errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, jetstream.ErrMsgNotFound) ||
		errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrBucketNotFound)
}

func (b Bucket) explain(f File, err error) error {
	if err == nil {
		return nil
	} else if isAbsent(err) {
		err = ErrMissing
	} else if errors.Is(err, jetstream.ErrBadObjectMeta) {
		err = ErrDamaged
	}
	return fmt.Errorf("file %s: %w", f, cmp.Or(b.Conn.Problem(), err))
}

func (b Bucket) stream(ctx context.Context) (jetstream.Stream, error) {
	return b.Conn.JetStream.Stream(ctx, "OBJ_"+b.Name)
}

// chunks returns the subject of an object's chunks.
func (b Bucket) chunks(nuid string) string { return "$O." + b.Name + ".C." + nuid }
