package folder

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"freshet/crawl/internal/crawldb"
	"freshet/crawl/visit"
	"freshet/internal/i18n"
	"freshet/internal/parallel"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

const (
	// Readings are stored when there are so many, or the first has waited so long.
	batchFiles, batchTime = 256, time.Second
	readAhead             = 32
	// An unchanged file's page is confirmed once a day, which is the "seen" of its hit. One sync confirms up to maxConfirmed.
	confirmEvery, maxConfirmed = 24 * time.Hour, 2000
)

// errEdited ends a sync whose source has been dropped or changed meanwhile.
var errEdited = errors.New("the source has changed")

// pass is the state of one sync.
type pass struct {
	*Syncer
	Options
	source crawldb.Source
	root   *os.Root
	// reader is the File.Reader of what is read now. tikaProblem is set if the Tika server is named, but down.
	reader      string
	tikaProblem error
	// known has the files' records as they were before, and vanished the URLs of those that are gone, by their hashes.
	known    map[string]crawldb.File
	vanished map[uint64]string
	// goneSizes holds their sizes. A new file of such a size may be one of them, renamed.
	goneSizes map[int64]bool
}

func (s *pass) run(ctx context.Context, scan *scan) (err error) {
	if info, err := os.Stat(s.source.Folder); err == nil && !info.IsDir() { // opening a pipe would wait
		return s.reportProblem(i18n.New("folder.unreadable", "url", s.source.URL, "cause", i18n.New("folder.missing")))
	}
	if s.root, err = os.OpenRoot(s.source.Folder); err != nil {
		return s.reportProblem(i18n.New("folder.unreadable", "url", s.source.URL, "cause", explain(err)))
	}
	defer s.root.Close()
	if err := scan.run(ctx, s.root, s.DB); err != nil {
		return err
	}
	var directories map[string]crawldb.Directory
	err = s.DB.View(func(tx crawldb.Tx) error {
		s.known, directories = maps.Collect(tx.Files(s.source.URL)), tx.Directories(s.source.URL)
		return nil
	})
	if err != nil {
		return err
	}
	s.reader, s.tikaProblem = visit.ReaderOf(s.source.Options), s.Parser.PingConverter(ctx)

	doubts := map[string]i18n.Message{}
	if !s.Force {
		doubts = scan.doubts(s.known, directories)
	}
	maps.Copy(doubts, scan.unreadable)
	if err := s.saveDirectories(scan.directories, directories, doubts); err != nil {
		return err
	}
	work := s.plan(scan, doubts)
	// A rename is stored before the old name is removed, and a removal does not wait for a long backlog.
	if err := s.readAll(ctx, work.renamed); err != nil {
		return err
	}
	removed, err := s.DB.DropFiles(s.source.URL, func(url string) bool { return work.gone[url] })
	if s.Counts.Removed.Add(int64(removed)); err != nil {
		return err
	}
	if err := s.readAll(ctx, work.changed); err != nil {
		return err
	}
	return s.finish(work, doubts)
}

// update runs a transaction, unless the source is no longer what the sync began with.
func (s *pass) update(write func(crawldb.Tx) error) error {
	edited := false
	err := s.DB.Update(func(tx crawldb.Tx) error {
		now, followed := s.DB.Sources.Get(s.source.URL)
		if !followed || differs(now, s.source) {
			edited = true
			return nil // an error would undo the changes of others
		}
		return write(tx)
	})
	if edited {
		return errEdited
	}
	return err
}

func (s *pass) reportProblem(problem i18n.Message) error {
	return s.update(func(tx crawldb.Tx) error {
		return tx.UpdateSource(s.source.URL, func(source *crawldb.Source) { source.Problem = problem })
	})
}

func inDoubt(url string, doubts map[string]i18n.Message) bool {
	for dir := range weburl.Folders(url) {
		if !doubts[dir].IsZero() {
			return true
		}
	}
	return false
}

// saveDirectories keeps what is known of a directory in doubt, so that it stays in doubt.
func (s *pass) saveDirectories(now, before map[string]crawldb.Directory, doubts map[string]i18n.Message) error {
	for url, old := range before {
		if inDoubt(url, doubts) {
			now[url] = old
		}
	}
	if maps.Equal(now, before) {
		return nil
	}
	return s.update(func(tx crawldb.Tx) error { return tx.PutDirectories(s.source.URL, now) })
}

// plan is what a sync has to do.
type plan struct {
	// renamed are the files to read that have the size of one that is gone, and changed the others.
	renamed, changed []entry
	gone             map[string]bool
	unconfirmed      []string
	overBudget       bool
}

func (s *pass) plan(scan *scan, doubts map[string]i18n.Message) plan {
	p, files := plan{gone: map[string]bool{}}, scan.files
	present := make(map[string]bool, len(files))
	for _, e := range files {
		present[e.url] = true
	}
	s.vanished, s.goneSizes = map[uint64]string{}, map[int64]bool{}
	for url, f := range s.known {
		if !present[url] && (!inDoubt(url, doubts) || scan.skips(url)) {
			p.gone[url], s.goneSizes[f.Stamp.Size], s.vanished[f.Hash] = true, true, url
		}
	}
	slices.SortFunc(files, func(a, b entry) int { return cmp.Compare(a.url, b.url) }) // the order in which the store writes fastest
	room, now := s.DB.Budget(s.source)-len(s.known)+len(p.gone), s.DB.Now()
	for _, e := range files {
		f, known := s.known[e.url]
		switch {
		case !s.needsReading(e):
			if len(p.unconfirmed) < maxConfirmed && now.Sub(f.Seen) > confirmEvery {
				p.unconfirmed = append(p.unconfirmed, e.url)
			}
			continue
		case !known && room <= 0:
			p.overBudget = true
			continue
		case s.goneSizes[e.stamp.Size]:
			p.renamed = append(p.renamed, e)
		default:
			p.changed = append(p.changed, e)
		}
		if !known {
			room--
		}
	}
	return p
}

