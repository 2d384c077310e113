package crawl

import (
	"context"
	"net/http"
	"runtime"

	"freshet/crawl/extract"
	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/gunzip"
)

// parseBytes is how many bytes of documents are parsed at once. Their trees take about ten times that.
const parseBytes = 32 << 20

// parse runs a parser on a body as soon as there is room for it.
func (c *Crawler) parse(ctx context.Context, body []byte, parser func() error) error {
	// There are more places than cores, so that a slow document or two hold nobody up.
	weight := max(int64(len(body)), parseBytes/int64(runtime.GOMAXPROCS(0)+2))
	switch {
	case extract.Sandboxed(body): // it waits for a sandbox, which has its own bound
		return parser()
	case gunzip.Is(body) || weight > parseBytes:
		weight = parseBytes
	}
	if err := c.parsing.Acquire(ctx, weight); err != nil {
		return err
	}
	defer c.parsing.Release(weight)
	return parser()
}

func (c *Crawler) parsePage(ctx context.Context, in extract.Input) (doc extract.Document, err error) {
	err = c.parse(ctx, in.Body, func() (err error) {
		doc, err = extract.Read(ctx, in)
		return err
	})
	return doc, err
}

func (c *Crawler) parseFeed(ctx context.Context, body []byte, url string, header http.Header) (doc feed.Feed, err error) {
	err = c.parse(ctx, body, func() (err error) {
		doc, err = feed.Parse(body, url, header)
		return err
	})
	return doc, err
}
