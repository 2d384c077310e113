package crawl

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"freshet/crawl/extract"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/scope"
	"freshet/internal/guard"
	"freshet/internal/page"
	"freshet/internal/quality"
	"freshet/internal/store"
)

func (v *visit) extract(ctx context.Context) (extract.Document, error) {
	return v.parsePage(ctx, extract.Input{
		URL: v.entry.URL, Header: v.response.Header, Body: v.response.Body,
		Agent: v.opts.Config.Bot.Name, Options: v.source.Options,
	})
}

func (v *visit) prepare(content page.Content) (store.Prepared, error) {
	content.Published = cmp.Or(v.entry.Published, content.Published)
	return store.Prepare(markControl(page.Page{
		URL: v.entry.URL, Content: content, Source: v.source.URL, Feed: v.entry.Feed, Route: v.entry.Route,
		Backlog: v.entry.Backlog, Found: v.entry.Found, Seen: v.now, Public: !guard.Private(v.response.Address),
	}))
}

func (v *visit) readPage(ctx context.Context) (outcome, error) {
	doc, err := v.extract(ctx)
	switch {
	case errors.As(err, new(extract.InternalError)): // our fault is no reason to drop the last copy
		return v.exclude(err.Error(), ""), ctx.Err()
	case err != nil:
		return v.unreadable(err.Error()), ctx.Err()
	}
	prepared, err := v.prepare(doc.Content)
	if err != nil {
		return v.unreadable(err.Error()), nil
	}
	if prepared.Fault() == quality.BotChallenge {
		return v.challenged(doc)
	}
	if refresh := doc.Refresh; refresh != nil && refresh.Delay == 0 && refresh.URL != "" && refresh.URL != v.entry.URL {
		return v.redirect(refresh.URL, true), nil
	}
	links, err := v.newLinks(doc)
	if err != nil {
		return nil, err
	}
	read := v.copy()
	v.response.Body = nil
	return func(tx *store.Tx, e *frontier.Entry) error {
		if err := cmp.Or(v.adoptFeed(tx, doc.Feeds), v.adoptSitemaps(tx, doc.Sitemaps)); err != nil {
			return err
		}
		if err := v.noteLinkedFeeds(tx, doc.Feeds); err != nil {
			return err
		}
		e.Copy, e.Canonical = read, ""
		parameters, err := v.learnParameters(tx, e, prepared)
		if err != nil {
			return err
		}
		if plain := plainForm(parameters, e.URL); plain != e.URL && mayRetire(*e) {
			doc.Canonical = plain
		}
		changed, err := v.keep(tx, e, doc, prepared)
		if err != nil {
			return err
		}
		for _, link := range links {
			link.URL = parameters.Strip(link.URL)
			if _, err := v.admit(tx, link); err != nil {
				return err
			}
		}
		return v.succeed(tx, e, changed)
	}, nil
}

// challenged quarantines a page that only asks whether we are a robot, so that the last good copy stands in.
// Its directives, redirects and links are the challenge's, not the page's.
func (v *visit) challenged(doc extract.Document) (outcome, error) {
	prepared, err := v.prepare(page.Content{Type: doc.Type, Title: doc.Title, Headings: doc.Headings, Text: doc.Text, Lang: doc.Lang})
	if err != nil {
		return nil, err
	}
	return func(tx *store.Tx, e *frontier.Entry) error {
		if _, err := tx.Put(prepared, store.Nightly); err != nil {
			return err
		}
		e.Copy = frontier.Copy{}
		return v.setback(quality.BotChallenge.Explain())(tx, e)
	}, nil
}

