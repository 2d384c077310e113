package index

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"freshet/index/internal/part"
	"freshet/index/query"
)

// cacheBytes bounds the decoded postings that a Searcher keeps.
const cacheBytes = 256 << 20

var errClosed = errors.New("the index is closed")

// Searcher is a Version in a folder of this machine, with the changes applied to it in memory.
type Searcher struct {
	version *part.Part
	cache   *part.Cache
	current atomic.Pointer[view]

	changing sync.Mutex // over overlay
	overlay  overlay

	// reading is held shared by whoever reads the mapped files, so that Close waits for them.
	reading sync.RWMutex
	closed  bool
}

// Open maps the index in a folder, which may be renamed afterwards. It does not verify checksums.
func Open(dir string) (_ *Searcher, err error) {
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("open the index in %s: it is damaged; build a new version", dir)
		}
	}()
	version, err := part.Open(dir)
	if err != nil {
		return nil, fmt.Errorf("open the index in %s: %w", dir, err)
	}
	s := &Searcher{version: version, cache: part.NewCache(cacheBytes)}
	s.overlay.revisions = map[string]uint64{}
	s.current.Store(newView([]layer{wholeLayer(version)}, s.cache, time.Now()))
	return s, nil
}

// Close waits for the searches under way and unmaps the files.
func (s *Searcher) Close() error {
	s.reading.Lock()
	defer s.reading.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	return s.version.Close()
}

// view returns what is showing now.
func (s *Searcher) view() *view {
	for {
		v := s.current.Load()
		if v.expires.IsZero() || time.Now().Before(v.expires) {
			return v
		}
		s.current.CompareAndSwap(v, newView(v.layers, s.cache, time.Now()))
	}
}

// read runs work while the files are mapped. A panic becomes an error that leaves out
// the panic's value, which might quote a query.
func (s *Searcher) read(work func(*view) error) (err error) {
	s.reading.RLock()
	defer s.reading.RUnlock()
	if s.closed {
		return errClosed
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			err = fmt.Errorf("the index may be damaged; run freshet doctor: %w", cause)
		default:
			err = errors.New("the index may be damaged; run freshet doctor")
		}
	}()
	err = work(s.view())
	if limit, ok := errors.AsType[query.LimitError](err); ok {
		return &LimitError{Reason: string(limit)}
	}
	return err
}

// Summary implements Version.
func (s *Searcher) Summary(context.Context) (Summary, error) { return s.view().summary(), nil }

// Counts implements Version.
func (s *Searcher) Counts(context.Context) (Counts, error) { return s.view().counts(), nil }

// URLs implements Version.
func (s *Searcher) URLs(context.Context) (urls []string, err error) {
	v := s.view()
	for i, available := range v.available {
		for doc := range available.EachSet() {
			urls = append(urls, v.shelves[i].Docs[doc].URL)
		}
	}
	return urls, nil
}

// Holds implements Version.
func (s *Searcher) Holds(_ context.Context, url string) (revision uint64, ok bool, err error) {
	v := s.view()
	for i, shelf := range v.shelves {
		if doc, ok := shelf.Find(url); ok && v.available[i].Test(uint(doc)) {
			return shelf.Docs[doc].Revision, true, nil
		}
	}
	return 0, false, nil
}
