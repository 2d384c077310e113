package release

import (
	"bufio"
	"context"
	"encoding/gob"
	"fmt"
	"iter"
	"net"
	"os"
	"runtime"
	"runtime/debug"

	"freshet/index"
	"freshet/internal/page"
	"freshet/internal/parallel"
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

// buildSpec is what to build: the manifest as far as it is known, and the cluster's settings with its password.
type buildSpec struct {
	Manifest index.Manifest
	Cluster  index.ClusterSettings
}

// A build process reads a gob stream: a buildSpec, a pageMessage for each page, and one with Last set.
// It answers with one byte once the version is on the disk.
type pageMessage struct {
	Page page.Packed
	Last bool
}

// runBuildProcess has a child write a version into dir, and returns how many pages it was sent.
func runBuildProcess(ctx context.Context, dir string, spec buildSpec, pages iter.Seq2[page.Packed, error]) (sent int, err error) {
	p, err := child.Start(buildRole, dir)
	if err != nil {
		return 0, err
	}
	p.LowerPriority()
	defer context.AfterFunc(ctx, func() { p.Kill(ctx.Err()) })()

	sent, ok := sendPages(p, spec, pages)
	if !ok {
		return sent, p.Wait()
	}
	p.Kill(nil)
	_ = p.Wait()
	return sent, nil
}

// sendPages streams the pages to a build process, and reports whether it confirmed the version.
// If not, the process has ended or been killed, and its Wait gives the reason.
func sendPages(p *child.Process, spec buildSpec, pages iter.Seq2[page.Packed, error]) (sent int, ok bool) {
	buffer := bufio.NewWriterSize(p.Conn, 256<<10)
	stream := gob.NewEncoder(buffer)
	if stream.Encode(spec) != nil {
		return 0, false
	}
	for packed, err := range pages {
		if err != nil {
			p.Kill(fmt.Errorf("read the store: %w", err))
			return sent, false
		}
		if stream.Encode(pageMessage{Page: packed}) != nil {
			return sent, false
		}
		sent++
	}
	if stream.Encode(pageMessage{Last: true}) != nil || buffer.Flush() != nil {
		return sent, false
	}
	_, err := p.Conn.Read(make([]byte, 1))
	return sent, err == nil
}

// buildFrom is the inside of a build process.
func buildFrom(parent net.Conn, dir string) error {
	// With Go's default, a large build would take twice the memory that it needs. Here garbage may grow to a third of
	// the heap. The ballast, which is never touched, adds 64 MiB to that, or a small build would be collecting all the time.
	debug.SetGCPercent(33)
	defer runtime.KeepAlive(make([]byte, 3*64<<20))
	stream := gob.NewDecoder(bufio.NewReaderSize(parent, 256<<10))
	var spec buildSpec
	if err := stream.Decode(&spec); err != nil {
		return err
	}
	if err := index.BuildVersion(context.Background(), dir, spec.Manifest, spec.Cluster, receivePages(stream)); err != nil {
		return err
	}
	if _, err := parent.Write([]byte{1}); err != nil {
		return err
	}
	// The parent closes its end when the child ends, so the child waits until the answer has been read.
	_, _ = parent.Read(make([]byte, 1))
	return nil
}

// receivePages unpacks the pages on all cores.
func receivePages(stream *gob.Decoder) iter.Seq2[page.Page, error] {
	const ahead = 32
	var broken error
	messages := func(yield func(page.Packed) bool) {
		for {
			var next pageMessage
			if broken = stream.Decode(&next); broken != nil || next.Last || !yield(next.Page) {
				return
			}
		}
	}
	type unpacked struct {
		page page.Page
		err  error
	}
	return func(yield func(page.Page, error) bool) {
		for u := range parallel.Map(messages, ahead, func(packed page.Packed) (u unpacked) {
			u.page, u.err = packed.Unpack()
			return u
		}) {
			if !yield(u.page, u.err) {
				return
			}
		}
		if broken != nil {
			yield(page.Page{}, fmt.Errorf("receive a page: %w", broken))
		}
	}
}
