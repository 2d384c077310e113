package demo

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"freshet/internal/guard"
)

// hub is the blog's own WebSub hub, with room for one subscriber on this machine.
type hub struct {
	mu               sync.Mutex
	callback, secret string
}

var hubClient = &http.Client{
	Timeout:       5 * time.Second,
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (h *hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	callback, challenge := r.PostFormValue("hub.callback"), rand.Text()
	if u, err := url.Parse(callback); err != nil || !guard.Local(u.Hostname()) || r.PostFormValue("hub.mode") != "subscribe" {
		http.Error(w, "this hub only subscribes a local callback", http.StatusBadRequest)
		return
	}
	w.WriteHeader(http.StatusAccepted)
	query := url.Values{"hub.mode": {"subscribe"}, "hub.topic": {r.PostFormValue("hub.topic")}, "hub.challenge": {challenge}, "hub.lease_seconds": {"3600"}}
	if call(r.Context(), http.MethodGet, callback+"?"+query.Encode(), http.Header{}, nil) == challenge {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.callback, h.secret = callback, r.PostFormValue("hub.secret")
	}
}

func (h *hub) push(ctx context.Context, feed []byte) {
	h.mu.Lock()
	callback, mac := h.callback, hmac.New(sha256.New, []byte(h.secret))
	h.mu.Unlock()
	if mac.Write(feed); callback != "" {
		header := http.Header{"Content-Type": {feedType}, "X-Hub-Signature": {"sha256=" + hex.EncodeToString(mac.Sum(nil))}}
		call(ctx, http.MethodPost, callback, header, feed)
	}
}

// call returns the body of the answer. A call that fails is let go, since the feed is polled too.
func call(ctx context.Context, method, url string, header http.Header, body []byte) string {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return ""
	}
	request.Header = header
	response, err := hubClient.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10))
	return string(answer)
}
