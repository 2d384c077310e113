// Package removal takes pages out of the results and lets them back in: legal and owners' removals, and the quarantine.
// Each change returns only when no search can show the old state.
package removal

import (
	"time"

	"freshet/crawl"
	"freshet/internal/config"
	"freshet/internal/disk"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
	"freshet/serve/release"
)

// Manager is safe for concurrent use.
type Manager struct {
	Store     *store.Store
	Crawler   *crawl.Crawler
	Releaser  *release.Releaser
	Reserve   *disk.Reserve
	Config    config.Config
	PublicURL page.PublicURL
	// Relayed returns the URLs that relayed feeds still list.
	Relayed func() (map[string]bool, error)
}

// Scope is one URL, or all under it. The empty prefix is everything.
type Scope struct {
	URL    string
	Prefix bool
}

func (s Scope) covers(url string) bool { return url == s.URL || (s.Prefix && weburl.Under(url, s.URL)) }

func (s Scope) String() string {
	switch {
	case s.URL == "":
		return "everything"
	case s.Prefix:
		return "everything under " + s.URL
	}
	return s.URL
}

// Extent says whether a removal names a page or a prefix.
type Extent string

// The extents.
const (
	OnePage     Extent = "page"
	WholePrefix Extent = "prefix"
)

// Removal is a legal or owner's removal that is in force.
type Removal struct {
	store.RemovalOrder
	// Copies are the duplicates on the same site that were removed with it.
	Copies []string `json:"copies,omitempty"`
}

// Scope says in words what is removed.
func (r Removal) Scope() string {
	if r.Prefix && !r.Segments && !weburl.Under(r.URL+"x", r.URL) {
		return "every address that begins with " + r.URL
	}
	return Scope{r.URL, r.Prefix}.String()
}

// Extent says whether it names a page or a prefix.
func (r Removal) Extent() Extent {
	if r.Prefix {
		return WholePrefix
	}
	return OnePage
}

// List returns the removals in force.
func (m *Manager) List() (removals []Removal, err error) {
	err = m.Store.View(func(tx *store.Tx) error {
		orders, err := tx.Orders()
		if err != nil {
			return err
		}
		copies, err := tx.Copies(orders)
		if err != nil {
			return err
		}
		for i, o := range orders {
			removals = append(removals, Removal{o, copies[i]})
		}
		return nil
	})
	return removals, err
}

// Redactor returns a function that makes a text fit for the public: it hides removed addresses and private feeds' tokens.
// A legal removal's address stays if the operator chose to show it.
func (m *Manager) Redactor() (func(string) string, error) {
	removals, err := m.List()
	if err != nil {
		return nil, err
	}
	var secrets weburl.Secrets
	for _, r := range removals {
		if r.Reason == page.Legal && r.ShowURL {
			continue
		}
		secrets = append(secrets, weburl.Secret{URL: r.URL, Prefix: r.Prefix})
		for _, url := range r.Copies {
			secrets = append(secrets, weburl.Secret{URL: url})
		}
	}
	return func(text string) string { return m.Crawler.Redactor.Redact(secrets.Redact(text)) }, nil
}

// keepRecords is how long the record of a removed page is kept, so that inspection can explain its absence.
const keepRecords = 90 * 24 * time.Hour

// PruneRecords deletes the records of pages that were removed long ago, unless a kept version or a relayed feed still has them.
func (m *Manager) PruneRecords() error {
	oldest, err := m.Releaser.OldestBuilt()
	if err != nil {
		return err
	}
	relayed, err := m.Relayed()
	if err != nil {
		return err
	}
	return m.Crawler.Sources.ForgetRemoved(timeutil.Earlier(oldest, time.Now().Add(-keepRecords)), relayed)
}
