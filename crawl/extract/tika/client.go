// Package tika has an Apache Tika server read what Freshet cannot: the old binary formats, and scans.
package tika

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"freshet/internal/config"
	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

const (
	// atOnce is how many files the server is given at a time. Recognising text takes a core for each.
	atOnce    = 2
	maxAnswer = 64 << 20
	pingTime  = 5 * time.Second
	restTime  = time.Minute
)

// Client is safe for concurrent use. A nil Client stands for no server.
type Client struct {
	settings config.Tika
	http     *http.Client
	slots    chan struct{}
	// suspect is set from a failure until the next answer. silentUntil spares each file the wait for a server that hangs.
	suspect     atomic.Bool
	silentUntil atomic.Int64
}

// New returns nil if no server is named. Only the operator can name one, so it may have any address.
// A company's files go to that server alone: through no proxy, and along no redirect.
func New(settings config.Tika) *Client {
	if settings.URL == "" {
		return nil
	}
	return &Client{settings: settings, slots: make(chan struct{}, atOnce), http: &http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// ID changes with any setting that may change what is read. It holds no password.
func (c *Client) ID() string {
	if c == nil {
		return ""
	}
	return fmt.Sprintf("%x", xxhash.Sum64String(fmt.Sprint(weburl.WithoutCredentials(c.settings.URL), c.settings.Timeout, c.settings.OCRLanguages)))
}

// Ping says why the server cannot be used now, or returns nil.
func (c *Client) Ping(ctx context.Context) error {
	if c == nil {
		return nil
	}
	asking, cancel := context.WithTimeout(ctx, pingTime)
	defer cancel()
	switch status, _, err := c.send(asking, http.MethodGet, "/tika", nil, nil); {
	case err != nil && asking.Err() != nil && ctx.Err() == nil:
		c.silentUntil.Store(time.Now().Add(restTime).Unix())
		return err
	case err != nil:
		return err
	case status >= http.StatusBadGateway:
		return unavailable(statusLine(status))
	}
	c.silentUntil.Store(0)
	return nil
}

// checkBeforeUse says why a server that has just failed is still of no use.
func (c *Client) checkBeforeUse(ctx context.Context) error {
	switch {
	case !c.suspect.Load():
		return nil
	case time.Now().Unix() < c.silentUntil.Load():
		return unavailable(i18n.New("read.tika_slow"))
	}
	return c.Ping(ctx)
}

// errUnparsable is the server's verdict on a file. Any other failure says nothing about the file.
var errUnparsable = errors.New("unparsable")

// answer holds a file's content as XHTML, and its metadata. A value is a string or a list of them.
type answer map[string]any

func (a answer) get(key string) string {
	value := a[key]
	if list, ok := value.([]any); ok && len(list) > 0 {
		value = list[0]
	}
	text, _ := value.(string)
	return text
}

func (c *Client) parse(ctx context.Context, file []byte) (answer, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := c.checkBeforeUse(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.settings.Timeout.Duration)
	defer cancel()
	header := http.Header{"Accept": {"application/json"}}
	if len(c.settings.OCRLanguages) > 0 {
		header.Set("X-Tika-OCRLanguage", strings.Join(c.settings.OCRLanguages, "+"))
	}
	status, body, err := c.send(ctx, http.MethodPut, "/tika", header, file)
	c.suspect.Store(err != nil)
	var parsed answer
	switch {
	case err != nil:
		return nil, err
	case status == http.StatusUnprocessableEntity || status == http.StatusUnsupportedMediaType:
		return nil, errUnparsable
	case status == http.StatusNoContent:
		return answer{}, nil
	case status != http.StatusOK:
		return nil, unavailable(statusLine(status))
	case json.Unmarshal(body, &parsed) != nil || parsed.get("Content-Type")+parsed.get(contentKey) == "":
		return nil, unavailable(i18n.New("read.tika_answer"))
	}
	return parsed, nil
}

func (c *Client) send(ctx context.Context, method, route string, header http.Header, file []byte) (status int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.settings.URL, "/")+route, bytes.NewReader(file))
	if err != nil {
		return 0, nil, unavailable(cause(err))
	}
	maps.Copy(request.Header, header)
	response, err := c.http.Do(request)
	if err != nil {
		return 0, nil, unavailable(cause(err))
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer)); err != nil {
		return 0, nil, unavailable(cause(err))
	}
	return response.StatusCode, body, nil
}

func unavailable(cause i18n.Message) error { return i18n.NewError("read.tika_failed", "cause", cause) }

func statusLine(status int) i18n.Message {
	return i18n.Plain(fmt.Sprint(status, " ", http.StatusText(status)))
}

// cause leaves out the server's address, since visitors may read it.
func cause(err error) i18n.Message {
	if errors.Is(err, context.DeadlineExceeded) {
		return i18n.New("read.tika_slow")
	}
	return i18n.New("visit.no_answer")
}
