package visit

import (
	"context"
	"net/http"
	"runtime"

	"golang.org/x/sync/semaphore"

	"freshet/crawl/extract"
	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/gunzip"
	"freshet/crawl/internal/sitemap"
)

// parseBytes is how many bytes of documents are parsed at once. Their trees take about ten times that.
const parseBytes = 32 << 20

// Parser parses documents within a shared limit on memory. It is safe for concurrent use.
type Parser struct {
	extract.Reader
	memory *semaphore.Weighted
}

// NewParser returns a parser. One is enough for a process.
func NewParser(reader extract.Reader) *Parser {
	return &Parser{reader, semaphore.NewWeighted(parseBytes)}
}

// Page reads a document.
func (p *Parser) Page(ctx context.Context, in extract.Input) (extract.Document, error) {
	return withMemory(ctx, p, in.Body, func() (extract.Document, error) { return p.Read(ctx, in) })
}

// Feed reads a feed. With routes, its entries keep those of their links.
func (p *Parser) Feed(ctx context.Context, body []byte, url string, header http.Header, routes bool) (feed.Feed, error) {
	parse := feed.Parse
	if routes {
		parse = feed.ParseWithRoutes
	}
	return withMemory(ctx, p, body, func() (feed.Feed, error) { return parse(body, url, header) })
}

func (p *Parser) sitemap(ctx context.Context, body []byte, url string, routes bool) (sitemap.Sitemap, error) {
	parse := sitemap.Parse
	if routes {
		parse = sitemap.ParseWithRoutes
	}
	return withMemory(ctx, p, body, func() (sitemap.Sitemap, error) { return parse(body, url) })
}

// withMemory runs parse as soon as there is memory for the body.
func withMemory[T any](ctx context.Context, p *Parser, body []byte, parse func() (T, error)) (parsed T, err error) {
	// A few more run at once than there are cores, so that a slow document or two hold nobody up.
	weight := max(int64(len(body)), parseBytes/int64(runtime.GOMAXPROCS(0)+2))
	switch {
	case extract.Sandboxed(body):
		return parse()
	case gunzip.Is(body) || weight > parseBytes:
		weight = parseBytes
	}
	if err := p.memory.Acquire(ctx, weight); err != nil {
		return parsed, err
	}
	defer p.memory.Release(weight)
	return parse()
}
