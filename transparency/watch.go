package transparency

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"freshet/internal/timeutil"
)

const (
	checkTimeout    = 10 * time.Second
	deliveryTimeout = 30 * time.Second
	// retryEvery gets the failed checks delivered soon after the service is back.
	retryEvery = time.Minute
	maxAnswer  = 1 << 20
)

// Watch checks a Freshet from another machine.
type Watch struct {
	// URL is the service's public address.
	URL          string
	Place, Token string
	// Key, if set, goes with each search, for a service that requires sign-in.
	Key string
	// Query must find a page. If it is empty, any proper answer to a common word will do.
	Query string
	Every time.Duration
	// Dir is where results wait until they are delivered.
	Dir string
	// Transport is http.DefaultTransport when nil.
	Transport http.RoundTripper
}

// Run checks once in each interval of the clock and delivers the results, until ctx ends.
// It fails only if it cannot keep a result, or if its very first delivery is refused.
func (w Watch) Run(ctx context.Context) error {
	s, err := openSpool(w.Dir, w.URL, w.Place)
	if err != nil {
		return err
	}
	failing := false
	for first := true; ; first = false {
		// A watcher that is restarted over and over must not outweigh the others.
		if now := time.Now(); !s.latest.Truncate(w.Every).Equal(now.Truncate(w.Every)) {
			if _, err := w.check(ctx, s); err != nil {
				return err
			}
		}
		next := s.latest.Truncate(w.Every).Add(w.Every)
		err := w.deliver(ctx, s)
		_, refused := errors.AsType[DeliveryError](err)
		if refused && first {
			return err
		}
		if err != nil && ctx.Err() == nil {
			if next = timeutil.Earlier(next, time.Now().Add(retryEvery)); !failing || refused {
				slog.Warn("the results wait on disk", "error", err)
			}
		} else if err == nil && failing {
			slog.Info("the results that waited are delivered")
		}
		if failing = err != nil; !sleepUntil(ctx, next) {
			return nil
		}
	}
}

// Once makes one check and delivers all that are waiting. It fails if either goes wrong.
func (w Watch) Once(ctx context.Context) error {
	s, err := openSpool(w.Dir, w.URL, w.Place)
	if err != nil {
		return err
	}
	ok, err := w.check(ctx, s)
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := w.deliver(ctx, s); err != nil {
		return fmt.Errorf("the results wait on disk: %w", err)
	}
	if !ok {
		return errors.New("the check failed, and has been delivered")
	}
	return nil
}

// check keeps nothing if ctx ends meanwhile: a check that we cut short was not made.
func (w Watch) check(ctx context.Context, s *spool) (ok bool, err error) {
	at := time.Now()
	failure := w.search(ctx)
	switch {
	case ctx.Err() != nil:
		return false, nil
	case failure != nil:
		slog.Warn("the check failed", "error", failure)
	default:
		slog.Info("the check succeeded", "took", time.Since(at).Round(time.Millisecond))
	}
	return failure == nil, s.add(Check{at.UTC(), failure == nil, w.Every.Seconds()})
}

func (w Watch) search(ctx context.Context) error {
	req, err := w.request(ctx, http.MethodGet, "/api/v1/search?limit=1&q="+url.QueryEscape(cmp.Or(w.Query, "information")), nil)
	if err != nil {
		return err
	}
	if req.Header.Set("Cache-Control", "no-cache"); w.Key != "" {
		req.Header.Set("Authorization", "Bearer "+w.Key)
	}
	var answer struct {
		Version string
		Hits    []struct{ URL string }
	}
	status, err := exchange(&http.Client{Transport: w.Transport, Timeout: checkTimeout}, req, &answer)
	switch {
	case err != nil:
		return err
	case status != http.StatusOK:
		return fmt.Errorf("the search was answered with status %d", status)
	case answer.Version == "" || answer.Hits == nil:
		return errors.New("the answer is not that of a Freshet search")
	case w.Query != "" && len(answer.Hits) == 0:
		return fmt.Errorf("the search for %q found nothing", w.Query)
	}
	return nil
}

// deliver forgets a check only once it has a receipt for it.
func (w Watch) deliver(ctx context.Context, s *spool) error {
	waiting, err := s.waiting()
	for batch := range slices.Chunk(waiting, maxDelivery) {
		if err = w.post(ctx, batch); err == nil {
			err = s.forget(batch)
		}
		if err != nil {
			break
		}
	}
	return err
}

func (w Watch) post(ctx context.Context, checks []Check) error {
	body, err := json.Marshal(Delivery{w.Place, checks})
	if err != nil {
		return err
	}
	req, err := w.request(ctx, http.MethodPost, DeliveryPath, body)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+w.Token)
	req.Header.Set("Content-Type", "application/json")
	client := &http.Client{Transport: w.Transport, Timeout: deliveryTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }} // the token goes to one address only
	var answer struct {
		Receipt
		Error string
	}
	status, err := exchange(client, req, &answer)
	switch {
	case err != nil:
		return err
	case (status == http.StatusBadRequest || status == http.StatusUnauthorized) && answer.Error != "":
		return DeliveryError("the service refused the delivery: " + answer.Error)
	case status/100 == 3:
		return fmt.Errorf("%s redirects; give the address that it leads to", w.URL)
	case status != http.StatusOK || answer.Added+answer.Known+answer.Early != len(checks):
		return fmt.Errorf("the delivery was answered with status %d and no receipt", status)
	}
	return nil
}

func (w Watch) request(ctx context.Context, method, route string, body []byte) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(w.URL, "/")+route, bytes.NewReader(body))
	if err == nil {
		req.Header.Set("User-Agent", "FreshetWatch")
		req.Close = true // a visitor has to connect afresh, and so does a check
	}
	return req, err
}

// exchange sends a request and decodes the reply into answer. A body that is not JSON, such as a proxy's error page, is ignored.
func exchange[T any](client *http.Client, req *http.Request, answer *T) (status int, err error) {
	resp, err := client.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	_ = json.Unmarshal(body, answer)
	return resp.StatusCode, err
}
