package segment

import (
	"github.com/RoaringBitmap/roaring/v2"
	"github.com/bits-and-blooms/bitset"
	segapi "github.com/blevesearch/scorch_segment_api/v2"
	zapx "github.com/blevesearch/zapx/v17"

	"freshet/index/internal/document"
)

// zapPlugin writes, merges and opens Bleve's segments.
var zapPlugin zapx.ZapPlugin

// zapFields are the fields of a Bleve segment. Text stands for all the scored fields together.
var zapFields = [...]document.Field{document.Title, document.Text, document.Names, document.Links}

// zapReader reads the dictionaries and the postings lists of a Bleve segment. It is for one goroutine.
type zapReader struct {
	zap          segapi.Segment
	dictionaries [document.NumFields]segapi.TermDictionary
	// These are reused by each look-up.
	term     []byte
	list     segapi.PostingsList
	iterator segapi.PostingsIterator
}

func (z *zapReader) dictionary(f document.Field) (_ segapi.TermDictionary, err error) {
	if z.dictionaries[f] == nil {
		z.dictionaries[f], err = z.zap.Dictionary(f.String())
	}
	return z.dictionaries[f], err
}

// holds reports whether any page has a form.
func (z *zapReader) holds(form []byte) (bool, error) {
	dictionary, err := z.dictionary(document.Text)
	if err != nil {
		return false, err
	}
	z.list, err = dictionary.PostingsList(form, nil, z.list) // unlike Contains, it allocates nothing for a missing term
	return err == nil && z.list.Count() > 0, err
}

// lookUp returns the pages that have a term in a field. They are valid until the next look-up.
func (z *zapReader) lookUp(f document.Field, term string) (pageList, error) {
	dictionary, err := z.dictionary(f)
	if err != nil {
		return pageList{}, err
	}
	z.term = append(z.term[:0], term...)
	if z.list, err = dictionary.PostingsList(z.term, nil, z.list); err != nil {
		return pageList{}, err
	}
	return pageList{z, int(z.list.Count())}, nil
}

// scan visits the terms of a field that have a prefix and that an automaton accepts, until visit returns false. A nil automaton accepts all.
func (z *zapReader) scan(f document.Field, prefix string, accept segapi.Automaton, visit func(term string) bool) error {
	dictionary, err := z.dictionary(f)
	if err != nil {
		return err
	}
	end := prefix + "\xff\xff" // UTF-8 has no such byte, and a name's count is only one
	// The iterator's own counts are of no use: they stay at 1 after the first term that has one page.
	for terms := dictionary.(*zapx.Dictionary).AutomatonIteratorOmitCount(accept, []byte(prefix), []byte(end)); ; {
		if entry, err := terms.Next(); entry == nil || err != nil || !visit(entry.Term) {
			return err
		}
	}
}

// eachTerm is scan with the pages of each term.
func (z *zapReader) eachTerm(f document.Field, prefix string, accept segapi.Automaton, visit func(term string, docs pageList) bool) (unread error) {
	err := z.scan(f, prefix, accept, func(term string) bool {
		var docs pageList
		docs, unread = z.lookUp(f, term)
		return unread == nil && visit(term, docs)
	})
	if err != nil {
		return err
	}
	return unread
}

// pageList is the postings list that a zapReader looked up last.
type pageList struct {
	z   *zapReader
	len int
}

// open returns the pages or, if Bleve keeps just one in its dictionary, nil and that.
func (p pageList) open() (many *roaring.Bitmap, one uint32) {
	p.z.iterator = p.z.list.Iterator(false, false, false, p.z.iterator)
	postings := p.z.iterator.(segapi.OptimizablePostingsIterator)
	if doc, alone := postings.DocNum1Hit(); alone {
		return nil, uint32(doc)
	}
	return postings.ActualBitmap(), 0
}

// all returns the pages in order.
func (p pageList) all() []uint32 {
	if p.len == 0 {
		return nil
	}
	many, one := p.open()
	if many == nil {
		return []uint32{one}
	}
	return many.ToArray()
}

// fill puts the pages in an empty set.
func (p pageList) fill(set *bitset.BitSet) {
	if p.len == 0 {
		return
	}
	if many, one := p.open(); many == nil {
		set.Set(uint(one))
	} else {
		many.WriteDenseTo(set.Words())
	}
}
