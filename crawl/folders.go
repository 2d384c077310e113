package crawl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/folder"
	"freshet/crawl/internal/localfile"
	"freshet/crawl/source"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/textfmt"
	"freshet/internal/weburl"
)

// foldersAtOnce is more than one so that a slow share holds no other up. Each reads on all cores.
const foldersAtOnce = 4

// syncFolders brings every folder up to date, and reports whether one is left unfinished.
func (s *Scheduler) syncFolders(ctx context.Context, opts folder.Options) (late bool, err error) {
	var group errgroup.Group
	var unfinished atomic.Bool
	group.SetLimit(foldersAtOnce)
	for _, source := range s.db.Sources.Folders() {
		group.Go(func() error {
			err := s.folders.Sync(ctx, source.URL, opts)
			if errors.Is(err, folder.ErrBusy) || err != nil && errors.Is(err, ctx.Err()) {
				unfinished.Store(true)
				return nil
			}
			return err
		})
	}
	err = group.Wait()
	return unfinished.Load(), err
}

// alongsideFolders syncs the folders while it crawls the sites, and reports progress until both are done.
func (s *Scheduler) alongsideFolders(ctx context.Context, opts RunOptions, counts *folder.Counts,
	crawl func(report func(Progress)) (late bool, err error),
) (late bool, err error) {
	var ofSites Progress
	var report func(Progress)
	if opts.Progress != nil {
		report = func(p Progress) {
			ofSites = p
			p.Stored, p.Due = p.Stored+int(counts.Added.Load()+counts.Changed.Load()), p.Due+int(counts.Due.Load())
			opts.Progress(p)
		}
	}
	var foldersLate bool
	done := make(chan error, 1)
	go func() {
		var err error
		foldersLate, err = s.syncFolders(ctx, folder.Options{Thorough: opts.All, Counts: counts})
		done <- err
	}()
	late, err = crawl(report)
	var ticks <-chan time.Time
	if report != nil {
		ticks = time.Tick(progressEvery)
	}
	for ofSites.Due = 0; ; {
		select {
		case foldersErr := <-done:
			if foldersErr != nil {
				err = errors.Join(err, foldersErr)
			}
			return late || foldersLate, err
		case <-ticks:
			report(ofSites)
		}
	}
}

// refreshFolder is Refresh for a folder.
func (s *Scheduler) refreshFolder(ctx context.Context, url string, opts RefreshOptions) (result Refreshed, err error) {
	var counts folder.Counts
	done, ticks := make(chan error, 1), time.Tick(progressEvery)
	go func() {
		done <- s.folders.Sync(ctx, url, folder.Options{Thorough: !opts.Quick, Force: opts.Force, Wait: true, Counts: &counts})
	}()
	for synced := false; !synced; {
		select {
		case err = <-done:
			synced = true
		case <-ticks:
			opts.Progress("refreshing: " + textfmt.Count(counts.Read.Load(), "file") + " read")
		}
	}
	if err != nil {
		return result, explainFullDisk(err)
	}
	source, followed := s.db.Sources.Get(url)
	if !followed {
		return result, fmt.Errorf("%s was dropped during its refresh", url)
	}
	result.Read, result.Changed, result.Removed = int(counts.Read.Load()), int(counts.Added.Load()+counts.Changed.Load()), int(counts.Removed.Load())
	if !source.Problem.IsZero() {
		result.Failed.add(url, source.Problem.String())
	}
	return result, s.db.View(func(tx crawldb.Tx) error {
		for fileURL, f := range tx.Files(url) {
			if f.Waits == crawldb.ForAccess || f.Waits == crawldb.ForTika {
				result.Failed.add(fileURL, f.Problem.String())
			} else if f.Fault {
				result.Held.add(fileURL, f.Problem.String())
			}
		}
		return nil
	})
}

// IsFolder reports whether the source at a URL is a folder.
func (ss *Sources) IsFolder(url string) bool {
	s, _ := ss.db.Sources.Get(url)
	return s.IsFolder()
}

