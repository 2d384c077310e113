package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"

	"freshet/internal/journal"
)

// Client calls the API. Paths are those under /admin, such as "/sources/add".
type Client struct {
	Transport http.RoundTripper
	// Progress is told how far an action has come.
	Progress func(string)
}

// Get reads a page's JSON.
func Get[T any](ctx context.Context, c Client, path string, query url.Values) (answer T, err error) {
	response, err := c.send(ctx, http.MethodGet, path+"?"+query.Encode(), "", nil)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	return answer, brokenOff(ctx, json.NewDecoder(response.Body).Decode(&answer))
}

// WholeList returns a query that puts all of a list on its first page.
func WholeList() url.Values { return url.Values{"per_page": {strconv.Itoa(math.MaxInt)}} }

// Post does an action, and returns when it has ended. The job holds what was done, even with an error.
func Post[R any](ctx context.Context, c Client, path string, fields url.Values) (Job[R], error) {
	return follow[R](ctx, c, path, formType, []byte(fields.Encode()))
}

// PostJSON is Post for an action that takes data rather than fields.
func PostJSON[R, T any](ctx context.Context, c Client, path string, data T) (Job[R], error) {
	body, err := json.Marshal(data)
	if err != nil {
		return Job[R]{}, err
	}
	return follow[R](ctx, c, path, "application/json", body)
}

// Download does an action that answers with a file, and copies that to w.
func (c Client) Download(ctx context.Context, path string, fields url.Values, w io.Writer) error {
	response, err := c.send(ctx, http.MethodPost, path, formType, []byte(fields.Encode()))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch _, err := io.Copy(w, response.Body); {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, io.ErrUnexpectedEOF):
		return brokenOff(ctx, err)
	case err != nil:
		return err
	}
	var failure Failure
	if trailer := response.Trailer.Get(ErrorTrailer); trailer != "" {
		if err := json.Unmarshal([]byte(trailer), &failure); err != nil {
			return err
		}
	}
	return failure.err()
}

const formType = "application/x-www-form-urlencoded"

func follow[R any](ctx context.Context, c Client, path, contentType string, body []byte) (Job[R], error) {
	response, err := c.send(ctx, http.MethodPost, path, contentType, body)
	if err != nil {
		return Job[R]{}, err
	}
	defer response.Body.Close()
	for lines := json.NewDecoder(response.Body); ; {
		var job Job[R]
		switch err := lines.Decode(&job); {
		case err != nil:
			return job, brokenOff(ctx, err)
		case job.State == journal.ActionRunning:
			c.Progress(job.Progress)
		case job.State != journal.ActionStopped:
			return job, job.err()
		case ctx.Err() != nil:
			return job, ctx.Err()
		default:
			return job, errStopped
		}
	}
}

// send turns any answer but 200 into an error.
func (c Client) send(ctx context.Context, method, path, contentType string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://freshet/admin"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	if method == http.MethodPost {
		request.Header.Set("Accept", ProgressType)
		request.Header.Set("Content-Type", contentType)
	}
	response, err := c.Transport.RoundTrip(request)
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	var failure Failure
	switch err := json.NewDecoder(response.Body).Decode(&failure); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil || failure.Message == "":
		return nil, fmt.Errorf("the running daemon does not know %s (%s); restart it with this version of Freshet", request.URL.Path, response.Status)
	}
	return nil, failure.err()
}

// brokenOff explains an error that came after the request was accepted. It returns nil for nil.
func brokenOff(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return fmt.Errorf("the daemon ended before it answered (%w); `freshet status` shows how things stand", err)
}
