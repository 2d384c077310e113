package store

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"

	"freshet/internal/page"
)

// A build first lists the pages that belong in its version, and then reads those that the version before it lacks.
// Neither holds a transaction while the caller works, so both may see revisions above Plan.Change.

// Entries lists the pages in the order of their URLs.
func (p *Plan) Entries() iter.Seq2[page.Entry, error] {
	return func(yield func(page.Entry, error) bool) {
		var batch []page.Entry
		r := p.newReader()
		err := walk(p.store.View, "", func(tx *Tx, l Listing) error {
			packed, showing, err := r.describe(tx, l)
			if isUnreleased(l, showing) { // it counts as indexed only once it has been read
				packed.Stamp = 0
			}
			if showing != Nothing {
				batch = append(batch, page.Entry{URL: l.URL, Stamp: packed.Stamp, Seen: packed.Seen, Searchable: packed.Searchable})
			}
			return err
		}, func() bool { return yieldAll(&batch, yield) })
		if err != nil {
			yield(page.Entry{}, err)
		}
	}
}

// Read yields the copies of some pages, less those that no longer belong.
func (p *Plan) Read(urls []string) iter.Seq2[page.Packed, error] {
	return func(yield func(page.Packed, error) bool) {
		var batch []page.Packed
		r := p.newReader()
		for urls := range slices.Chunk(urls, chunk) {
			err := p.store.View(func(tx *Tx) error {
				for _, url := range urls {
					packed, ok, err := r.read(tx, url)
					if ok {
						batch = append(batch, packed)
					} else if err := ignoreDamage(err); err != nil { // the gate on lost pages decides whether the rest may go without a damaged one
						return err
					}
				}
				return nil
			})
			if err != nil {
				yield(page.Packed{}, err)
			}
			if err != nil || !yieldAll(&batch, yield) {
				return
			}
		}
	}
}

// yieldAll empties a batch, and reports whether the caller wants more.
func yieldAll[T any](batch *[]T, yield func(T, error) bool) bool {
	for _, item := range *batch {
		if !yield(item, nil) {
			return false
		}
	}
	*batch = (*batch)[:0]
	return true
}

func isUnreleased(l Listing, showing Showing) bool {
	return showing == Latest && l.Revision > l.Released
}

// planReader remembers what the last page has in common with its neighbours.
type planReader struct {
	*Plan
	sites map[string]Site

	filedBy filing
	site    Site
	shared  page.Packed
}

// filing is all that decides a page's template, audience, collection and owner.
type filing struct {
	site, source, collection string
	fromFolder               bool
}

func (p *Plan) newReader() *planReader {
	r := &planReader{Plan: p, sites: map[string]Site{}}
	for _, site := range p.Sites {
		r.sites[site.Name] = site
	}
	return r
}

// describe returns a page as a build is to get it, but for its data.
func (r *planReader) describe(tx *Tx, l Listing) (page.Packed, Showing, error) {
	if f := (filing{l.SiteName(), l.Source, l.Collection, l.ImportedFrom.IsFolder()}); f != r.filedBy {
		if err := r.file(tx, l); err != nil {
			return page.Packed{}, Nothing, err
		}
		r.filedBy, r.site = f, r.sites[f.site]
	}
	packed, showing := r.shared, tx.showing(l, r.site)
	packed.Revision, packed.Seen, packed.Searchable = l.Revision, l.Seen, cmp.Or(l.Searchable, r.began)
	// A store that was replaced by an older one gives out its revisions again, and the hash leaves out the links. So the time counts too.
	packed.Stamp = hashNumbers(r.shared.Stamp, l.Revision, l.Hash, uint64(l.Changed.UnixNano()), uint64(showing)) | 1
	return packed, showing, nil
}

func (r *planReader) file(tx *Tx, l Listing) error {
	template, err := tx.templateOf(l.SiteName())
	if err != nil {
		return err
	}
	s := page.Packed{Template: template.Blocks, Source: l.Source, Limited: tx.limited(l.Source), FromFolder: l.ImportedFrom.IsFolder()}
	if s.Collection, err = tx.Collection(l); err != nil {
		return err
	}
	if s.Stamp = hashNumbers(hashNumbers(s.Template...), xxhash.Sum64String(s.Source), xxhash.Sum64String(s.Collection)); s.Limited {
		s.Stamp++
	}
	if s.FromFolder {
		s.Stamp += 2
	}
	r.shared = s
	return nil
}

func hashNumbers(numbers ...uint64) uint64 {
	b := make([]byte, 0, 40)
	for _, n := range numbers {
		b = binary.LittleEndian.AppendUint64(b, n)
	}
	return xxhash.Sum64(b)
}

func (r *planReader) read(tx *Tx, url string) (packed page.Packed, ok bool, err error) {
	l, known, err := tx.Listing(url)
	if !known || err != nil {
		return packed, false, err
	}
	packed, showing, err := r.describe(tx, l)
	if err != nil {
		return packed, false, err
	}
	if packed.Data, ok, err = tx.copyOf(url, showing); ok && isUnreleased(l, showing) {
		r.unreleased.add(l)
	}
	return packed, ok, err
}
