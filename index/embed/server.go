package embed

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"freshet/internal/cacerts"
	"freshet/internal/config"
	"freshet/internal/textfile"
)

const (
	// queryTimeout is short, since a visitor waits and the words alone give an answer.
	queryTimeout = 2 * time.Second
	// A batch is tried this often while the server is busy or failing. A server that asks for a longer pause than maxPause has failed.
	attempts = 4
	maxPause = time.Minute
	// A text is sent with at most maxTextBytes. One that is refused as too long is cut, but not below minTextBytes.
	maxTextBytes = 8000
	minTextBytes = 32
	// maxVectorBytes is room for 8,192 numbers in JSON.
	maxVectorBytes = 256 << 10
)

// server asks a server with the OpenAI embeddings API.
type server struct {
	spec       Spec
	key        string
	client     *http.Client
	dimensions atomic.Int64 // of the first vector
}

func openServer(spec Spec) (Embedder, error) {
	defaults := config.Default().Model
	spec.Batch, spec.Timeout = cmp.Or(spec.Batch, defaults.Batch), cmp.Or(spec.Timeout, defaults.Timeout.Duration)
	trust, err := cacerts.Load("model.ca_file", spec.CAFile)
	if err != nil {
		return nil, err
	}
	s := &server{spec: spec, client: &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: trust, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // text goes only where the operator said
	}}
	if spec.KeyFile != "" {
		if s.key, err = textfile.ReadPrivateSecret(spec.KeyFile); err != nil {
			return nil, fmt.Errorf("model.key_file: %w", err)
		}
	}
	return s, nil
}

func (s *server) Close() error {
	s.client.CloseIdleConnections()
	return nil
}

func (s *server) Passages(ctx context.Context, texts []string) ([][]float32, error) {
	all := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(withPrefix(s.spec.PassagePrefix, texts), s.spec.Batch) {
		vectors, err := fit(ctx, batch, s.askPatiently)
		if err != nil {
			return nil, s.blame(err)
		}
		all = append(all, vectors...)
	}
	return all, nil
}

func (s *server) Query(ctx context.Context, text string) ([]float32, error) {
	timeout := min(queryTimeout, s.spec.Timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, noAnswer(timeout))
	defer cancel()
	vectors, err := fit(ctx, []string{s.spec.QueryPrefix + text}, s.ask)
	if refused, ok := errors.AsType[*refusal](err); ok {
		refused.message = "" // a server may repeat its input
	}
	if err != nil {
		return nil, s.blame(err)
	}
	return vectors[0], nil
}

func (s *server) blame(err error) error {
	return fmt.Errorf("the embedding server at %s: %w", s.spec.URL, cacerts.Explain(err, "model.ca_file"))
}

func noAnswer(timeout time.Duration) error { return fmt.Errorf("no answer in %s", timeout) }

// fit asks for vectors within limits that the API has no way to tell: it halves a batch, and shortens a text, that is too large.
func fit(ctx context.Context, texts []string, ask func(context.Context, []string) ([][]float32, error)) ([][]float32, error) {
	for i, text := range texts {
		texts[i] = cmp.Or(strings.TrimSpace(cut(text, maxTextBytes)), ".") // OpenAI refuses an empty text
	}
	vectors, err := ask(ctx, texts)
	if refused, ok := errors.AsType[*refusal](err); !ok || !refused.tooLarge() {
		return vectors, err
	}
	if len(texts) == 1 {
		if len(texts[0]) <= minTextBytes {
			return nil, err
		}
		return fit(ctx, []string{cut(texts[0], len(texts[0])*3/4)}, ask)
	}
	first, err := fit(ctx, texts[:len(texts)/2], ask)
	if err != nil {
		return nil, err
	}
	second, err := fit(ctx, texts[len(texts)/2:], ask)
	return append(first, second...), err
}

func cut(text string, size int) string { return strings.ToValidUTF8(text[:min(len(text), size)], "") }

