package crawl

import (
	"context"
	"maps"
	"slices"

	"freshet/crawl/internal/crawldb"
	"freshet/internal/rights"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// Sight is what one visitor may know of the crawl. Its methods open transactions, and keep a thing back if the store cannot tell.
type Sight struct {
	db *crawldb.DB
	// Hidden is nil if nothing is.
	Hidden *rights.Hidden
}

// Sight returns that of ctx's visitor, as of now.
func (ss *Sources) Sight(ctx context.Context) Sight {
	return Sight{ss.db, ss.Rights().For(rights.VisitorOf(ctx))}
}

// Sources counts those that the visitor may see.
func (s Sight) Sources() int {
	return len(slices.DeleteFunc(s.db.Sources.All(), s.hidesSource))
}

func (s Sight) hidesSource(source crawldb.Source) bool {
	return s.Hidden != nil && s.Hidden.Sources[source.URL]
}

// Hides reports whether a URL is that of a hidden page, feed or source.
func (s Sight) Hides(url string) bool {
	return !s.ask(func(tx crawldb.Tx) bool { return !s.hides(tx, url) })
}

// Shows reports whether a URL is known to be one that the visitor may see. It is for old records, such as the journal's:
// nothing may be left to say that such a URL was in a limited source.
func (s Sight) Shows(url string) bool {
	return s.ask(func(tx crawldb.Tx) bool {
		_, listed, _ := tx.Listing(url)
		source := tx.SourceOf(url)
		return !s.hides(tx, url) && (listed || source.URL != "" && !s.hidesSource(source) && source.Allows(url))
	})
}

// Reaches reports whether the visitor may learn that a URL is within the crawl. That is so for a hidden one in a site that they see.
func (s Sight) Reaches(url string) bool {
	return s.ask(func(tx crawldb.Tx) bool { return !s.hides(tx, url) || s.siteAround(url).URL != "" })
}

// SeesOrigin reports whether the visitor may see a source or a page of an origin that the crawler knows.
func (s Sight) SeesOrigin(origin string) bool {
	return s.ask(func(tx crawldb.Tx) bool {
		const most = 1000 // anyone may ask
		seen, read := len(slices.DeleteFunc(s.db.Sources.At(origin), s.hidesSource)) > 0, 0
		err := tx.Listings(origin+"/", func(l store.Listing) bool {
			seen, read = seen || !s.Hidden.Has(l.URL, l.Source), read+1
			return !seen && read < most
		})
		return seen && err == nil
	})
}

// ask is true where nothing is hidden.
func (s Sight) ask(may func(crawldb.Tx) bool) bool {
	if s.Hidden == nil {
		return true
	}
	answer, err := crawldb.Read(s.db, may)
	return answer && err == nil
}

func (s Sight) hides(tx crawldb.Tx, url string) bool {
	if s.Hidden == nil {
		return false
	}
	e, _ := tx.Entry(url)
	l, _, err := tx.Listing(url)
	return err != nil || s.Hidden.Sources[url] || s.Hidden.Sources[e.Source] || s.Hidden.Has(url, l.Source)
}

// siteAround returns the narrowest site around a URL that the visitor may see, or the zero Source.
func (s Sight) siteAround(url string) crawldb.Source {
	site, _ := s.db.Sources.SiteFor(url, slices.Collect(maps.Keys(s.Hidden.Sources))...)
	return site
}

// sourceAround returns the narrowest folder or site around a URL that the visitor may see, or the zero Source.
func (s Sight) sourceAround(url string) crawldb.Source {
	site := s.siteAround(url)
	for address := range weburl.Folders(url) {
		if folder, _ := s.db.Sources.Get(address); folder.IsFolder() && !s.hidesSource(folder) {
			return folder
		}
		if slices.Contains(site.Scopes, address) {
			break
		}
	}
	return site
}
