// Package client talks to an OpenSearch cluster on behalf of one installation.
//
// It touches only indexes that have the installation's prefix, and its random mark in their name and metadata.
// Any request is safe to send twice, so one that meets a failed node goes to another. No error holds the password or any text of a search.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/opensearch-project/opensearch-go/v4/opensearchtransport"

	"freshet/internal/timeutil"
)

// Object is a JSON object of a request.
type Object map[string]any

// Options say where a cluster is and which indexes on it are ours.
type Options struct {
	URLs                 []string
	Username, Password   string
	TLS                  *tls.Config
	Prefix, Installation string
}

// Client is safe for concurrent use.
type Client struct {
	transport            *opensearchtransport.Client
	hosts                []string
	username             string
	prefix, installation string
}

var namePart = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*$`)

// New returns a client without contacting the cluster. It only ever uses the given addresses.
func New(o Options) (*Client, error) {
	if !namePart.MatchString(o.Prefix) || !namePart.MatchString(o.Installation) {
		return nil, fmt.Errorf("an index's name cannot begin with %q; use lower-case letters, digits and hyphens in index.prefix", o.Prefix+"-"+o.Installation)
	}
	if len(o.URLs) == 0 {
		return nil, errors.New("index.urls names no node of the cluster")
	}
	c := &Client{username: o.Username, prefix: o.Prefix, installation: o.Installation}
	var nodes []*url.URL
	for i, address := range o.URLs {
		node, err := url.Parse(strings.TrimRight(address, "/"))
		if err != nil || node.Host == "" || node.User != nil || node.Scheme != "http" && node.Scheme != "https" {
			// The address is not repeated, since it may hold a password.
			return nil, fmt.Errorf("address %d of index.urls must look like https://node:9200, without a user or password", i+1)
		}
		nodes, c.hosts = append(nodes, node), append(c.hosts, node.Host)
	}
	var err error
	c.transport, err = opensearchtransport.New(opensearchtransport.Config{
		URLs: nodes, Username: o.Username, Password: o.Password,
		// The library would not repeat an answer that was cut short, or one that lacks a shard.
		DisableRetry: true,
		// Without these it polls the nodes' statistics and leaves some nodes idle.
		NodeStatsInterval: -1, ActiveListCap: -1,
		Transport: &http.Transport{
			DialContext:     (&net.Dialer{Timeout: 2 * time.Second}).DialContext,
			TLSClientConfig: o.TLS, TLSHandshakeTimeout: 5 * time.Second,
			MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, DisableCompression: true,
		},
	})
	return c, err
}

// Close ends the client's connections and its checks on failed nodes.
func (c *Client) Close() error { return c.transport.Close() }

// retryPolicy says how long a request may take.
type retryPolicy struct {
	// attempt is how long the first node has to answer. It doubles each time that it runs out.
	attempt time.Duration
	// retryFor is how long a transient failure is retried. Every node is tried once in any case.
	retryFor time.Duration
}

var (
	// forVisitor is for a request that somebody waits for. It is long enough for the cluster to notice that a node is gone.
	forVisitor = retryPolicy{attempt: 4 * time.Second, retryFor: time.Second}
	// forStateChange is for changes to the cluster's state, which wait for every node.
	forStateChange = retryPolicy{attempt: 40 * time.Second, retryFor: 2 * time.Second}
	// forBuild retries longest, since a failed request ends the whole build.
	forBuild = retryPolicy{attempt: 2 * time.Minute, retryFor: 90 * time.Second}
)

// retry repeats try, with growing pauses, for as long as its failure is transient.
func (c *Client) retry(ctx context.Context, p retryPolicy, try func(context.Context) error) error {
	const firstPause, longestPause = 10 * time.Millisecond, 5 * time.Second
	var firstFailure time.Time
	for tries := 1; ; tries++ {
		limited, cancel := context.WithTimeout(ctx, p.attempt)
		err := try(limited)
		if limited.Err() != nil {
			p.attempt *= 2
		}
		cancel()
		if !isTransient(err) {
			return err
		}
		if ctx.Err() != nil {
			return contextEnded(ctx, err)
		}
		if firstFailure = cmp.Or(firstFailure, time.Now()); tries < len(c.hosts) {
			continue
		}
		if tries > len(c.hosts) && time.Since(firstFailure) >= p.retryFor {
			return err
		}
		pause := timeutil.Doubled(firstPause, tries-len(c.hosts), longestPause)
		select {
		case <-time.After(pause/2 + rand.N(pause)):
		case <-ctx.Done():
			return contextEnded(ctx, err)
		}
	}
}

// contextEnded returns the error for an ended context. A deadline that passed is the cluster's fault, but a caller that left is not.
func contextEnded(ctx context.Context, last error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return fmt.Errorf("%w (%w)", last, ctx.Err())
}

type request struct {
	method, path string
	body         []byte
	// private keeps the cluster's reasons out of errors, since they quote the request.
	private bool
}

// call sends a JSON body, unless it is nil, and reads the answer into another.
func (c *Client) call(ctx context.Context, p retryPolicy, method, path string, body Object, answer any) (err error) {
	r := request{method: method, path: path}
	if body != nil {
		if r.body, err = json.Marshal(body); err != nil {
			return err
		}
	}
	return c.retry(ctx, p, func(ctx context.Context) error { return c.send(ctx, r, answer) })
}

// send makes one attempt, on the next node that is not known to be down.
func (c *Client) send(ctx context.Context, r request, answer any) error {
	req, err := http.NewRequestWithContext(ctx, r.method, r.path, bytes.NewReader(r.body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	answered, err := c.transport.Stream(req)
	if err != nil {
		return c.unreachable(err)
	}
	defer answered.Body.Close()
	data, err := io.ReadAll(answered.Body)
	if err != nil {
		return c.unreachable(err)
	}
	if answered.StatusCode >= http.StatusMultipleChoices {
		var refusal struct{ Error cause }
		_ = json.Unmarshal(data, &refusal) // a proxy's refusal is no JSON, and its status says enough
		return c.errorFor(answered.StatusCode, refusal.Error, r.private)
	}
	if json.Unmarshal(data, cmp.Or[any](answer, &struct{}{})) != nil {
		return errNotOpenSearch
	}
	return nil
}