// validateFolder says why a source cannot be, or cannot stay, the folder or the site that c makes it.
func (ss *Sources) validateFolder(c *source.Config) error {
	old, known := ss.db.Sources.Get(c.URL)
	if old.IsFolder() && !c.IsFolder() { // not even --reset makes it a site
		c.Folder = old.Folder
	} else if c.IsFolder() {
		if info, err := os.Stat(c.Folder); err != nil {
			return fmt.Errorf("the folder %s cannot be read: %w", c.Folder, localfile.WithoutPath(err))
		} else if !info.IsDir() {
			return fmt.Errorf("%s is no folder", c.Folder)
		}
	}
	if around, _ := ss.db.Sources.Get(weburl.Folder(c.URL)); around.IsFolder() && !c.IsFolder() {
		return fmt.Errorf("it lies in %s, which is read from a folder; drop that first", around.URL)
	}
	for _, site := range ss.db.Sources.At(weburl.Origin(c.URL)) {
		if c.IsFolder() && (site.URL == c.URL || site.Scope() == c.URL) {
			return fmt.Errorf("the source %s is crawled at that address; drop it first", site.URL)
		}
	}
	for _, other := range ss.db.Sources.Folders() {
		if c.IsFolder() && c.Folder != old.Folder && localfile.Resolved(other.Folder) == localfile.Resolved(c.Folder) && other.URL != c.URL {
			return fmt.Errorf("%s is already the source %s, for %s; give that address to change its settings, or drop it first", c.Folder, other.URL, other.Audience())
		}
	}
	if !known {
		old.URL = c.URL
	}
	update := *c
	update.Edit.Remote = false // c has the folder by now
	return old.Merge(update).CheckKind()
}

// applyToFolder takes a new folder's addresses from the sites that have crawled them, and its files from the folders that have them
// under other addresses. It drops the files that its patterns leave out.
func (ss *Sources) applyToFolder(s crawldb.Source) error {
	err := ss.db.UpdateEach(s.URL, func(tx crawldb.Tx, e frontier.Entry) error {
		if e.Start || !ss.db.Sources.BelongsToFolder(e.URL, e.Source) {
			return nil
		}
		if err := tx.Refund(e); err != nil {
			return err
		}
		return tx.DropURL(e.URL)
	})
	if err != nil {
		return err
	}
	for _, around := range ss.db.Sources.Folders() {
		if there, inside := addressIn(around, s); inside && there != s.URL {
			if _, err := ss.db.DropFiles(around.URL, func(url string) bool { return strings.HasPrefix(url, there) }); err != nil {
				return err
			}
		}
	}
	_, err = ss.db.DropFiles(s.URL, func(url string) bool { return !s.Allows(url) })
	return err
}

// addressIn returns the address that a folder would have as a part of another, if it lies in that.
func addressIn(outer, inner crawldb.Source) (url string, inside bool) {
	name, inside := localfile.Within(outer.Folder, inner.Folder)
	url = outer.URL
	for part := range strings.SplitSeq(name, "/") {
		url += weburl.EscapeName(part) + "/"
	}
	return url, inside
}

// folderAround returns the folder that would read a folder's files if that were dropped.
func (ss *Sources) folderAround(s crawldb.Source) (around crawldb.Source, url string, ok bool) {
	for _, other := range ss.db.Sources.Folders() {
		if there, inside := addressIn(other, s); inside && len(other.Folder) > len(around.Folder) {
			around, url, ok = other, there, true
		}
	}
	return around, url, ok
}

// dropFolder deletes the source last, so that a drop cut short can be repeated, and then what a sync has stored meanwhile.
func (ss *Sources) dropFolder(url string) (pages int, err error) {
	every := func(string) bool { return true }
	if pages, err = ss.db.DropFiles(url, every); err != nil {
		return pages, err
	}
	if err := ss.db.Update(func(tx crawldb.Tx) error { return tx.DeleteSource(url) }); err != nil {
		return pages, err
	}
	late, err := ss.db.DropFiles(url, every)
	return pages + late, err
}

// fileVerdict is the verdict on a folder's address at which no page is stored.
func (f urlFacts) fileVerdict() (URLState, i18n.Message) {
	switch {
	case f.file.Waits == crawldb.ForAccess:
		return Waiting, i18n.New("verdict.failed", "cause", f.file.Problem)
	case !f.file.Problem.IsZero():
		return Excluded, sentence(f.file.Problem)
	case !f.source.Allows(f.url):
		return Excluded, i18n.New("verdict.patterns")
	case f.listing.Removed == page.Dropped:
		return Removed, i18n.New("verdict.file_gone")
	case !localfile.IsDocument(f.url[len(weburl.Folder(f.url)):]):
		return Excluded, i18n.New("verdict.file_kind")
	case f.source.OverBudget:
		return Unknown, i18n.New("verdict.over_budget")
	}
	return Unknown, i18n.New("verdict.file_unknown")
}

// fileNotes says why a folder's file, or its page, may be out of date.
func (f urlFacts) fileNotes() (notes []i18n.Message) {
	if f.listing.URL != "" && f.listing.Removed == "" && f.file.Fault && f.nameOnly.IsZero() {
		notes = append(notes, i18n.New("verdict.file_stale", "cause", f.file.Problem))
	}
	if !f.source.Problem.IsZero() {
		notes = append(notes, i18n.New("verdict.folder_stale"))
	}
	return notes
}