// keep stores a page, unless it asks not to be or is listed under another URL. It reports whether its text has changed.
func (v *visit) keep(tx *store.Tx, e *frontier.Entry, doc extract.Document, prepared store.Prepared) (changed bool, err error) {
	exclude := func(why string, reason page.Reason) error {
		read := e.Copy
		err := v.remove(tx, e, reason)
		// A header can go without the validators changing, so a page that it hides is always fetched whole.
		if !v.headerRules().NoIndex {
			e.Copy = read
		}
		e.Copy.Excluded = why
		return err
	}
	switch {
	case doc.NoIndex:
		return false, exclude(page.NoIndex.Explain(), page.NoIndex)
	case !v.source.filter.Allows(e.URL): // only a start page gets this far
		return false, exclude("its source's patterns leave it out", page.Dropped)
	}
	folded, waits, err := v.fold(tx, *e, doc.Canonical, doc.Text)
	if err != nil {
		return false, err
	}
	if folded || waits {
		e.Canonical, e.Copy.Excluded = doc.Canonical, "it is listed under its canonical URL, "+doc.Canonical
		if waits {
			return false, nil
		}
		return false, exclude(e.Copy.Excluded, page.Moved)
	}

	path := store.Nightly
	if v.source.Trusted || e.Trusted || v.fast(*e) {
		path = store.Fast
	}
	result, err := tx.Put(prepared, path)
	if page.BuiltIn(e.URL) {
		return false, err
	}
	switch result {
	case store.Added:
		v.added.Add(1)
	case store.Changed:
		v.changed.Add(1)
	}
	return result == store.Changed, err
}

// newLinks returns the entries for a page's links that are in scope and not known yet.
func (v *visit) newLinks(doc extract.Document) (links []frontier.Entry, err error) {
	barren := v.vocabulary.Barren(doc.Title+"\n"+doc.Text, v.entry.Depth, v.entry.Barren)
	if doc.NoFollow || v.entry.Depth >= scope.MaxDepth || barren >= scope.MaxBarren {
		return nil, nil
	}
	all := slices.Clip(doc.Links)
	for _, url := range doc.Related {
		all = append(all, page.Link{URL: url})
	}
	if doc.Refresh != nil && doc.Refresh.URL != "" {
		all = append(all, page.Link{URL: doc.Refresh.URL})
	}
	err = v.store.View(func(tx *store.Tx) error {
		for _, link := range all {
			s, ok := v.inScope(link.URL)
			if !ok || link.NoRank || frontier.Has(tx, link.URL) || scope.Unreadable(link.URL) || scope.Looping(link.URL) {
				continue
			}
			child := v.child(link.URL, frontier.Page, s)
			child.Route, child.Depth, child.Barren = page.ByLink, v.entry.Depth+1, barren
			links = append(links, child)
		}
		return nil
	})
	return links, err
}

// adoptFeed follows the main feed that a site's start page names, in place of the one that it named before.
func (v *visit) adoptFeed(tx *store.Tx, feeds []extract.FeedLink) error {
	i := slices.IndexFunc(feeds, func(link extract.FeedLink) bool { return !scope.MinorFeed(v.entry.URL, link.URL, link.Title) })
	if i < 0 || !v.entry.Start {
		return nil
	}
	if url := feeds[i].URL; url != v.source.Feed {
		old, known, err := frontier.Get(tx, v.source.Feed)
		if known && old.Source == v.source.URL && old.Kind == frontier.Feed && !old.Start {
			err = cmp.Or(frontier.Delete(tx, old), topics.Delete(tx, old.URL))
		}
		if err := cmp.Or(err, v.sources.amend(tx, v.source.URL, func(s *source) { s.Feed = url })); err != nil {
			return err
		}
	}
	return v.adopt(tx, feeds[i].URL, frontier.Feed, false)
}

// adoptSitemaps follows the sitemaps that a site's robots.txt and start page name.
// One that is known from a neighbouring source is read again for a new one.
func (v *visit) adoptSitemaps(tx *store.Tx, named []string) error {
	if !v.entry.Start {
		return nil
	}
	rules, _ := v.fetcher.Rules(v.origin)
	for _, url := range slices.Concat(rules.Sitemaps, named) {
		if err := v.adopt(tx, url, frontier.Sitemap, !v.entry.Read); err != nil {
			return err
		}
	}
	return nil
}
