package html

import (
	"cmp"
	"context"
	"io"
	"runtime/metrics"
	"strings"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
	"freshet/internal/i18n"
)

// A page past one of these is refused. The parser adds a limit of its own: 512 levels of nesting.
const (
	maxParseTime = 10 * time.Second
	maxTreeBytes = 256 << 20
	maxDepthSum  = 20_000_000 // a million nodes, twenty levels deep
)

// parse builds the tree that a browser would, places streamed content, and opens the noscript elements. Parsing with
// scripts off would let a tracking pixel end the head.
func parse(ctx context.Context, text string) (*html.Node, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxParseTime, i18n.NewError("read.slow_page", "limit", maxParseTime.String()))
	defer cancel()
	for {
		b := budget{ctx: ctx}
		root, err := html.Parse(b.reader(text))
		if err == nil {
			if strings.Contains(text, "S:") {
				placeStreamed(root)
			}
			err = b.measure(root, 0)
		}
		switch {
		case b.exceeded != nil:
			return nil, b.exceeded
		case err != nil:
			return nil, i18n.NewError("read.deep_page") // the parser's only complaint
		case !b.cut:
			return root, nil
		}
	}
}

// A budget stops the parser between two reads. HTML's error recovery lets a few bytes copy hundreds
// of elements, so a limit on the body bounds neither time nor memory.
//
// The tree cannot be measured while it grows, so the input is cut short when the heap has grown too much. If the tree
// then turns out to be small, other work grew the heap, and the page is parsed again.
type budget struct {
	ctx      context.Context
	exceeded error

	reads     int
	heapStart uint64
	cut       bool
	treeBytes int
	// depths sums the depth of every node, to which the later work is proportional.
	depths int
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (b *budget) reader(text string) io.Reader {
	const step = 4 << 10
	source := strings.NewReader(text)
	return readerFunc(func(p []byte) (int, error) {
		switch b.reads++; {
		case b.ctx.Err() != nil:
			b.exceeded = context.Cause(b.ctx)
		case b.reads == 4:
			b.heapStart = heapBytes()
		case b.reads%4 == 0 && heapBytes() > b.heapStart+2*maxTreeBytes:
			b.cut = true
		}
		if b.exceeded != nil || b.cut {
			return 0, cmp.Or(b.exceeded, io.EOF)
		}
		return source.Read(p[:min(len(p), step)])
	})
}

var errTooManyElements = i18n.NewError("read.many_elements")

// heapBytes is that of the whole process, as Go keeps no smaller account.
var heapBytes = func() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// measure counts the nodes under n against the budget, and parses the noscript elements among them.
func (b *budget) measure(n *html.Node, depth int) error {
	const nodeBytes, attributeBytes = 112, 48
	b.depths += depth
	b.treeBytes += nodeBytes + attributeBytes*len(n.Attr)
	if b.depths > maxDepthSum || b.treeBytes > maxTreeBytes {
		b.exceeded = errTooManyElements
		return b.exceeded
	}
	if raw := n.FirstChild; n.DataAtom == atom.Noscript && raw != nil && raw == n.LastChild && raw.Type == html.TextNode && !dom.Inside(n, atom.Noscript) {
		body := &html.Node{Type: html.ElementNode, DataAtom: atom.Body, Data: "body"}
		inner, err := html.ParseFragmentWithOptions(b.reader(raw.Data), body, html.ParseOptionEnableScripting(false))
		if err != nil {
			return err
		}
		n.RemoveChild(raw)
		for _, child := range inner {
			n.AppendChild(child)
		}
	}
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if err := b.measure(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}
