package client

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Health says why our indexes cannot be searched or written to, if that is so. Other people's red indexes do not count.
func (c *Client) Health(ctx context.Context) error {
	var health struct{ Status string }
	if err := c.call(ctx, forVisitor, http.MethodGet, "/_cluster/health/"+c.namePrefix()+"*?timeout=2s", nil, &health); err != nil {
		return err
	}
	if health.Status == "red" {
		return errRed
	}
	type blocks map[string]struct{ Levels []string }
	var state struct {
		Blocks struct {
			Global  blocks
			Indices map[string]blocks
		}
	}
	if err := c.call(ctx, forVisitor, http.MethodGet, "/_cluster/state/blocks", nil, &state); err != nil {
		return err
	}
	all := []blocks{state.Blocks.Global}
	for index, own := range state.Blocks.Indices {
		if strings.HasPrefix(index, c.namePrefix()) {
			all = append(all, own)
		}
	}
	for _, some := range all {
		for _, block := range some {
			if slices.Contains(block.Levels, "read") {
				return &outage{text: "has closed an index of ours, or blocks its reading; open it again"}
			}
			if slices.Contains(block.Levels, "write") || slices.Contains(block.Levels, "create_index") {
				return errReadOnly
			}
		}
	}
	return nil
}

// HasPlugin reports whether every node has a plugin.
func (c *Client) HasPlugin(ctx context.Context, name string) (bool, error) {
	type plugin struct{ Name string }
	var info struct {
		Nodes map[string]struct{ Plugins []plugin }
	}
	err := c.call(ctx, forVisitor, http.MethodGet, "/_nodes/plugins?filter_path=nodes.*.name,nodes.*.plugins.name", nil, &info)
	for _, node := range info.Nodes {
		if !slices.Contains(node.Plugins, plugin{name}) {
			return false, err
		}
	}
	return len(info.Nodes) > 0, err
}

// Usage is what an index takes, and what the data nodes have, in bytes.
type Usage struct {
	// Disk counts one copy of each shard, and AllCopies the replicas too.
	Disk, AllCopies int64
	// Heap is the nodes' heap memory that the index takes: its segments' tables and its caches.
	Heap int64
	// These are sums over the data nodes.
	HeapUsed, HeapMax, DiskFree int64
	// Nodes is the number of data nodes.
	Nodes int
}

type indexStats struct {
	Store struct {
		Bytes int64 `json:"size_in_bytes"`
	}
	Segments struct {
		Bytes int64 `json:"memory_in_bytes"`
	}
	Fielddata    cacheStats
	QueryCache   cacheStats `json:"query_cache"`
	RequestCache cacheStats `json:"request_cache"`
}

type cacheStats struct {
	Bytes int64 `json:"memory_size_in_bytes"`
}

// Usage returns the cluster's own figures. With no index it gives only those of the nodes.
func (c *Client) Usage(ctx context.Context, index string) (u Usage, err error) {
	if index != "" {
		var stats struct {
			All struct{ Primaries, Total indexStats } `json:"_all"`
		}
		if err := c.checkName(index); err != nil {
			return u, err
		}
		if err := c.call(ctx, forVisitor, http.MethodGet, "/"+index+"/_stats/store,segments,fielddata,query_cache,request_cache", nil, &stats); err != nil {
			return u, fmt.Errorf("measure index %s: %w", index, err)
		}
		total := stats.All.Total
		u.Disk, u.AllCopies = stats.All.Primaries.Store.Bytes, total.Store.Bytes
		u.Heap = total.Segments.Bytes + total.Fielddata.Bytes + total.QueryCache.Bytes + total.RequestCache.Bytes
	}
	var stats struct {
		Nodes map[string]struct {
			JVM struct {
				Mem struct {
					Used int64 `json:"heap_used_in_bytes"`
					Max  int64 `json:"heap_max_in_bytes"`
				}
			}
			FS struct {
				Total struct {
					Free int64 `json:"available_in_bytes"`
				}
			}
		}
	}
	err = c.call(ctx, forVisitor, http.MethodGet, "/_nodes/data:true/stats/jvm,fs", nil, &stats)
	u.Nodes = len(stats.Nodes)
	for _, node := range stats.Nodes {
		u.HeapUsed, u.HeapMax, u.DiskFree = u.HeapUsed+node.JVM.Mem.Used, u.HeapMax+node.JVM.Mem.Max, u.DiskFree+node.FS.Total.Free
	}
	return u, err
}
