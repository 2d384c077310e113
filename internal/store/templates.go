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

// templateSample is how many of a site's pages its template is learnt from.
const templateSample = 100

type siteTemplate struct {
	Blocks page.Template `json:"blocks,omitempty"`
	// Sample is a hash of the pages that it was learnt from, and Pages their number.
	Sample uint64 `json:"sample"`
	Pages  int    `json:"pages"`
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

func (s sample) add(l Listing) sample {
	if l.Out() != "" || l.Control || l.Quarantined() {
		return s
	}
	next := sampled{l.URL, xxhash.Sum64String(l.URL), l.Hash}
	i, _ := slices.BinarySearchFunc(s, next, func(a, b sampled) int { return cmp.Compare(a.rank, b.rank) })
	return slices.Insert(s, i, next)[:min(len(s)+1, templateSample)]
}

func (s sample) hash() (sum uint64) {
	for _, p := range s {
		sum += p.rank ^ p.content
	}
	return sum
}

func (tx *Tx) learnTemplate(s sample) (siteTemplate, error) {
	var learner page.TemplateLearner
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
	return siteTemplate{learner.Template(), s.hash(), len(s)}, nil
}

// learnTemplates brings the template of each site up to date, and forgets those of the sites that are gone.
func (s *Store) learnTemplates() error {
	current, learnt := map[string]bool{}, map[string]siteTemplate{}
	// Listings come in the order of their URLs, so only one origin's samples are held at a time.
	origin, samples := "", map[string]sample{}
	learn := func(tx *Tx) error {
		defer clear(samples)
		for site, pages := range samples {
			if len(pages) < page.MinTemplatePages {
				continue
			}
			current[site] = true
			known, err := tx.templateOf(site)
			if err == nil && known.Sample != pages.hash() {
				learnt[site], err = tx.learnTemplate(pages)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	err := walk(s.View, "", func(tx *Tx, l Listing) (err error) {
		if next := weburl.Origin(l.URL); next != origin {
			origin, err = next, learn(tx)
		}
		site := l.SiteName()
		samples[site] = samples[site].add(l)
		return err
	}, nil)
	if err == nil {
		err = s.View(learn)
	}
	if err != nil {
		return err
	}
	return s.Update(func(tx *Tx) error {
		for _, site := range slices.Collect(templates.Keys(tx, "", "")) {
			if current[site] {
				continue
			}
			if err := templates.Delete(tx, site); err != nil {
				return err
			}
		}
		return templates.PutAll(tx, learnt)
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
	if known, err = tx.learnTemplate(pages); err != nil {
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