func (s *pass) readAll(ctx context.Context, files []entry) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var batch []reading
	began := time.Now()
	s.Counts.Due.Add(int64(len(files)))
	for r := range parallel.Map(slices.Values(files), readAhead, func(e entry) reading {
		if _, known := s.known[e.url]; ctx.Err() != nil || !known && !s.goneSizes[e.stamp.Size] && s.DiskLow() {
			return reading{}
		}
		return s.read(ctx, e)
	}) {
		if ctx.Err() != nil { // a reader that was interrupted has not judged its file
			break
		}
		if s.Counts.Due.Add(-1); r.url == "" {
			continue
		}
		if batch = append(batch, r); len(batch) == batchFiles || time.Since(began) > batchTime {
			if err := s.store(batch); err != nil {
				return err
			}
			batch, began = nil, time.Now()
		}
	}
	return cmp.Or(s.store(batch), ctx.Err())
}

func (s *pass) store(batch []reading) error {
	if len(batch) == 0 {
		return nil
	}
	var added, changed, removed int64
	err := s.update(func(tx crawldb.Tx) error {
		added, changed, removed = 0, 0, 0
		for _, r := range batch {
			outcome, gone, err := s.storeOne(tx, r)
			switch {
			case err != nil:
				return err
			case gone:
				removed++
			case outcome == store.Added:
				added++
			case outcome == store.Changed:
				changed++
			}
		}
		return nil
	})
	if err == nil {
		s.Counts.Read.Add(int64(len(batch)))
		s.Counts.Added.Add(added)
		s.Counts.Changed.Add(changed)
		s.Counts.Removed.Add(removed)
	}
	return err
}

func (s *pass) storeOne(tx crawldb.Tx, r reading) (outcome store.Outcome, removed bool, err error) {
	if err := tx.PutFile(s.source.URL, r.url, r.record); err != nil {
		return outcome, false, err
	}
	if r.out != "" {
		removed, err = tx.RemoveOwnPage(s.source.URL, r.url, r.out)
		return outcome, removed, err
	}
	if r.provisional {
		if l, _, err := tx.Listing(r.url); err != nil || l.Source == s.source.URL && l.Removed == "" {
			return outcome, false, err
		}
	}
	if r.page == nil {
		return outcome, false, nil
	}
	path := store.Nightly
	if s.source.Trusted || r.renamed { // its old name leaves the results at once, so the new one must not wait for a build
		path = store.Fast
	}
	outcome, err = tx.Put(*r.page, path)
	return outcome, false, err
}

// finish confirms some unchanged files, and notes how the source stands.
func (s *pass) finish(work plan, doubts map[string]i18n.Message) error {
	now := s.DB.Now()
	return s.update(func(tx crawldb.Tx) error {
		for _, url := range work.unconfirmed {
			f := s.known[url]
			stored, err := tx.Confirm(url, false)
			if err != nil && !errors.Is(err, store.ErrDamaged) {
				return err
			}
			if f.Seen = now; !stored && f.Problem.IsZero() { // its page has been lost, so the next sync reads it
				f.Reader = ""
			}
			if err := tx.PutFile(s.source.URL, url, f); err != nil {
				return err
			}
		}
		faults := s.known
		if len(work.renamed)+len(work.changed)+len(work.gone) > 0 {
			faults = maps.Collect(tx.Files(s.source.URL))
		}
		return tx.UpdateSource(s.source.URL, func(source *crawldb.Source) {
			source.Synced, source.OverBudget = now, work.overBudget
			source.Problem, source.Faults = s.problems(faults, doubts)
		})
	})
}

// problems returns what keeps the folder from being in step, and what is wrong with single files.
func (s *pass) problems(files map[string]crawldb.File, doubts map[string]i18n.Message) (ofFolder, ofFiles i18n.Message) {
	var faulty []string
	awaitTika := false
	for url, f := range files {
		if awaitTika = awaitTika || f.Waits == crawldb.ForTika; f.Fault {
			faulty = append(faulty, url)
		}
	}
	switch {
	case len(doubts) > 0:
		url := slices.Min(slices.Collect(maps.Keys(doubts)))
		ofFolder = i18n.New("folder.unreadable", "url", url, "cause", doubts[url])
	case awaitTika && s.tikaProblem != nil:
		ofFolder = i18n.New("folder.awaits_tika", "cause", i18n.FromError(s.tikaProblem))
	case len(files) == 0 && !s.DiskLow():
		ofFolder = i18n.New("folder.no_documents")
	}
	if len(faulty) > 0 {
		first := slices.Min(faulty)
		ofFiles = i18n.New("folder.faults", "files", len(faulty), "example", i18n.About(first, files[first].Problem))
	}
	return ofFolder, ofFiles
}
