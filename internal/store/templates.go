package store

import (
	"cmp"
	"slices"

	"github.com/cespare/xxhash/v2"

	"freshet/internal/page"
	"freshet/internal/weburl"
)

// Pages are stored whole, and lose their site's template on the way to the index. So learning a template changes no page,
// and each build cleans the pages that came before it.

const (
	// templateSample is how many of a site's pages its template is learnt from.
	templateSample = 100
	// A template is learnt again once one in relearnAfter of its site's pages has come, gone or changed.
	// A new template makes a build read the whole site, so that costs at most this many pages for each that changed.
	relearnAfter = 10
)

type siteTemplate struct {
	Blocks page.Template `json:"blocks,omitempty"`
	// Pages is how many it was learnt from.
	Pages int `json:"pages"`
}

// templates are kept by Listing.SiteName. A damaged one is learnt again.
var templates = NewTable[siteTemplate]("templates")

func (tx *Tx) templateOf(site string) (siteTemplate, error) {
	t, _, err := templates.Get(tx, site)
	return t, ignoreDamage(err)
}

// A sample holds the pages of a site whose URLs have the lowest hashes, so it is spread over the site and changes slowly.
type sample []sampled

type sampled struct {
	url           string
	rank, content uint64
}

// sampledContent returns the hash of what a page, if there is one, adds to a sample, or 0.
func sampledContent(l *Listing) uint64 {
	if l == nil || !l.counted() || l.Quarantined() {
		return 0
	}
	return l.Hash
}

func (s sample) add(l Listing) sample {
	next := sampled{l.URL, xxhash.Sum64String(l.URL), sampledContent(&l)}
	if next.content == 0 || len(s) == templateSample && next.rank > s[len(s)-1].rank {
		return s
	}
	i, _ := slices.BinarySearchFunc(s, next, func(a, b sampled) int { return cmp.Compare(a.rank, b.rank) })
	return slices.Insert(s, i, next)[:min(len(s)+1, templateSample)]
}

func (tx *Tx) learnTemplate(s sample, known siteTemplate) (siteTemplate, error) {
	learner := page.TemplateLearner{Known: known.Blocks}
	seen := map[uint64]bool{}
	for _, one := range s {
		if seen[one.content] {
			continue
		}
		seen[one.content] = true
		p, ok, err := tx.Page(one.url)
		if ok {
			learner.Add(p)
		} else if err := ignoreDamage(err); err != nil {
			return siteTemplate{}, err
		}
	}
	return siteTemplate{learner.Template(), len(s)}, nil
}

// learnTemplates learns the template of each site that has changed enough, and forgets those of the sites that are gone.
func (s *Store) learnTemplates() error {
	var all []tally
	var stale map[string]bool
	err := s.Update(func(tx *Tx) (err error) {
		all = tx.tallies("")
		stale, err = tx.staleTemplates(all)
		return err
	})
	all = slices.DeleteFunc(all, func(t tally) bool { return !stale[t.siteName()] })
	learnt := map[string]siteTemplate{}
	for i := 0; i < len(all) && err == nil; i++ {
		if i == 0 || all[i].origin != all[i-1].origin {
			err = s.learnTemplatesAt(all[i].origin, stale, learnt)
		}
	}
	if err != nil || len(all) == 0 {
		return err
	}
	return s.Update(func(tx *Tx) error {
		for _, before := range all {
			t, ok := tallies.Lenient().Get(tx, before.key())
			if t.edits = max(0, t.edits-before.edits); !ok { // the crawl has gone on meanwhile
				continue
			}
			if err := tallies.Put(tx, t.key(), t); err != nil {
				return err
			}
		}
		return templates.PutAll(tx, learnt)
	})
}

// staleTemplates returns the sites whose templates are to be learnt. It deletes those of the sites that have too few pages.
func (tx *Tx) staleTemplates(all []tally) (map[string]bool, error) {
	pages, edits := map[string]int{}, map[string]int{}
	for _, t := range all {
		site := t.siteName()
		pages[site] += t.pages - t.quarantined
		edits[site] += t.edits
	}
	for _, site := range slices.Collect(templates.Keys(tx, "", "")) {
		if pages[site] >= page.MinTemplatePages {
			continue
		}
		if err := templates.Delete(tx, site); err != nil {
			return nil, err
		}
	}
	stale := map[string]bool{}
	for site, n := range pages {
		if n >= page.MinTemplatePages && (relearnAfter*edits[site] >= n || !templates.Has(tx, site)) {
			stale[site] = true
		}
	}
	return stale, nil
}

// learnTemplatesAt adds to learnt the templates of an origin's stale sites.
func (s *Store) learnTemplatesAt(origin string, stale map[string]bool, learnt map[string]siteTemplate) error {
	samples := map[string]sample{}
	err := walk(s.View, origin+"/", func(_ *Tx, l Listing) error {
		if site := l.SiteName(); stale[site] {
			samples[site] = samples[site].add(l)
		}
		return nil
	}, nil)
	if err != nil {
		return err
	}
	return s.View(func(tx *Tx) error {
		for site, pages := range samples {
			known, err := tx.templateOf(site)
			if err == nil {
				learnt[site], err = tx.learnTemplate(pages, known)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// freshTemplate returns the template for a page that cannot wait for a build. A young site's is learnt here, from its first
// pages, and again each time that their number has doubled.
func (tx *Tx) freshTemplate(l Listing) (page.Template, error) {
	site := l.SiteName()
	known, err := tx.templateOf(site)
	if err != nil || 2*known.Pages > templateSample {
		return known.Blocks, err
	}
	pages, scanned := sample{}.add(l), 0
	err = tx.Listings(weburl.Origin(l.URL)+"/", func(other Listing) bool {
		if other.URL != l.URL && other.SiteName() == site {
			pages = pages.add(other)
		}
		scanned++
		return scanned < 2*templateSample
	})
	// While nothing is found in a handful of pages, each new one may settle it.
	undecided := len(known.Blocks) == 0 && known.Pages < 4*page.MinTemplatePages && len(pages) > known.Pages
	if err != nil || len(pages) < page.MinTemplatePages || len(pages) < 2*known.Pages && !undecided {
		return known.Blocks, ignoreDamage(err)
	}
	if known, err = tx.learnTemplate(pages, known); err != nil {
		return nil, err
	}
	return known.Blocks, templates.Put(tx, site, known)
}

// withoutTemplate returns a packed page as the change log is to hold it.
func (tx *Tx) withoutTemplate(l Listing, data []byte) ([]byte, error) {
	if l.Control {
		return data, nil
	}
	template, err := tx.freshTemplate(l)
	if err != nil || len(template) == 0 {
		return data, err
	}
	p, err := page.Packed{Data: data, Template: template}.Unpack()
	if err != nil {
		return nil, err
	}
	packed, err := page.Pack(p)
	return packed.Data, err
}
