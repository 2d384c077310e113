package index

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/duplicate"
	"freshet/index/internal/links"
	"freshet/index/internal/pagelist"
	"freshet/index/local/segment"
	"freshet/index/meaning"
	"freshet/internal/page"
)

// batchBytes is how much of the pages, as they are spooled, one worker analyzes at a time.
const batchBytes = 12 << 20

// Corpus is the pages that a version is to hold. They may change while it is built.
type Corpus interface {
	// Entries lists them in order of URL.
	Entries() iter.Seq2[page.Entry, error]
	// Pages reads some of them, and leaves out those that no longer belong.
	Pages(urls []string) iter.Seq2[page.Page, error]
}

// Build writes a local index of the pages into an empty folder, and returns how many it holds. Of two pages
// with one URL it keeps the higher revision. It reads the stream once and holds few pages at a time.
func Build(ctx context.Context, dir string, pages iter.Seq2[page.Page, error], extras ...Extra) (int, error) {
	n, err := newBuilder(dir, localIndexer, extras).buildFrom(ctx, pages)
	if err != nil {
		return 0, fmt.Errorf("build the index: %w", err)
	}
	return n, nil
}

// Extra is a file that a build writes into its segment's folder, on either engine.
type Extra func(ctx context.Context, dir string, batches []document.Batch) error

// WithPassages lists the pages' passages, which search by meaning needs.
func WithPassages(ctx context.Context, dir string, batches []document.Batch) error {
	return meaning.WritePages(dir, func(yield func(*meaning.Page, error) bool) {
		for _, batch := range batches {
			for source, err := range batch {
				if !yield(meaning.PageOf(&source.Page), errors.Join(err, ctx.Err())) {
					return
				}
			}
		}
	})
}

// indexer is an engine's part of a build.
type indexer struct {
	// write indexes the pages of the segment in dir, and returns the language that each was analyzed in.
	write func(ctx context.Context, dir string, s *spool, batches []document.Batch) ([]analysis.Language, error)
	// group sets the group of each of a version's pages. It is nil if write does that itself.
	group func(ctx context.Context, dirs []string, pages []*pagelist.Page, verdicts *duplicate.Verdicts) error
}

var localIndexer = indexer{
	write: func(ctx context.Context, dir string, s *spool, batches []document.Batch) ([]analysis.Language, error) {
		return segment.Write(ctx, dir, s.dir, batches)
	},
	group: segment.Group,
}

// builder does the work that both engines share. It keeps what it can of the previous version, and puts all other pages into one new segment.
//
// A page is indexed with the texts of the links to it. So the new pages are first spooled to a file, and the links of the whole version
// followed, before any is analyzed.
type builder struct {
	dir        string
	indexer    indexer
	extras     []Extra
	batchBytes int
	previous   *previousVersion

	spool *spool
	// pages holds the kept ones and the spooled ones, in order of URL. graph has their links, which it reads from tables.
	pages  []*pagelist.Page
	graph  *links.Graph
	tables []*links.Table

	segments    []Segment
	sharedFiles []File
}

func newBuilder(dir string, x indexer, extras []Extra) *builder {
	return &builder{dir: dir, indexer: x, extras: extras, batchBytes: batchBytes, previous: &previousVersion{}}
}

// buildFrom builds a version of the pages of a stream, and returns how many it holds.
func (b *builder) buildFrom(ctx context.Context, pages iter.Seq2[page.Page, error]) (int, error) {
	err := b.build(ctx, func() error { return b.add(ctx, pages) })
	return len(b.pages), err
}

// update builds a version of a corpus.
func (b *builder) update(ctx context.Context, corpus Corpus) error {
	return b.build(ctx, func() error {
		wanted, err := b.previous.keepUnchanged(corpus.Entries())
		for first := true; err == nil && (first || len(wanted) > 0); first = false {
			wanted = append(wanted, b.previous.merge(len(b.spool.entries)+len(wanted))...)
			slices.Sort(wanted)
			if err = b.add(ctx, corpus.Pages(wanted)); err == nil {
				wanted = b.takeRelabelled()
			}
		}
		return err
	})
}

func (b *builder) build(ctx context.Context, gather func() error) (err error) {
	if b.spool, err = newSpool(b.dir); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.closeTables(), b.spool.remove()) }()
	if err := gather(); err != nil {
		return err
	}
	for n, rank := range b.graph.PageRanks() {
		b.pages[n].PageRank = rank
	}
	if b.segments, b.sharedFiles, err = b.previous.share(b.dir); err != nil {
		return err
	}
	if len(b.spool.entries) > 0 || len(b.segments) == 0 {
		if err := b.writeSegment(ctx); err != nil {
			return err
		}
	}
	b.graph = nil
	if err := b.group(ctx); err != nil {
		return err
	}
	return pagelist.Write(b.dir, b.segments, b.pages)
}

// draftDir is where the new segment is written.
func (b *builder) draftDir() string { return filepath.Join(b.spool.dir, "segment") }

