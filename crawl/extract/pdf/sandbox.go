package pdf

import (
	"context"
	"fmt"
	"sync"

	"freshet/crawl/extract/internal/document"

	"github.com/klippa-app/go-pdfium"
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sys/unix"
)

// A sandbox is one instance of PDFium. Its memory is mapped outside Go's heap, where each growth would leave a copy
// behind, and goes back to the system as soon as the file has been read.
type sandbox struct {
	pdfium.Pdfium
	memory arena
}

func engineError(cause error) error {
	return document.InternalError{Err: fmt.Errorf("the PDF engine does not start: %w", cause)}
}

var sandboxSlots = semaphore.NewWeighted(sandboxes)

// openSandbox waits for a free sandbox. Kill it, and close it once nothing runs in it.
func openSandbox(ctx context.Context) (*sandbox, error) {
	pool, err := awaitEngine(ctx)
	if err != nil {
		return nil, engineError(err)
	}
	if err := sandboxSlots.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	s := &sandbox{}
	if s.memory, err = unix.Mmap(-1, 0, maxMemory, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON); err == nil {
		s.Pdfium, err = arenas.instantiate(ctx, pool, s.memory)
	}
	if err != nil {
		s.close()
		return nil, engineError(err)
	}
	return s, nil
}

func (s *sandbox) close() {
	if s.memory != nil {
		_ = unix.Munmap(s.memory) // it fails only for a range that is not mapped
	}
	sandboxSlots.Release(1)
}

// allocator hands an arena to the instance that is being made, since the pool takes one allocator for all of them.
type allocator struct {
	mu   sync.Mutex
	next arena
}

var arenas allocator

func (a *allocator) instantiate(ctx context.Context, pool pdfium.Pool, memory arena) (pdfium.Pdfium, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.next = memory
	return pool.GetInstanceWithContext(ctx)
}

// Allocate implements experimental.MemoryAllocator.
func (a *allocator) Allocate(_, _ uint64) experimental.LinearMemory { return a.next }

// arena is maxMemory of address space. Only the pages that are written to take memory.
type arena []byte

// Reallocate implements experimental.LinearMemory.
func (a arena) Reallocate(size uint64) []byte { return a[:size] }

// Free implements experimental.LinearMemory. It does nothing, because a killed instance may run for a moment longer.
func (arena) Free() {}
