package folder

import (
	"cmp"
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"

	"freshet/crawl/extract"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/localfile"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/store"
)

const (
	// settleTime is the coarsest step of any file system's clock, which is FAT's.
	settleTime = 2 * time.Second
	// maxFailures is how often a file that has not changed is given to a Tika server that is up.
	maxFailures = 3
)

// reading is what came of one file. With neither a page nor a reason to remove one, the stored page stays as it is.
type reading struct {
	url    string
	record crawldb.File
	page   *store.Prepared
	out    page.Reason
	// provisional says that the page must not replace a stored one. Renamed says that the file was known under another name.
	provisional, renamed bool
}

// isCurrent reports whether what was made of a file's content is what would be made of it now.
func (s *pass) isCurrent(f crawldb.File) bool {
	betterTika := f.NameOnly && f.Converter != s.Parser.Converter() && s.Parser.Converter() != ""
	retry := f.Waits == crawldb.ForTika && s.tikaProblem == nil && f.Failures < maxFailures
	return f.Reader == s.reader && !betterTika && !retry && (!s.Thorough || !f.NameOnly && !f.Fault)
}

func (s *pass) needsReading(e entry) bool {
	f, known := s.known[e.url]
	return !known || f.Stamp != e.stamp || f.Waits == crawldb.ForAccess || f.Waits == crawldb.ToSettle || !s.isCurrent(f)
}

func (s *pass) read(ctx context.Context, e entry) reading {
	last := s.known[e.url]
	body, stamp, err := s.load(e.name)
	if err != nil && !errors.Is(err, localfile.ErrTooLarge) {
		last.Problem, last.Fault, last.Waits = explain(err), true, crawldb.ForAccess
		return reading{url: e.url, record: last}
	}
	now := s.DB.Now()
	r := reading{url: e.url, record: crawldb.File{Stamp: stamp, Hash: xxhash.Sum64(body), Reader: s.reader, Seen: now}}
	if err == nil && r.record.Hash == last.Hash && last.Waits != crawldb.ForAccess && s.isCurrent(last) {
		if r.record, r.record.Stamp = last, stamp; last.Waits == crawldb.ToSettle {
			r.record.Waits = ""
		}
	} else {
		s.parse(ctx, &r, body, err != nil)
	}
	if r.record.Waits == "" && now.Sub(time.Unix(0, stamp.Modified)).Abs() < settleTime {
		r.record.Waits = crawldb.ToSettle
	}
	return r
}

// load opens a file in a way that cannot wait, and checks that no link, pipe or device has taken its place since the scan.
func (s *pass) load(name string) (body []byte, stamp crawldb.Stamp, err error) {
	listed, err := s.root.Lstat(name)
	if err != nil {
		return nil, stamp, err
	}
	if !listed.Mode().IsRegular() {
		return nil, stamp, os.ErrNotExist
	}
	f, err := s.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, stamp, err
	}
	defer f.Close()
	opened, err := f.Stat()
	if err != nil || !os.SameFile(listed, opened) {
		return nil, stamp, cmp.Or(err, os.ErrNotExist)
	}
	body, err = localfile.ReadOpen(f)
	return body, stampOf(opened), err
}

func (s *pass) parse(ctx context.Context, r *reading, body []byte, tooLarge bool) {
	f := &r.record
	formerURL, renamed := s.vanished[f.Hash]
	var doc extract.Document
	var err error
	switch {
	case tooLarge:
		doc, err = extract.ByName(r.url, i18n.New("folder.too_large", "limit", localfile.MaxBytes>>20))
	case len(body) == 0:
		f.Problem, r.out = i18n.New("folder.empty_file"), page.Dropped
		return
	case renamed && s.carry(&doc, formerURL, r.url):
	default:
		doc, err = s.Parser.Page(ctx, extract.Input{URL: r.url, Body: body, Agent: s.Agent, Options: s.source.Options})
	}
	f.NameOnly, f.FromTika, f.Converter = !doc.NameOnly.IsZero(), doc.FromTika, s.Parser.Converter()
	switch {
	case errors.As(err, new(extract.InternalError)): // our fault is no reason to remove the last copy
		f.Problem, f.Fault = i18n.FromError(err), true
	case err != nil:
		f.Problem, f.Fault, r.out = i18n.FromError(err), true, page.Dropped
	case doc.NoIndex:
		f.Problem, r.out = page.NoIndex.Explain(), page.NoIndex
	case doc.Refresh != nil && doc.Refresh.Delay == 0:
		f.Problem, r.out = page.Moved.Explain(), page.Dropped
	default:
		r.renamed = renamed && !tooLarge
		s.pack(ctx, r, doc)
	}
}

// carry gives a renamed file the text that Tika read under its old name. That saves time, and holds while Tika is down.
func (s *pass) carry(doc *extract.Document, from, to string) bool {
	if old := s.known[from]; !old.FromTika || old.Reader != s.reader {
		return false
	}
	var stored bool
	_ = s.DB.View(func(tx crawldb.Tx) error { // without the page, the file is read
		p, ok, err := tx.Page(from)
		doc.Content, stored = p.Content, ok
		return err
	})
	if doc.FromTika = true; doc.Title == (extract.Input{URL: from}).Name() {
		doc.Title = extract.Input{URL: to}.Name()
	}
	return stored
}

func (s *pass) pack(ctx context.Context, r *reading, doc extract.Document) {
	f := &r.record
	if r.provisional = doc.Provisional; doc.Provisional {
		f.Problem, f.Fault, f.Waits = doc.NameOnly, true, crawldb.ForTika
		if last := s.known[r.url]; last.Hash == f.Hash {
			f.Failures = last.Failures
		}
		if s.tikaProblem == nil && s.Parser.PingConverter(ctx) == nil { // so the file may be the cause
			f.Failures++
		}
	}
	// A web page's file is written at each deploy, but a document's date is the day on which it was saved.
	if modified := time.Unix(0, f.Stamp.Modified).UTC(); doc.Published.IsZero() && doc.Type != page.HTML && modified.Year() > 1980 && !modified.After(f.Seen) {
		doc.Published = modified.Truncate(24 * time.Hour)
	}
	prepared, err := store.Prepare(page.Page{
		URL: r.url, Content: doc.Content, Source: s.source.URL, Route: page.ByImport, Seen: f.Seen,
		Backlog: s.source.Synced.IsZero() || r.renamed,
	})
	if err != nil {
		f.Problem, f.Fault = i18n.FromError(err), true
		return
	}
	r.page = &prepared
}
