// Package regular parses the HTML that needs no repair, several times faster than golang.org/x/net/html and to the very same tree.
//
// It follows the standard's rules for omitted and stray tags. It declines a page that needs one of the rules that move or copy
// nodes, such as those for misnested formatting and for text between table rows, or that has a rare element such as a template.
// The library then parses it. The speed comes from nodes that are allocated in blocks, and texts that are parts of the page.
package regular

import (
	"strings"
	"sync"

	"golang.org/x/net/html"
)

// These bound the time and memory that are spent on a page before it is declined.
const (
	maxDepth      = 256
	maxAttributes = 64
	maxWork       = 1 << 20 // tokens and attributes
)

// Tree is a parsed page.
type Tree struct {
	Root       *html.Node
	nodes      arena[html.Node]
	attributes arena[html.Attribute]
}

var trees = sync.Pool{New: func() any { return new(Tree) }}

// Parse returns nil if it declines the page.
func Parse(text string) *Tree {
	if strings.IndexByte(text, 0) >= 0 {
		return nil
	}
	if strings.IndexByte(text, '\r') >= 0 {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	b := builder{Tree: trees.Get().(*Tree), scanner: scanner{rest: text}}
	if b.build(); b.declined {
		b.Release()
		return nil
	}
	return b.Tree
}

// Release lets another page have the tree's memory. Its nodes must not be used again, but its strings may.
func (t *Tree) Release() {
	t.Root = nil
	t.nodes.reset()
	t.attributes.reset()
	trees.Put(t)
}

// An arena hands out zero values from blocks.
type arena[T any] struct {
	blocks [][]T
	// used counts the blocks that are in use, and free is the rest of the last.
	used int
	free []T
}

const blockSize, keptBlocks = 256, 64

func (a *arena[T]) take(n int) []T {
	if len(a.free) < n {
		if a.used == len(a.blocks) {
			a.blocks = append(a.blocks, make([]T, blockSize))
		}
		a.free, a.used = a.blocks[a.used], a.used+1
	}
	taken := a.free[:n:n]
	a.free = a.free[n:]
	return taken
}

func (a *arena[T]) reset() {
	kept := min(len(a.blocks), keptBlocks)
	for _, block := range a.blocks[:min(a.used, kept)] {
		clear(block)
	}
	clear(a.blocks[kept:])
	*a = arena[T]{blocks: a.blocks[:kept]}
}
