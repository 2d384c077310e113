package release

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"iter"
	"net"
	"os"
	"runtime"
	"runtime/debug"

	"freshet/index"
	"freshet/internal/page"
	"freshet/internal/parallel"
	"freshet/internal/store"
	"freshet/serve"
	"freshet/serve/internal/child"
	"freshet/serve/internal/embedder"
)

const buildRole = "build-process"

// RunChild turns this process into a build, search or embedding process if it was started as one, and then never returns.
// Every main and TestMain that uses a Releaser calls it first.
func RunChild() {
	roles := map[string]func(net.Conn, string) error{buildRole: buildFrom, serve.Role: serve.Work, embedder.Role: embedder.Work}
	if len(os.Args) == 3 && roles[os.Args[1]] != nil {
		child.Main(func(parent net.Conn) error { return roles[os.Args[1]](parent, os.Args[2]) })
	}
}

// A build process speaks gob. It reads a buildSpec and then the store's entries. From then on it sends a buildRequest
// whenever it needs pages, and a last one when the version is on the disk. Entries and pages come as batches, up to an empty one.

// buildSpec is what to build: the manifest as far as it is known, the cluster's settings with its password, and the folder of the version to share with.
type buildSpec struct {
	Manifest index.Manifest
	Cluster  index.ClusterSettings
	Previous string
}

type buildRequest struct {
	URLs []string
	Done bool
}

const entriesPerBatch, pagesPerBatch, streamBuffer = 1024, 16, 256 << 10

// errChildGone says that the stream has broken. The process's Wait gives the reason.
var errChildGone = errors.New("the build process is gone")

// runBuildProcess has a child write a version into dir, and returns how many pages that should hold.
func runBuildProcess(ctx context.Context, dir string, spec buildSpec, plan *store.Plan, onRead func(wanted int)) (pages int, err error) {
	p, err := child.Start(buildRole, dir)
	if err != nil {
		return 0, err
	}
	p.LowerPriority()
	defer context.AfterFunc(ctx, func() { p.Kill(ctx.Err()) })()

	if pages, err = supply(p.Conn, spec, plan, onRead); err == nil {
		p.Kill(nil)
		_ = p.Wait()
		return pages, nil
	}
	if !errors.Is(err, errChildGone) {
		p.Kill(fmt.Errorf("read the store: %w", err))
	}
	return pages, p.Wait()
}

// supply answers a build process until it is done.
func supply(conn net.Conn, spec buildSpec, plan *store.Plan, onRead func(wanted int)) (pages int, err error) {
	buffer := bufio.NewWriterSize(conn, streamBuffer)
	out, in := gob.NewEncoder(buffer), gob.NewDecoder(conn)
	if out.Encode(spec) != nil {
		return 0, errChildGone
	}
	for pages, err = send(out, plan.Entries(), entriesPerBatch); err == nil; {
		var request buildRequest
		if buffer.Flush() != nil || in.Decode(&request) != nil {
			return pages, errChildGone
		}
		if request.Done {
			break
		}
		onRead(len(request.URLs))
		var sent int
		sent, err = send(out, plan.Read(request.URLs), pagesPerBatch)
		pages -= len(request.URLs) - sent
	}
	return pages, err
}

func send[T any](out *gob.Encoder, items iter.Seq2[T, error], perBatch int) (sent int, err error) {
	var batch []T
	for item, err := range items {
		if err != nil {
			return sent, err
		}
		if batch, sent = append(batch, item), sent+1; len(batch) == perBatch {
			if out.Encode(batch) != nil {
				return sent, errChildGone
			}
			batch = batch[:0]
		}
	}
	if len(batch) > 0 && out.Encode(batch) != nil || out.Encode([]T{}) != nil {
		return sent, errChildGone
	}
	return sent, nil
}

func receive[T any](in *gob.Decoder) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for {
			var batch []T
			if err := in.Decode(&batch); err != nil {
				yield(*new(T), fmt.Errorf("receive from the store: %w", err))
			}
			for _, item := range batch {
				if !yield(item, nil) {
					return
				}
			}
			if len(batch) == 0 {
				return
			}
		}
	}
}

// buildFrom is the inside of a build process.
func buildFrom(parent net.Conn, dir string) error {
	// With Go's default, a large build would take twice the memory that it needs. Here garbage may grow to a third of
	// the heap. The ballast, which is never touched, adds 64 MiB to that, or a small build would be collecting all the time.
	debug.SetGCPercent(33)
	defer runtime.KeepAlive(make([]byte, 3*64<<20))
	corpus := remoteCorpus{gob.NewDecoder(bufio.NewReaderSize(parent, streamBuffer)), gob.NewEncoder(parent)}
	var spec buildSpec
	if err := corpus.in.Decode(&spec); err != nil {
		return err
	}
	if err := index.BuildVersion(context.Background(), dir, spec.Manifest, spec.Cluster, corpus, spec.Previous); err != nil {
		return err
	}
	if err := corpus.out.Encode(buildRequest{Done: true}); err != nil {
		return err
	}
	// The parent closes its end when the child ends, so the child waits until the answer has been read.
	_, _ = parent.Read(make([]byte, 1))
	return nil
}

// remoteCorpus is the store as a build process sees it.
type remoteCorpus struct {
	in  *gob.Decoder
	out *gob.Encoder
}

func (c remoteCorpus) Entries() iter.Seq2[page.Entry, error] { return receive[page.Entry](c.in) }

// Pages unpacks them on all cores.
func (c remoteCorpus) Pages(urls []string) iter.Seq2[page.Page, error] {
	const ahead = 32
	var broken error
	received := func(yield func(page.Packed) bool) {
		if broken = c.out.Encode(buildRequest{URLs: urls}); broken != nil {
			return
		}
		for packed, err := range receive[page.Packed](c.in) {
			if broken = err; err != nil || !yield(packed) {
				return
			}
		}
	}
	type unpacked struct {
		page page.Page
		err  error
	}
	return func(yield func(page.Page, error) bool) {
		for u := range parallel.Map(received, ahead, func(packed page.Packed) (u unpacked) {
			u.page, u.err = packed.Unpack()
			return u
		}) {
			if !yield(u.page, u.err) {
				return
			}
		}
		if broken != nil {
			yield(page.Page{}, broken)
		}
	}
}
