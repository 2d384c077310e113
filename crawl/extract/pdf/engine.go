package pdf

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	sandboxes = 2
	// maxMemory is that of each sandbox.
	maxMemory = 256 << 20
	wasmPage  = 64 << 10
)

// The engine starts once, in the background, so that a caller can stop waiting for it.
var engine struct {
	once  sync.Once
	ready chan struct{}
	pool  pdfium.Pool
	err   error
}

func awaitEngine(ctx context.Context) (pdfium.Pool, error) {
	engine.once.Do(func() {
		engine.ready = make(chan struct{})
		go func() {
			defer close(engine.ready)
			if engine.pool, engine.err = startCached(); engine.err != nil {
				engine.pool, engine.err = start(wazero.NewCompilationCache())
			}
		}()
	})
	select {
	case <-engine.ready:
		return engine.pool, engine.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// startCached keeps the compiled engine in the user's cache folder, which saves seconds on each later start.
func startCached() (pdfium.Pool, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(dir, "freshet"))
	if err != nil {
		return nil, err
	}
	return start(cache)
}

func start(cache wazero.CompilationCache) (pdfium.Pool, error) {
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithMemoryAllocator(ctx, &arenas),
		MaxIdle:  sandboxes,
		MaxTotal: sandboxes,
		FSConfig: wazero.NewFSConfig(), // the default would mount the whole disk
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(maxMemory / wasmPage).
			WithCompilationCache(cache).
			WithCloseOnContextDone(true),
	})
}
