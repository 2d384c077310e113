package client

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"freshet/internal/testset"
)

func TestCompactShedsWhatWasKeptForRecoveries(t *testing.T) {
	c, err := New(Options{URLs: testset.Cluster(t), Prefix: "contract", Installation: strings.ToLower(rand.Text()[:8])})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	ctx, name := t.Context(), c.Name("v")
	defer func() { _ = c.Drop(context.Background(), name) }()
	// The index is to keep nothing of these documents.
	items := make([]Item, 100)
	for i := range items {
		noise := make([]byte, 5000)
		_, _ = rand.Read(noise)
		items[i] = Item{ID: fmt.Sprint(i), Source: fmt.Appendf(nil, `{"noise": "%x"}`, noise)}
	}
	mappings := Object{"dynamic": false, "_source": Object{"enabled": false}}
	if err := c.Create(ctx, name, Object{"auto_expand_replicas": "0-1", "refresh_interval": -1}, mappings, json.RawMessage("{}")); err != nil {
		t.Fatal(err)
	}
	c.AwaitCopies(ctx, name)
	// A shard that has one segment is not merged again.
	if err := errors.Join(c.Load(ctx, name, items[:50]), c.Refresh(ctx, name), c.Load(ctx, name, items[50:])); err != nil {
		t.Fatal(err)
	}
	c.Compact(ctx, name)
	var segments []struct{ Size string }
	if err := errors.Join(c.Refresh(ctx, name), c.call(ctx, forVisitor, http.MethodGet, "/_cat/segments/"+name+"?format=json&bytes=b", nil, &segments)); err != nil || segments == nil {
		t.Fatal(segments, err)
	}
	for _, segment := range segments {
		if size, err := strconv.Atoi(segment.Size); err != nil || size > 50_000 {
			t.Errorf("a segment takes %s bytes", segment.Size)
		}
	}
}
