package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"freshet/internal/timeutil"
)

// Item is a document to write. Of two with one ID, the cluster keeps that with the higher revision.
type Item struct {
	// ID needs no escaping in JSON, and Source is JSON on one line.
	ID       string
	Revision uint64
	Source   []byte
}

// Load writes items to an index that is being built. Refresh makes them searchable.
func (c *Client) Load(ctx context.Context, index string, items []Item) error {
	return c.bulk(ctx, forBuild, "/"+writeAlias(index)+"/_bulk?timeout=30s", items)
}

// Write writes items, and returns once each copy of their shards shows them.
func (c *Client) Write(ctx context.Context, index string, items []Item) error {
	return c.bulk(ctx, forStateChange, "/"+writeAlias(index)+"/_bulk?timeout=5s&refresh=true", items)
}

// maxBulk is below what any common host of a cluster takes. One that takes less may hang up instead of saying so.
const maxBulk = 8 << 20

// bulk halves a request that is too large, by our measure or by that of the cluster or a gateway before it.
func (c *Client) bulk(ctx context.Context, p retryPolicy, path string, items []Item) error {
	size := 0
	for _, item := range items {
		size += len(item.Source)
	}
	if size <= maxBulk || len(items) == 1 {
		if err := c.sendItems(ctx, p, path, items); !errors.Is(err, errTooLarge) || len(items) == 1 {
			return err
		}
	}
	if err := c.bulk(ctx, p, path, items[:len(items)/2]); err != nil {
		return err
	}
	return c.bulk(ctx, p, path, items[len(items)/2:])
}

// sendItems sends again just the items that the cluster turned away for now.
func (c *Client) sendItems(ctx context.Context, p retryPolicy, path string, items []Item) error {
	if len(items) == 0 {
		return nil
	}
	r := request{method: http.MethodPost, path: path + "&require_alias=true&filter_path=error,items.*.status,items.*.error"}
	return c.retry(ctx, p, func(ctx context.Context) error {
		r.body = nil // the transport may still be reading that of an attempt that failed
		for _, item := range items {
			r.body = fmt.Appendf(r.body, `{"index":{"_id":"%s","version":%d,"version_type":"external"}}`+"\n%s\n", item.ID, item.Revision, item.Source)
		}
		var answer struct {
			Items []struct {
				Index struct {
					Status int
					Error  cause
				}
			}
		}
		if err := c.send(ctx, r, &answer); err != nil {
			return err
		}
		if len(answer.Items) != len(items) {
			return errNotOpenSearch
		}
		var rejected []Item
		var why error
		for i, result := range answer.Items {
			// A conflict says that the index has this revision or a later one.
			if status := result.Index.Status; status/100 != 2 && status != http.StatusConflict {
				if why = c.errorFor(status, result.Index.Error, false); !isTransient(why) {
					return why
				}
				rejected = append(rejected, items[i])
			}
		}
		items = rejected
		return why
	})
}

// Refresh makes all that Load wrote searchable, on every copy.
func (c *Client) Refresh(ctx context.Context, index string) error {
	return c.retry(ctx, forBuild, func(ctx context.Context) error {
		var answer struct {
			Shards shards `json:"_shards"`
		}
		err := c.send(ctx, request{method: http.MethodPost, path: "/" + index + "/_refresh"}, &answer)
		if err == nil && answer.Shards.Failed > 0 {
			return errRed
		}
		return err
	})
}

// AwaitCopies gives the replicas of an index some time to start. Without them it works all the same, so that is no error.
func (c *Client) AwaitCopies(ctx context.Context, index string) {
	ctx, cancel := context.WithTimeout(ctx, forStateChange.attempt)
	defer cancel()
	_ = c.send(ctx, request{method: http.MethodGet, path: "/_cluster/health/" + index + "?wait_for_status=green&timeout=30s"}, nil)
}

// Compact merges each shard of a loaded index into one segment. That speeds up searches, and drops the copy of each request
// that the cluster keeps for recoveries, which is half of the index. The index works without it, so a failure is no error.
func (c *Client) Compact(ctx context.Context, index string) {
	// The copies are shed only once every replica's lease has moved past them, which the cluster checks twice a minute.
	const leaseWait, mergeWait = 45 * time.Second, time.Hour
	ctx, cancel := context.WithTimeout(ctx, mergeWait)
	defer cancel()
	for start := time.Now(); time.Since(start) < leaseWait && c.isLeased(ctx, index); {
		_ = timeutil.Sleep(ctx, time.Second) // once ctx has ended, isLeased is false
	}
	for _, step := range []string{"_flush", "_forcemerge?max_num_segments=1"} {
		_ = c.send(ctx, request{method: http.MethodPost, path: "/" + index + "/" + step}, nil)
	}
}

// isLeased reports whether some copy of a shard is known to retain operations for a recovery.
func (c *Client) isLeased(ctx context.Context, index string) bool {
	var stats struct {
		Indices map[string]struct {
			Shards map[string][]struct {
				Operations struct {
					Last int64 `json:"max_seq_no"`
				} `json:"seq_no"`
				Retention struct {
					Leases []struct {
						From int64 `json:"retaining_seq_no"`
					}
				} `json:"retention_leases"`
			}
		}
	}
	_ = c.call(ctx, forVisitor, http.MethodGet, "/"+index+"/_stats/docs?level=shards", nil, &stats)
	for _, copies := range stats.Indices[index].Shards {
		for _, shard := range copies {
			for _, lease := range shard.Retention.Leases {
				if lease.From <= shard.Operations.Last {
					return true
				}
			}
		}
	}
	return false
}
