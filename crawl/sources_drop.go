package crawl

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/visit"
	"freshet/internal/page"
	"freshet/internal/weburl"
)

// ErrNoSource means that a URL was never added as a source.
var ErrNoSource = errors.New("not a source")

// ErrWouldOpen means that a limited source was not dropped, because a source with more readers would take its pages.
var ErrWouldOpen = errors.New("or open this one with --public or --allow")

// Dropped tells what Drop did.
type Dropped struct {
	URL   string `json:"url"`
	Pages int    `json:"pages"`
}

// Drop stops following a source and removes its pages, except those that lie in another site's scope.
func (ss *Sources) Drop(typed string) (Dropped, error) {
	s, err := ss.findTyped(typed)
	if errors.Is(err, ErrNoSource) {
		return Dropped{}, fmt.Errorf("%w, and `freshet remove` takes out single pages", err)
	} else if err != nil {
		return Dropped{}, err
	}
	defer ss.saveList()
	if around, ok := ss.db.Sources.SiteFor(s.Location, s.URL); ok && around.Allows(s.Location) && !around.Audience().Within(s.Audience()) {
		return Dropped{}, fmt.Errorf("%s is for %s, but lies in the site %s, which would take its pages and show them to %s; "+
			"leave them out of that site with --exclude first, %w", s.URL, s.Audience(), around.URL, around.Audience(), ErrWouldOpen)
	}
	if s.IsFolder() {
		if around, url, ok := ss.folderAround(s); ok && around.Allows(url) && !around.Audience().Within(s.Audience()) {
			return Dropped{}, fmt.Errorf("%s is for %s, but lies in the folder %s, which would take its files and show them to %s; "+
				"leave them out of that folder with --exclude first, %w", s.URL, s.Audience(), around.URL, around.Audience(), ErrWouldOpen)
		}
		pages, err := ss.dropFolder(s.URL)
		return Dropped{s.URL, pages}, explainFullDisk(err)
	}
	pages, err := ss.drop(s.URL)
	return Dropped{s.URL, pages}, explainFullDisk(err)
}

// drop deletes the source last, so that a drop cut short can be repeated. A visit under way finds its entry gone.
func (ss *Sources) drop(url string) (pages int, err error) {
	err = ss.db.UpdateEach("", func(tx crawldb.Tx, e frontier.Entry) error {
		if e.Source != url {
			return nil
		}
		if other, ok := ss.otherSourceFor(e); ok {
			return tx.Transfer(e, other)
		}
		return tx.DeleteEntry(e.URL)
	})
	if err != nil {
		return 0, err
	}
	if err := ss.keyring.Delete(url); err != nil {
		return 0, err
	}
	if pages, err = ss.store.DropSource(url); err != nil {
		return pages, err
	}
	return pages, ss.db.Update(func(tx crawldb.Tx) error {
		if err := tx.DeleteSource(url); err != nil {
			return err
		}
		if err := tx.UpdateCoverage(); err != nil {
			return err
		}
		for _, s := range ss.db.Sources.All() {
			if tx.HasEntry(s.Location) {
				continue
			}
			if err := tx.Seed(s); err != nil { // it had redirected to the dropped one
				return err
			}
		}
		return tx.PruneOutages()
	})
}

// Resolve returns the URL of the source that a person means.
func (ss *Sources) Resolve(typed string) (string, error) {
	s, err := ss.findTyped(typed)
	return s.URL, err
}

// findTyped returns the source that a person means, who may have left out the scheme or the last slash, or named a folder's directory.
func (ss *Sources) findTyped(typed string) (crawldb.Source, error) {
	for _, s := range ss.db.Sources.Folders() {
		if s.Folder == filepath.Clean(typed) {
			return s, nil
		}
	}
	url, err := weburl.CompletePage(typed)
	if err != nil {
		return crawldb.Source{}, err
	}
	if page.BuiltIn(url) {
		return crawldb.Source{}, errBuiltIn
	}
	spellings := []string{url, url + "/", strings.TrimSuffix(url, "/")}
	if plain, ok := strings.CutPrefix(url, "https://"); ok && !strings.Contains(typed, "://") {
		spellings = append(spellings, "http://"+plain, "http://"+plain+"/")
	}
	for _, spelling := range spellings {
		if s, ok := ss.db.Sources.Find(spelling); ok {
			return s, nil
		}
	}
	return crawldb.Source{}, fmt.Errorf("%s is %w; `freshet sources` lists them", url, ErrNoSource)
}

// otherSourceFor returns another source that would have found the entry's URL.
func (ss *Sources) otherSourceFor(e frontier.Entry) (crawldb.Source, bool) {
	if site, ok := ss.db.Sources.SiteFor(e.URL, e.Source); ok {
		return site, e.Kind != visit.Page || site.Allows(e.URL)
	}
	for _, other := range ss.db.Sources.At(weburl.Origin(cmp.Or(e.Feed, e.URL))) {
		if other.URL != e.Source && (other.Location == e.Feed || (e.Kind == visit.Sitemap && other.IsSite())) {
			return other, true
		}
	}
	return crawldb.Source{}, false
}

// ForgetRemoved deletes all record of the pages that were removed before a time, except those in keep.
// A URL that its site has deleted also leaves the frontier, and no longer counts against its source's budget.
// One that the site still serves or forbids is kept, and goes on being visited.
func (ss *Sources) ForgetRemoved(before time.Time, keep map[string]bool) error {
	const perTransaction = 256
	urls, err := ss.store.Forgettable(before)
	if err != nil {
		return err
	}
	urls = slices.DeleteFunc(urls, func(url string) bool { return keep[url] })
	for batch := range slices.Chunk(urls, perTransaction) {
		err := ss.db.Update(func(tx crawldb.Tx) error {
			for _, url := range batch {
				if err := forgetRemoved(tx, url, before); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func forgetRemoved(tx crawldb.Tx, url string, before time.Time) error {
	l, _, err := tx.Listing(url)
	if err != nil {
		return err
	}
	e, followed := tx.Entry(url)
	deleted := l.Removed == page.Gone || l.Removed == page.NotFound
	if followed && (!deleted || e.Start || e.Kind != visit.Page) {
		return nil
	}
	if forgotten, err := tx.Forget(url, before); err != nil || !forgotten || !followed {
		return err
	}
	if err := tx.Refund(e); err != nil {
		return err
	}
	return tx.DeleteEntry(url)
}
