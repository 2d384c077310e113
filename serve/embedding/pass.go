package embedding

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"freshet/index"
	"freshet/index/meaning"
	"freshet/internal/store"
	"freshet/serve/internal/embedder"
	"freshet/serve/release"
)

const (
	// batchPassages keeps all cores busy, and is the most work that a crash can lose.
	batchPassages = 128
	// A pass ends after minPass, or restFactor times as long as it took to find its work. The next one then puts the newest pages first.
	minPass    = 30 * time.Second
	restFactor = 20
)

var errDiskLow = errors.New("disk space is low, so no vectors are added")

// pass finds the pages that lack vectors of one model, and embeds them for a while.
type pass struct {
	*Keeper
	model  *index.Model
	live   release.Stored
	report func(string)

	vectors *meaning.Writer
	// looked is how long finding the pages took, and done says that none is left.
	looked time.Duration
	done   bool
}

// missing is a page that may lack a vector.
type missing struct {
	url     string
	changed time.Time
	rank    float32
}

func (p *pass) run(ctx context.Context) (err error) {
	began, now := time.Now(), mark{live: p.live.ID}
	if now.revision, err = p.opts.Store.RealRevision(); err != nil {
		return err
	}
	before, known := p.covered[p.model.ID]
	file, _ := os.Stat(p.model.Vectors) // nil while there is none
	if known = known && isUnchanged(before.file, file); known && before.done && before.mark == now {
		p.done = true
		return nil
	}
	if !known || before.live != now.live {
		before = coverage{file: before.file}
	}
	if p.vectors, err = meaning.OpenWriter(p.model.Vectors); err != nil {
		return err
	}
	defer p.vectors.Close()
	if !known && os.SameFile(before.file, file) { // something else has written to it
		if err := p.vectors.Renew(); err != nil {
			return err
		}
	}
	defer func() { // what the pass itself writes is no damage
		before.file, _ = os.Stat(p.model.Vectors)
		p.covered[p.model.ID] = before
	}()
	pages, total, err := p.find(before.revision)
	if err != nil {
		return err
	}
	p.looked = time.Since(began)
	if err := p.embed(ctx, inOrder(pages), total); err != nil || !p.done {
		return err
	}
	before.mark, before.done = now, true
	return p.opts.Releaser.NoteEmbedded(p.model.ID, true)
}

func isUnchanged(before, now fs.FileInfo) bool {
	if before == nil || now == nil {
		return before == now
	}
	return os.SameFile(before, now) && before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
}

// find returns the pages after a revision that lack a vector, and the number of all pages.
// The live version has cut most of them into passages already, which spares reading them.
func (p *pass) find(after uint64) (pages []missing, total int, err error) {
	listed := map[string]*meaning.Page{}
	if after == 0 && p.live.Model != nil {
		all, _ := meaning.ReadPages(p.live.Dir) // without them, every page is read
		for _, page := range all {
			listed[page.URL] = page
		}
	}
	lacks := func(key meaning.Key) bool { return !p.vectors.Has(key) }
	err = p.opts.Store.EachListing(func(tx *store.Tx, l store.Listing) error {
		if l.Out() != "" || l.Control || l.Quarantined() && !l.HasKept {
			return nil
		}
		if total++; l.Revision <= after {
			return nil
		}
		page := listed[l.URL]
		rank := cmp.Or(page, new(meaning.Page)).Rank
		if page == nil || page.Revision != l.Revision {
			shown, ok, err := tx.Shown(l)
			if !ok {
				return err
			}
			page = meaning.PageOf(&shown)
		}
		if slices.ContainsFunc(page.Keys, lacks) {
			pages = append(pages, missing{l.URL, newsTime(l), rank})
		}
		return nil
	})
	return pages, total, err
}

// newsTime is when a page last had something new. The pages of a site that has just been added go by the date that they state.
func newsTime(l store.Listing) time.Time {
	if l.Backlog && (l.Released == 0 || !l.Changed.After(l.Searchable)) {
		return l.Published
	}
	return l.Changed
}

// inOrder takes turns between the newest page and the most linked one.
func inOrder(pages []missing) (urls []string) {
	byRank := slices.Clone(pages)
	slices.SortStableFunc(byRank, func(a, b missing) int { return cmp.Compare(b.rank, a.rank) })
	byTime := slices.Clone(byRank)
	slices.SortStableFunc(byTime, func(a, b missing) int { return b.changed.Compare(a.changed) })
	taken := make(map[string]bool, len(pages))
	for i := range pages {
		for _, url := range []string{byTime[i].url, byRank[i].url} {
			if !taken[url] {
				urls, taken[url] = append(urls, url), true
			}
		}
	}
	return urls
}

func (p *pass) embed(ctx context.Context, urls []string, total int) error {
	process := &embedder.Process{Spec: p.model.Spec}
	defer process.Close()
	workers := p.delegate(ctx, p.model.Spec)
	defer workers.stop()
	end, embedded := time.Now().Add(max(minPass, restFactor*p.looked)), total-len(urls)
	var begun []*batch
	for worked := false; ; worked = true {
		p.done = embedded == total
		p.report(p.update(&p.model.Spec, func(s *Progress) {
			if s.Pages, s.Embedded = total, embedded; worked || p.done {
				s.Problem = ""
			}
		}).String())
		for width := workers.width(); len(begun) < width && len(urls) > 0 && time.Now().Before(end); {
			if p.opts.DiskLow() {
				return errDiskLow
			}
			b, err := p.read(urls)
			if err != nil {
				return err
			}
			urls, begun = urls[b.pages:], append(begun, b)
			workers.begin(b)
		}
		if len(begun) == 0 {
			return nil
		}
		b := begun[0]
		b.sending.Wait()
		_, err := p.vectors.Embed(ctx, withVectors{process, b.vectors}, b.passages)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		begun, embedded = begun[1:], embedded+b.pages
	}
}

// batch is the passages that some pages lack.
type batch struct {
	pages    int
	passages []meaning.Passage
	// origins has the page of each passage.
	origins []origin
	// vectors are those that workers have computed, by their texts. They are complete when sending is.
	vectors map[string][]float32
	sending sync.WaitGroup
}

type origin struct{ url, source string }

// read returns a batch of the first pages.
func (p *pass) read(urls []string) (*batch, error) {
	const maxPages = 500 // so that the transaction stays short
	b := new(batch)
	return b, p.opts.Store.View(func(tx *store.Tx) error {
		for ; b.pages < min(len(urls), maxPages) && len(b.passages) < batchPassages; b.pages++ {
			l, _, err := tx.Listing(urls[b.pages])
			if err != nil {
				return err
			}
			shown, ok, err := tx.Shown(l)
			if err != nil {
				return err
			}
			if !ok {
				continue
			}
			for _, passage := range meaning.Cut(&shown) {
				if !p.vectors.Has(passage.Key()) {
					b.passages, b.origins = append(b.passages, passage), append(b.origins, origin{l.URL, l.Source})
				}
			}
		}
		return nil
	})
}