// add spools some more pages, and follows the links of all again.
func (b *builder) add(ctx context.Context, pages iter.Seq2[page.Page, error]) error {
	b.pages, b.graph = nil, nil
	if err := errors.Join(b.closeTables(), b.spool.fill(ctx, pages), os.MkdirAll(b.draftDir(), 0o700)); err != nil {
		return err
	}
	if err := b.writeLinks(ctx); err != nil {
		return err
	}
	dirs, live := b.previous.liveSegments()
	dirs, live = append(dirs, b.draftDir()), append(live, bitset.New(uint(len(b.spool.entries))).Complement())
	var segments []links.Segment
	for i, dir := range dirs {
		table, err := links.OpenTable(dir)
		if err != nil {
			return err
		}
		b.tables, segments = append(b.tables, table), append(segments, links.Segment{Table: table, Live: live[i]})
	}
	b.graph = links.NewGraph(segments)
	b.listPages()
	return ctx.Err()
}

func (b *builder) closeTables() (err error) {
	for _, table := range b.tables {
		err = errors.Join(err, table.Close())
	}
	b.tables = nil
	return err
}

func (b *builder) writeLinks(ctx context.Context) error {
	w := links.NewWriter()
	var buffers spoolBuffers
	for i := range b.spool.entries {
		e := &b.spool.entries[i]
		w.AddPage(links.Page{URL: e.URL, Source: e.Source, Limited: e.limited, Revision: e.Revision})
		err := b.spool.visitLinks(i, &buffers, func(url, text []byte, noRank bool) {
			if !noRank {
				w.AddLink(url, text)
			}
		})
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	return w.Write(b.draftDir())
}

// listPages merges the kept pages and the spooled ones, which gives them the numbers that they have in the graph.
func (b *builder) listPages() {
	kept, spooled := b.previous.kept, b.spool.entries
	b.pages = make([]*pagelist.Page, 0, len(kept)+len(spooled))
	for len(kept)+len(spooled) > 0 {
		if len(spooled) == 0 || len(kept) > 0 && kept[0].URL < spooled[0].URL {
			b.pages, kept = append(b.pages, &kept[0]), kept[1:]
			continue
		}
		e := &spooled[0]
		e.number, e.Anchors = uint32(len(b.pages)), b.graph.AnchorsHash(len(b.pages))
		b.pages, spooled = append(b.pages, &e.Page), spooled[1:]
	}
}

// takeRelabelled gives up the kept pages whose link texts have changed, and returns their URLs.
func (b *builder) takeRelabelled() []string {
	n := 0
	return b.previous.take(func(p *pagelist.Page) bool {
		for b.pages[n] != p {
			n++
		}
		return b.graph.AnchorsHash(n) != p.Anchors
	})
}

// writeSegment indexes the spooled pages.
func (b *builder) writeSegment(ctx context.Context) error {
	dir, batches := b.draftDir(), b.batches()
	for _, write := range b.extras {
		if err := write(ctx, dir, batches); err != nil {
			return err
		}
	}
	languages, err := b.indexer.write(ctx, dir, b.spool, batches)
	if err != nil {
		return err
	}
	if len(languages) != len(b.spool.entries) {
		return fmt.Errorf("%d of %d pages were indexed", len(languages), len(b.spool.entries))
	}
	var targets links.TargetWriter
	for doc := range b.spool.entries {
		e := &b.spool.entries[doc]
		e.Segment, e.Doc = uint32(len(b.segments)), uint32(doc)
		targets.Add(languages[doc], e.title+" "+document.AddressWords(e.URL), b.graph.Anchors(int(e.number)))
	}
	written := Segment{ID: b.previous.nextID(), Pages: len(b.spool.entries)}
	b.segments = append(b.segments, written)
	named := filepath.Join(b.dir, written.Path())
	if err := errors.Join(targets.Write(dir), os.MkdirAll(filepath.Dir(named), 0o700)); err != nil {
		return err
	}
	return os.Rename(dir, named)
}

// batches divides the spooled pages among at least one batch.
func (b *builder) batches() (all []document.Batch) {
	entries := b.spool.entries
	for next := 0; next < len(entries) || all == nil; {
		start := next
		for size := 0; next < len(entries) && size < b.batchBytes; next++ {
			size += entries[next].unpacked
		}
		end := next
		all = append(all, func(yield func(*document.Source, error) bool) {
			var buffers spoolBuffers
			for i := start; i < end; i++ {
				p, err := b.spool.page(i, &buffers)
				if !yield(&document.Source{Page: p, Anchors: b.graph.Anchors(int(entries[i].number)), PageRank: entries[i].PageRank}, err) {
					return
				}
			}
		})
	}
	return all
}

// group finds the duplicates among all pages anew, since one that comes or goes can change the groups of others.
func (b *builder) group(ctx context.Context) error {
	if b.indexer.group == nil {
		for _, p := range b.pages {
			p.Group = p.Doc
		}
		return nil
	}
	verdicts := b.previous.verdicts()
	if err := b.indexer.group(ctx, pagelist.Dirs(b.dir, b.segments), b.pages, verdicts); err != nil {
		return err
	}
	return verdicts.Write(b.dir)
}
