// Package web serves Freshet's public pages and JSON API. Pages are complete without JavaScript,
// ask nothing of a third party, and nothing about a visitor is ever written down.
//
// A new page is a handler file, a template in templates/pages, a line in routes.go, and its messages in internal/i18n.
package web

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"

	"freshet/crawl"
	"freshet/freshness/owners"
	"freshet/freshness/probe"
	"freshet/index"
	"freshet/internal/config"
	"freshet/internal/i18n"
	"freshet/internal/rights"
	"freshet/web/auth"
	"freshet/web/brand"
	"freshet/web/unanswered"
)

// Searcher answers from the live version. Before the first release its errors are index.ErrNoVersion.
type Searcher interface {
	Search(ctx context.Context, req index.Request) (index.Result, error)
	Suggest(ctx context.Context, typed, filter string, limit int) ([]string, error)
	// Summary lists at most so many of the commonest sites, languages and types.
	Summary(ctx context.Context, most int) (index.Summary, error)
	// Counts gives the length of the list that each site, language and type leads to.
	Counts(ctx context.Context) (index.Counts, error)
	// Text returns that of a page, or of the section that link leads to. It is nil for a page that the visitor cannot find.
	Text(ctx context.Context, url, link string) (*index.Text, error)
	Healthy(ctx context.Context) error
}

// Options is what the pages are made from.
type Options struct {
	// PublicURL is the address that visitors type. Its path, if any, is the sub-path of every link.
	PublicURL *url.URL
	Config    config.Config
	// BrandFiles are the files that Config.Brand names.
	BrandFiles brand.Files
	// Version is the program's version.
	Version string
	// Auth names each request's visitor, for whom all that takes a context then answers. Rights returns those that hold now. Both may be nil.
	Auth   *auth.Authenticator
	Rights func() *rights.Rules

	Searcher Searcher
	Reports  Reports
	Exposure Exposure
	Trackers Trackers
	Status   func(ctx context.Context) (Status, error)
	// Fresh is what the probe has measured, and Inspect explains an address as a person typed it.
	Fresh   func() probe.Report
	Inspect func(ctx context.Context, typed string) (crawl.Inspection, error)
	// Subscriber answers WebSub hubs, IndexNow takes submissions, and Owners handles the requests of sites' owners.
	Subscriber http.Handler
	IndexNow   Submissions
	Owners     func(context.Context, owners.Form) (owners.Result, error)
	// IsOwn reports whether a page is the operator's own, so that assistants may have all its text.
	IsOwn func(url string) (bool, error)
	// Searched, if set, is told of each visitor's search, and whether it failed by a fault of ours.
	Searched func(took time.Duration, failed bool)
	// Shed, if set, is told of each request that is refused for overload.
	Shed func()
	// Unanswered, if set, counts the searches that find nothing.
	Unanswered *unanswered.Counter
	// Proxies, if set, sees each request that searches.
	Proxies *ProxyDetector
	// Operator maps "METHOD /path" to the handlers of the operator's routes, which check the credentials themselves.
	Operator map[string]http.Handler
	// Replica is nil on the daemon.
	Replica *Replica
}

type server struct {
	Options
	links      links
	brand      brand.Brand
	views      map[viewsKey]func() *views
	mux        *http.ServeMux
	routeTable []route
	// Each has its own allowance, so that typing never uses up a visitor's searches.
	searches, submissions, suggestions, hubRequests, signIns *limiter

	queue *searchQueue
	// heldOrigins is nil on the daemon.
	heldOrigins *heldOrigins
}

// New returns the handler of every public route.
func New(o Options) http.Handler {
	s := &server{
		Options:     o,
		links:       newLinks(o.PublicURL),
		brand:       brand.Brand{Brand: o.Config.Brand, Files: o.BrandFiles},
		mux:         http.NewServeMux(),
		searches:    newLimiter(o.Config.Web.RateLimit, o.Config.Web.TrustedProxies),
		hubRequests: newLimiter(o.Config.Web.RateLimit, o.Config.Web.TrustedProxies),
		signIns:     newLimiter(o.Config.Web.RateLimit, o.Config.Web.TrustedProxies),
		submissions: newLimiter(o.Config.Web.RateLimit, o.Config.Web.TrustedProxies),
		suggestions: newLimiter(o.Config.Web.RateLimit*suggestionsPerSearch, o.Config.Web.TrustedProxies),
	}
	s.queue = newSearchQueue(o.Config.Web, o.Shed)
	s.routeTable = append(s.routes(), s.operatorRoutes()...)
	if o.Replica != nil {
		s.becomeReplica()
	}
	for _, r := range s.routeTable {
		s.mux.Handle(r.pattern(), endpoint{r, s})
	}
	s.views = s.allViews()
	// The first visitor should not wait for these, which read the messages of every language.
	assets()
	s.views[viewsKey{code: i18n.English.Code()}]()
	compress, _ := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed)) // the level is a valid one
	return compress(s)
}
