package html

import (
	"context"
	"errors"
	"strings"
	"testing"

	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

func TestAPageIsNotBlamedForOtherWorkOnTheHeap(t *testing.T) {
	measured, readings := heapBytes, 0
	t.Cleanup(func() { heapBytes = measured })
	heapBytes = func() uint64 {
		readings++
		return uint64(min(readings, 2)) << 30
	}
	root, err := parse(t.Context(), strings.Repeat("<p>An otter", 10_000)+"<p>The last")
	if err != nil {
		t.Fatal(err)
	}
	if last := dom.Line(dom.First(root, atom.Body).LastChild, 20); last != "The last" || readings < 3 {
		t.Errorf("the page ends in %q after %d readings of the heap", last, readings)
	}
}

func TestParsingStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := parse(ctx, "<p>otters"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
