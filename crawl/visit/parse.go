package visit

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"freshet/crawl/extract"
	"freshet/crawl/fetch"
	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/sitemap"
	"freshet/crawl/render"
	"freshet/internal/i18n"
	"freshet/internal/quality"
	"freshet/internal/weburl"
)

const (
	// maxFeedPages is how far a feed is paged back for the entries since its last poll.
	maxFeedPages = 5
)

// parse returns an error if the visit stays to do.
func (a *attempt) parse(ctx context.Context) error {
	if err := a.beforeReading(ctx); err != nil {
		return err
	}
	r := &a.result
	switch r.Kind = a.kindOfBody(); {
	case r.Kind == Feed:
		a.parseFeed(ctx)
	case r.Kind == Sitemap:
		a.parseSitemap(ctx)
	case a.job.ListExpected:
		r.Kind = Unknown
		*r = r.with(Malformed, i18n.New("read.not_a_list"))
	case a.response.URL != a.job.URL: // its redirects were followed in case it was a feed
		r.Outcome, r.Location = Redirected, a.response.URL
	default:
		return a.parsePage(ctx)
	}
	return nil
}

// kindOfBody keeps the job's Kind, except that a source's own URL may be anything and a sitemap may be a feed.
func (a *attempt) kindOfBody() Kind {
	kind, body := a.job.Kind, a.response.Body
	switch open := a.job.isOpen(); {
	case (open || kind == Sitemap) && feed.Sniff(body):
		return Feed
	case open && sitemap.Sniff(body):
		return Sitemap
	case open:
		return Page
	}
	return kind
}

// isOpen reports whether the URL may turn out to be of any Kind.
func (j Job) isOpen() bool { return j.Kind == Unknown || (j.Start && j.Kind == Page) }

func (a *attempt) extract(ctx context.Context) (extract.Document, error) {
	return a.visitor.Parser.Page(ctx, extract.Input{
		URL: a.job.URL, Header: a.response.Header, Body: a.response.Body, Agent: a.visitor.Agent, Options: a.job.Options,
	})
}

func (a *attempt) parsePage(ctx context.Context) error {
	r := &a.result
	if a.job.Start {
		links := feed.OfPage(a.response.Body, a.response.URL, a.response.Header)
		r.WebSub = &WebSub{links.Self, links.Hubs}
	}
	if a.job.Options.Render && render.Needed(a.response) {
		return a.renderPage(ctx)
	}
	a.readPage(ctx)
	return nil
}

func (a *attempt) readPage(ctx context.Context) {
	r := &a.result
	switch doc, err := a.extract(ctx); {
	case errors.As(err, new(extract.InternalError)):
		*r = r.with(ReaderFailed, i18n.FromError(err))
	case err != nil:
		*r = r.with(Unreadable, i18n.FromError(err))
	default:
		r.Outcome, a.read = Parsed, &doc
	}
}

// detectChallenge tells a bot challenge from a real refusal.
func (a *attempt) detectChallenge(ctx context.Context) {
	if doc, err := a.extract(ctx); err == nil && quality.Check(doc.Content) == quality.BotChallenge {
		a.result.Outcome, a.read = Challenged, &doc
	}
}

func (a *attempt) parseSitemap(ctx context.Context) {
	r := &a.result
	doc, err := a.visitor.Parser.sitemap(ctx, a.response.Body, a.response.URL, a.job.Options.Render)
	if err != nil {
		*r = r.with(Malformed, i18n.New("read.bad_sitemap", "cause", i18n.FromError(err)))
		return
	}
	if r.Outcome, r.Sitemap = Parsed, &doc; doc.Damage != "" {
		r.Problem = i18n.New("read.partly", "cause", doc.Damage)
	}
}

func (a *attempt) parseFeed(ctx context.Context) {
	r := &a.result
	doc, err := a.visitor.Parser.Feed(ctx, a.response.Body, a.response.URL, a.response.Header, a.job.Options.Render)
	if err != nil {
		*r = r.with(Malformed, i18n.New("read.bad_feed", "cause", i18n.FromError(err)))
		return
	}
	a.response.Body = nil // the lease is about to count an older page
	r.Outcome, r.Feed, r.WebSub = Parsed, &FeedResult{Feed: doc}, &WebSub{doc.Self, doc.Hubs}
	if r.Problem = a.pageBack(ctx, r.Feed); doc.Stopped != "" {
		r.Problem = i18n.New("read.partly", "cause", doc.Stopped.Error())
	}
}

// pageBack reads a feed's older pages until one has a known entry. It returns a problem if an error or the page limit stops it.
func (a *attempt) pageBack(ctx context.Context, f *FeedResult) (problem i18n.Message) {
	if len(a.job.KnownItems) == 0 || len(f.Entries) == 0 {
		return i18n.Message{}
	}
	known := map[string]bool{}
	for _, id := range a.job.KnownItems {
		known[id] = true
	}
	for doc, pages := f.Feed, 0; ; pages++ {
		f.Gap = !doc.Complete && !slices.ContainsFunc(doc.Entries, func(e feed.Entry) bool { return known[e.Key()] })
		if !f.Gap || doc.Next == "" || weburl.Host(doc.Next) != weburl.Host(a.response.URL) {
			return i18n.Message{}
		}
		if pages == maxFeedPages {
			return i18n.New("read.entries_missed", "limit", maxFeedPages)
		}
		older, err := a.fetchOlder(ctx, doc.Next)
		if err != nil {
			f.PagingFailed = true
			return i18n.New("read.older_entries", "url", doc.Next, "cause", i18n.FromError(err))
		}
		doc, f.Older = older, append(f.Older, older.Entries...)
	}
}

func (a *attempt) fetchOlder(ctx context.Context, url string) (feed.Feed, error) {
	response, err := a.visitor.Fetcher.Follow(ctx, a.request(url, Fingerprint{}), func(fetch.Response) bool { return true })
	if err != nil {
		return feed.Feed{}, err
	}
	if response.Status != http.StatusOK {
		return feed.Feed{}, i18n.NewError("fetch.answers", "status", response.StatusLine())
	}
	doc, err := a.visitor.Parser.Feed(ctx, response.Body, response.URL, response.Header, a.job.Options.Render)
	if doc.Stopped != "" {
		return feed.Feed{}, doc.Stopped
	}
	return doc, err
}