// askPatiently is ask, tried again after a failure that may pass.
func (s *server) askPatiently(ctx context.Context, texts []string) ([][]float32, error) {
	for attempt := 1; ; attempt++ {
		limited, cancel := context.WithTimeoutCause(ctx, s.spec.Timeout, noAnswer(s.spec.Timeout))
		vectors, err := s.ask(limited, texts)
		cancel()
		pause := time.Second << (attempt - 1)
		refused, isRefusal := errors.AsType[*refusal](err)
		if isRefusal {
			pause = max(pause, refused.retryAfter)
		}
		if err == nil || attempt == attempts || pause > maxPause || errors.Is(err, errAnswer) || (isRefusal && !refused.mayPass()) {
			return vectors, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// ask makes one request.
func (s *server) ask(ctx context.Context, texts []string) ([][]float32, error) {
	body, err := json.Marshal(map[string]any{"model": s.spec.Name, "input": texts, "encoding_format": "float"})
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.spec.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header["Idempotency-Key"] = nil // not sent, but lets the transport try again when a kept connection turns out to be closed
	if s.key != "" {
		req.Header.Set("Authorization", "Bearer "+s.key)
	}
	resp, err := s.client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(resp.Body, int64(len(texts))*maxVectorBytes)); err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		return nil, newRefusal(resp, body, s.key)
	}
	return s.vectors(body, len(texts))
}

var errAnswer = errors.New("its answer cannot be used")

// vectors reads an answer, whose entries may come in any order.
func (s *server) vectors(body []byte, count int) ([][]float32, error) {
	var answer struct {
		Data []struct {
			Index     *int
			Embedding []float32
		}
	}
	if json.Unmarshal(body, &answer) != nil {
		return nil, fmt.Errorf("%w: it is not that of the OpenAI embeddings API; model.url usually ends in /v1", errAnswer)
	}
	if len(answer.Data) != count {
		return nil, fmt.Errorf("%w: it has %d vectors for %d texts", errAnswer, len(answer.Data), count)
	}
	vectors := make([][]float32, count)
	for place, entry := range answer.Data {
		i, size := *cmp.Or(entry.Index, &place), int64(len(entry.Embedding))
		if i < 0 || i >= count || vectors[i] != nil {
			return nil, fmt.Errorf("%w: its indexes do not name each text once", errAnswer)
		}
		if err := normalize(entry.Embedding); err != nil {
			return nil, fmt.Errorf("%w: %w", errAnswer, err)
		}
		if !s.dimensions.CompareAndSwap(0, size) && s.dimensions.Load() != size {
			return nil, fmt.Errorf("%w: a vector has %d numbers and earlier ones had %d; a new model needs a new model.name", errAnswer, size, s.dimensions.Load())
		}
		vectors[i] = entry.Embedding
	}
	return vectors, nil
}

// refusal is an answer other than 200.
type refusal struct {
	status     int
	message    string
	retryAfter time.Duration
}

func newRefusal(resp *http.Response, body []byte, key string) *refusal {
	r := &refusal{status: resp.StatusCode, message: string(body)}
	var answer struct{ Error struct{ Message string } }
	if json.Unmarshal(body, &answer) == nil {
		r.message = cmp.Or(answer.Error.Message, r.message)
	}
	if key != "" {
		r.message = strings.ReplaceAll(r.message, key, "[key]")
	}
	after := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 32); err == nil {
		r.retryAfter = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(after); err == nil {
		r.retryAfter = time.Until(at)
	}
	return r
}

// Servers have no common code for an input that is too large. llama.cpp even answers 500.
var tooLarge = regexp.MustCompile(`(?i)too (large|long|many (inputs|tokens))|context (length|size|window)|batch size|(less|more) than \d+ (tokens|items|inputs)|max\w* (input|number of|tokens)`)

func (r *refusal) tooLarge() bool {
	return r.status == http.StatusRequestEntityTooLarge ||
		(slices.Contains([]int{http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError}, r.status) && tooLarge.MatchString(r.message))
}

func (r *refusal) mayPass() bool {
	return !r.tooLarge() && (r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout || (r.status >= 500 && r.status != http.StatusNotImplemented))
}

func (r *refusal) Error() string {
	text := fmt.Sprintf("it answered %d %s", r.status, http.StatusText(r.status))
	switch {
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden:
		return text + "; check model.key_file" // its message may hold a part of the key
	case r.message != "":
		text += fmt.Sprintf(": %.200q", strings.TrimSpace(r.message))
	}
	if r.status == http.StatusNotFound || r.status/100 == 3 {
		text += "; check model.url and model.name"
	}
	return text
}
