package embed_test

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"freshet/index/embed"
	"freshet/index/embed/embedtest"
)

// hub serves the model owner/tiny as Hugging Face does: small files itself, and the weights by a redirect.
type hub struct {
	embed.Hub
	dir     string
	weights []byte
	// send answers a request for the weights.
	send atomic.Pointer[http.HandlerFunc]
	sent atomic.Int64
}

func startHub(t *testing.T) *hub {
	h := &hub{dir: embedtest.Folder(t, meanings...)}
	var err error
	h.weights, err = os.ReadFile(filepath.Join(h.dir, "model.safetensors"))
	must(t, err)
	h.sendWith(h.whole)
	mux := http.NewServeMux()
	mux.HandleFunc("/storage", func(w http.ResponseWriter, r *http.Request) { (*h.send.Load())(w, r) })
	mux.HandleFunc("/owner/tiny/resolve/{revision}/{file...}", func(w http.ResponseWriter, r *http.Request) {
		data, err := os.ReadFile(filepath.Join(h.dir, r.PathValue("file")))
		w.Header().Set("X-Repo-Commit", strings.Repeat("c", 40))
		switch {
		case err != nil:
			http.NotFound(w, r)
		case r.PathValue("file") == "model.safetensors":
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))
			w.Header().Set("X-Linked-Size", fmt.Sprint(len(data)))
			http.Redirect(w, r, "/storage", http.StatusFound)
		default:
			w.Header().Set("Etag", fmt.Sprintf(`"%x"`, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(data), data))))
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	h.Endpoint = server.URL + "/"
	return h
}

func (h *hub) sendWith(send http.HandlerFunc) { h.send.Store(&send) }

func (h *hub) whole(w http.ResponseWriter, r *http.Request) { h.upTo(len(h.weights))(w, r) }

// upTo cuts the connection after so many bytes.
func (h *hub) upTo(bytes int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		rest := h.weights
		if from, ranged := strings.CutPrefix(r.Header.Get("Range"), "bytes="); ranged {
			var start int
			_, _ = fmt.Sscan(strings.TrimSuffix(from, "-"), &start)
			rest = rest[start:]
			w.WriteHeader(http.StatusPartialContent)
		}
		h.sent.Add(int64(min(bytes, len(rest))))
		_, _ = w.Write(rest[:min(bytes, len(rest))])
	}
}

func (h *hub) wantDownload(t *testing.T, data string) {
	t.Helper()
	spec, err := h.Download(t.Context(), data, "owner/tiny")
	must(t, err)
	original, err := embed.Describe(h.dir, "")
	must(t, err)
	if entries, _ := os.ReadDir(filepath.Join(data, "models")); spec.ID != original.ID || spec.Check() != nil || len(entries) != 1 {
		t.Errorf("got %+v in %v, want %s", spec, entries, original.ID)
	}
}

func TestADownloadGoesOnAfterEachCut(t *testing.T) {
	h := startHub(t)
	h.sendWith(h.upTo(100_000))
	var left int64 = -1
	h.Progress = func(done, total int64) { left = total - done }
	if h.wantDownload(t, t.TempDir()); left != 0 || h.sent.Load() != int64(len(h.weights)) {
		t.Errorf("%d bytes of %d were sent, and the progress ended %d short", h.sent.Load(), len(h.weights), left)
	}
}

func TestAStoppedDownloadInstallsNothingAndIsResumed(t *testing.T) {
	for _, ranges := range []bool{true, false} {
		h, data := startHub(t), t.TempDir()
		ctx, stop := context.WithCancel(t.Context())
		h.sendWith(h.upTo(100_000))
		h.Progress = func(done, _ int64) {
			if done >= 100_000 && ctx.Err() == nil {
				_, err := embed.Copy(ctx, data, h.dir, nil)
				wantError(t, err, "another command")
				stop()
			}
		}
		_, err := h.Download(ctx, data, "owner/tiny")
		wantError(t, err, "run the command again")
		if installed, err := embed.Installed(data); len(installed) > 0 || err != nil {
			t.Errorf("installed: %v, %v", installed, err)
		}
		if !ranges {
			h.sendWith(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(h.weights) })
		}
		if h.wantDownload(t, data); ranges && h.sent.Load() != int64(len(h.weights)) {
			t.Errorf("%d bytes of %d were sent", h.sent.Load(), len(h.weights))
		}
	}
}

func TestADownloadThatFailsItsChecksumIsThrownAway(t *testing.T) {
	h, data := startHub(t), t.TempDir()
	h.sendWith(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(bytes.ToUpper(h.weights)) })
	_, err := h.Download(t.Context(), data, "owner/tiny")
	wantError(t, err, "checksum")
	h.sendWith(h.whole)
	h.wantDownload(t, data)
}

func TestNoWeightsAreDownloadedInVain(t *testing.T) {
	h, data := startHub(t), t.TempDir()
	wantRefusal := func(name, words string) {
		t.Helper()
		_, err := h.Download(t.Context(), data, name)
		if wantError(t, err, words); h.sent.Load() > 0 {
			t.Errorf("the weights were sent")
		}
	}
	wantRefusal("../tiny", "is not the name of a model")
	wantRefusal("owner/other", "no such model")
	h.Room = func(int64) error { return errors.New("no room") }
	wantRefusal("owner/tiny", "no room")
	h.Room = nil
	edit(t, h.dir, "config.json", `"bert"`, `"mpnet"`)
	wantRefusal("owner/tiny", `of the type "mpnet"`)
	must(t, os.Remove(filepath.Join(h.dir, "tokenizer.json")))
	wantRefusal("owner/tiny", "lacks tokenizer.json")
}
