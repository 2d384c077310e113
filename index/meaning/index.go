package meaning

import (
	"cmp"
	"slices"
	"sync"
	"unsafe"

	"freshet/index/embed"
	"freshet/internal/page"
)

// Index is the pages of a version with their changes, and the vectors that exist for them. It is safe for concurrent use.
type Index struct {
	mu      sync.RWMutex
	vectors vectors
	entries []entry
	byURL   map[string]int
	// products lends room for a query's product with every row.
	products sync.Pool
}

type entry struct {
	*Page
	// rows has that of each passage, up to the first that has no vector.
	rows []int32
}

// complete is false for a page that has a passage without a vector. Judged by the others, it might rank too low.
func (e *entry) complete() bool { return len(e.rows) > 0 && len(e.rows) == len(e.Keys) }

func (e *entry) resolve(rows map[Key]int32) {
	for _, key := range e.Keys[len(e.rows):] {
		row, ok := rows[key]
		if !ok {
			return
		}
		e.rows = append(e.rows, row)
	}
}

// NewIndex takes a version's pages. The file of vectors need not exist yet.
func NewIndex(pages []*Page, vectorsPath string) *Index {
	x := &Index{vectors: vectors{path: vectorsPath}, entries: make([]entry, len(pages)), byURL: make(map[string]int, len(pages))}
	for i, p := range pages {
		x.entries[i].Page, x.byURL[p.URL] = p, i
	}
	return x
}

// Close unmaps the vectors. Nothing may be using the index.
func (x *Index) Close() error { return x.vectors.close() }

// Apply takes in changes, which may come twice and in any order.
func (x *Index) Apply(changes []page.Change) {
	pages := make([]*Page, len(changes))
	for i, c := range changes {
		if pages[i] = new(Page); c.Page != nil {
			pages[i] = PageOf(c.Page)
		}
		pages[i].URL, pages[i].Revision = c.URL, c.Revision
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, p := range pages {
		i, known := x.byURL[p.URL]
		if !known {
			i, x.byURL[p.URL], x.entries = len(x.entries), len(x.entries), append(x.entries, entry{})
		}
		if !known || p.Revision > x.entries[i].Revision {
			x.entries[i] = entry{Page: p}
			x.entries[i].resolve(x.vectors.rows)
		}
	}
}

// Refresh reads the vectors that have been written meanwhile, and reports whether there are any at all.
func (x *Index) Refresh() (found bool, err error) {
	x.mu.RLock()
	stale, found := x.vectors.stale(), len(x.vectors.rows) > 0
	if x.mu.RUnlock(); !stale {
		return found, nil
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	kept, err := x.vectors.catchUp()
	for i := range x.entries {
		if !kept {
			x.entries[i].rows = nil
		}
		x.entries[i].resolve(x.vectors.rows)
	}
	return len(x.vectors.rows) > 0, err
}

// Match is how near a page's nearest passage is to a query.
type Match struct {
	URL string
	// Similarity is about 0 for an unrelated passage, and 1 for the same meaning, whatever the model.
	Similarity float32
	// Section is as in Passage.
	Section int
}

// Search says which pages to compare a query with.
type Search struct {
	Query []float32
	// URLs are compared however far they are.
	URLs []string
	// Besides, the Depth nearest pages are wanted, of those that reach Floor and that Accept takes.
	Depth  int
	Floor  float32
	Accept func(*Page) bool
	// Shortlist, if there is one, spares the scan of all vectors unless it leaves too few pages.
	Shortlist *Shortlist
}

// Compare returns the nearest pages, the nearest first, and by URL those and the ones asked for. A page that lacks a vector is in neither.
func (x *Index) Compare(s Search) (nearest []Match, byURL map[string]Match) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	v := &x.vectors
	query := make([]byte, v.rowBytes()) // its zeros cancel the heads of the rows
	scale, err := v.quantise(query, s.Query)
	if err != nil || len(v.rows) == 0 { // the file has just gone
		return nil, nil
	}
	c := &comparison{Index: x, query: signed(query), scale: scale}
	nearest, enough := c.among(s.Shortlist, s)
	if !enough {
		room, _ := x.products.Get().(*[]int32)
		if room == nil || len(*room) < len(v.scales) {
			room = new(make([]int32, len(v.scales)*9/8))
		}
		defer x.products.Put(room)
		c.scanned = (*room)[:len(v.scales)]
		embed.Dot(c.scanned, c.query, signed(v.mapped[headerBytes:][:len(c.scanned)*len(query)]))
		nearest = c.nearest(s, func(*entry) bool { return true })
	}
	byURL = make(map[string]Match, len(s.URLs)+s.Depth)
	for _, url := range s.URLs {
		if i, ok := x.byURL[url]; ok && x.entries[i].complete() {
			byURL[url] = c.match(&x.entries[i])
		}
	}
	for _, m := range nearest {
		byURL[m.URL] = m
	}
	return nearest, byURL
}

// comparison is one quantised query against an index that is locked.
type comparison struct {
	*Index
	query []int8
	scale float32
	// scanned has the product with every row, if there was a scan.
	scanned []int32
	one     [1]int32
}

func (c *comparison) product(row int32) float32 {
	if c.scanned != nil {
		return float32(c.scanned[row]) * c.vectors.scales[row]
	}
	embed.Dot(c.one[:], c.query, signed(c.vectors.row(row)))
	return float32(c.one[0]) * c.vectors.scales[row]
}

func (c *comparison) similarity(product float32) float32 {
	return c.vectors.similarity(product * c.scale)
}

func (c *comparison) match(e *entry) Match {
	best, at := float32(-1<<30), 0
	for i, row := range e.rows {
		if product := c.product(row); product > best {
			best, at = product, i
		}
	}
	return Match{e.URL, c.similarity(best), int(e.Sections[at])}
}

// nearest returns the pages that a search wants, of those that are worth comparing.
func (c *comparison) nearest(s Search, worth func(*entry) bool) (nearest []Match) {
	for i := range c.entries {
		if e := &c.entries[i]; worth(e) && e.complete() {
			if m := c.match(e); m.Similarity >= s.Floor && s.Accept(e.Page) {
				if nearest = append(nearest, m); len(nearest) == 2*s.Depth {
					nearest = cutAt(nearest, s.Depth)
					s.Floor = nearest[s.Depth-1].Similarity
				}
			}
		}
	}
	return cutAt(nearest, s.Depth)
}

// cutAt returns the n nearest of some matches, in order.
func cutAt(matches []Match, n int) []Match {
	slices.SortFunc(matches, func(a, b Match) int {
		return cmp.Or(cmp.Compare(b.Similarity, a.Similarity), cmp.Compare(a.URL, b.URL))
	})
	return matches[:min(n, len(matches))]
}

func signed(b []byte) []int8 {
	return unsafe.Slice((*int8)(unsafe.Pointer(unsafe.SliceData(b))), len(b))
}

// Check returns an error unless a vector can be compared with the stored ones.
func (x *Index) Check(query []float32) error {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if len(x.vectors.rows) == 0 {
		return nil
	}
	_, err := x.vectors.quantise(make([]byte, x.vectors.rowBytes()), query)
	return err
}
