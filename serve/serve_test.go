package serve

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"freshet/index"
	"freshet/index/indextest"
	"freshet/internal/page"
	"freshet/serve/internal/child"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == Role {
		child.Main(func(daemon net.Conn) error { return Work(daemon, os.Args[2]) })
	}
	m.Run()
}

// listLog is a change log that announces nothing, so only a replay or CatchUp delivers its entries.
type listLog struct {
	mu      sync.Mutex
	entries []page.Change // with revisions from firstChange on
	broken  error
}

const firstChange = 1000

func (l *listLog) Changes(after uint64, limit int) ([]page.Change, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	rest := l.entries[after+1-firstChange:]
	return rest[:min(limit, len(rest))], l.broken
}

func (l *listLog) Changed() <-chan struct{} { return nil }
func (l *listLog) Applied(uint64) error     { return nil }

func (l *listLog) add(url string, p *page.Page) {
	l.mu.Lock()
	defer l.mu.Unlock()
	revision := uint64(firstChange + len(l.entries))
	if p != nil {
		p.Revision = revision
	}
	l.entries = append(l.entries, page.Change{Revision: revision, URL: url, Page: p})
}

func otter(n int) page.Page {
	return page.Page{URL: fmt.Sprintf("https://example.org/%d", n), Revision: 1, Content: page.Content{
		Type: page.HTML, Lang: "en", Title: fmt.Sprint("Page ", n), Text: fmt.Sprintf("An otter named n%[1]d lives by stone s%[1]d in river r%[1]d.", n),
	}}
}

// serveOtters serves a version of so many pages, live as "v1".
func serveOtters(tb testing.TB, pages int, log *listLog) *Server {
	tb.Helper()
	dir := tb.TempDir()
	var otters []page.Page
	for n := range pages {
		otters = append(otters, otter(n))
	}
	err := os.Mkdir(filepath.Join(dir, "v1"), 0o700)
	err = errors.Join(err, index.BuildVersion(tb.Context(), filepath.Join(dir, "v1"), index.Manifest{ID: "v1", Change: firstChange - 1}, index.ClusterSettings{},
		indextest.NewCorpus(otters...), ""))
	ignore := func(string, error) {}
	s := New(Options{Dir: dir, Changes: log, Log: slog.New(slog.DiscardHandler), OnFailover: ignore, OnUnfit: ignore})
	tb.Cleanup(s.Close)
	s.SetVersions("v1", "", nil)
	if err := errors.Join(err, s.Await(tb.Context(), "v1")); err != nil {
		tb.Fatal(err)
	}
	return s
}

func wantPages(t *testing.T, s *Server, want int) {
	t.Helper()
	if summary, err := s.Summary(t.Context(), 0); err != nil || summary.Pages != want || len(summary.Counts.Sites) > 0 {
		t.Errorf("%d pages, want %d: %v", summary.Pages, want, err)
	}
}

func TestAnswersCrossTheSocketUnchanged(t *testing.T) {
	s := serveOtters(t, 3, new(listLog))
	direct, _, err := index.OpenVersion(t.Context(), s.folder("v1"), index.ClusterSettings{})
	if err != nil {
		t.Fatal(err)
	}
	defer direct.Close()
	for _, query := range []string{"otter", "nothing", ""} {
		request := index.Request{Query: query, Limit: 10, Counts: true, Explain: true}
		want, wantErr := direct.Search(t.Context(), request)
		got, err := s.Search(t.Context(), request)
		want.Version = "v1"
		wantJSON, _ := json.Marshal(want)
		gotJSON, _ := json.Marshal(got)
		if wantText := strings.ReplaceAll(string(wantJSON), "null", "[]"); err != nil || wantErr != nil || string(gotJSON) != wantText {
			t.Errorf("%q: %v, %v\n got %s\nwant %s", query, err, wantErr, gotJSON, wantText)
		}
	}
	_, err = s.Search(t.Context(), index.Request{Query: strings.Repeat("a ", index.MaxQueryLength), Limit: 10})
	if _, ok := errors.AsType[*index.LimitError](err); !ok {
		t.Errorf("a query past the limit: %v", err)
	}
}

func TestALongLogIsReplayedBeforeTheFirstAnswer(t *testing.T) {
	log := new(listLog)
	for n := range 2*changeBatch + 1 {
		p := otter(10 + n)
		p.Published = time.Date(2020, 1, 1, 0, 0, 0, 0, time.FixedZone("", -60)) // a zone that gob refuses
		log.add(p.URL, &p)
	}
	log.add(otter(0).URL, nil)
	s := serveOtters(t, 3, log)
	wantPages(t, s, 2*changeBatch+3)

	log.add(otter(1).URL, nil)
	if err := s.CatchUp(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantPages(t, s, 2*changeBatch+2)
}

func TestAProcessThatCannotFollowTheLogStopsAnswering(t *testing.T) {
	log := new(listLog)
	s := serveOtters(t, 3, log)
	log.mu.Lock()
	log.broken = errors.New("a damaged entry")
	log.mu.Unlock()
	if err := s.CatchUp(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Search(t.Context(), index.Request{Query: "otter", Limit: 10}); !errors.Is(err, ErrAllUnfit) {
		t.Errorf("search: %v", err)
	}
	if err := s.Await(t.Context(), "v1"); !errors.Is(err, log.broken) {
		t.Errorf("the version's fate: %v", err)
	}
}

func TestACancelledCallStopsInsideTheProcess(t *testing.T) {
	daemon, inside := net.Pipe()
	defer daemon.Close()
	// With no turn to be had, a search waits until it is cancelled.
	w := &worker{replies: gob.NewEncoder(inside)}
	w.accept(&call{ID: 7, Op: opSearch})
	w.accept(&call{ID: 7, Op: opCancel})
	var r reply
	if err := gob.NewDecoder(daemon).Decode(&r); err != nil || r.ID != 7 || r.Failure.Text != context.Canceled.Error() {
		t.Errorf("%+v, %v", r.Failure, err)
	}
}

func TestAPanicCostsOneCallAndQuotesNoQuery(t *testing.T) {
	w := &worker{searchSlots: make(chan struct{}, 1), version: nil}
	err := w.answer(t.Context(), &call{Op: opSearch, Request: index.Request{Query: "secret", Limit: 1}}, new(reply))
	if err == nil || !strings.Contains(err.Error(), "panicked in freshet/index") || strings.Contains(err.Error(), "secret") {
		t.Error(err)
	}
}

// BenchmarkRoundTrip sets a cheap search through a search process beside the same search in this one.
func BenchmarkRoundTrip(b *testing.B) {
	s := serveOtters(b, 10, new(listLog))
	direct, _, err := index.OpenVersion(b.Context(), s.folder("v1"), index.ClusterSettings{})
	if err != nil {
		b.Fatal(err)
	}
	defer direct.Close()
	for name, search := range map[string]func(context.Context, index.Request) (index.Result, error){"direct": direct.Search, "process": s.Search} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if result, err := search(b.Context(), index.Request{Query: "otter", Limit: 10}); err != nil || len(result.Hits) != 10 {
					b.Fatal(result, err)
				}
			}
		})
	}
}
