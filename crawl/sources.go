package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/scope"
	"freshet/crawl/render"
	"freshet/crawl/signin"
	"freshet/crawl/source"
	"freshet/crawl/visit"
	"freshet/internal/config"
	"freshet/internal/guard"
	"freshet/internal/page"
	"freshet/internal/rights"
	"freshet/internal/store"
	"freshet/internal/textfmt"
	"freshet/internal/weburl"
)

// Sources adds, changes and drops sources.
type Sources struct {
	db      *crawldb.DB
	store   *store.Store
	config  config.Config
	guard   *guard.Guard
	keyring *signin.Keyring

	listFile string
	listing  sync.Mutex // held while listFile is written
}

// Added tells what Add did with one source.
type Added struct {
	URL string `json:"url"`
	// Known says that it was a source already, and Changed that its settings are now different.
	Known   bool `json:"known,omitempty"`
	Changed bool `json:"changed,omitempty"`
	// Refiled says that its stored pages are now in another collection, which the next build shows.
	Refiled bool `json:"refiled,omitempty"`
	// Audience is who may now see its pages. It is absent if that was everyone, and still is.
	Audience string `json:"audience,omitempty"`
	// Limited says that this is not everyone.
	Limited bool `json:"limited,omitempty"`
	// MovedTo is the new domain of a source that the operator has now agreed to follow there.
	MovedTo string `json:"moved_to,omitempty"`
	// Lost is how many of its Pages the new patterns remove.
	Lost  int `json:"lost,omitempty"`
	Pages int `json:"pages,omitempty"`
	// Warning says why it cannot be crawled yet.
	Warning string `json:"warning,omitempty"`
}

// Loss says in words what the new patterns remove.
func (a Added) Loss() string {
	return fmt.Sprintf("the new patterns remove %s of the %s of %s", textfmt.Number(a.Lost), textfmt.Count(a.Pages, "page"), a.URL)
}

// Add adds sources, or changes the settings of those that are there. It fetches nothing. If one is refused, none is added.
func (ss *Sources) Add(ctx context.Context, configs []source.Config) ([]Added, error) {
	configs = slices.Clone(configs)
	refusals := make([]error, len(configs))
	for i := range configs {
		refusals[i] = ss.validate(ctx, &configs[i])
	}
	if err := errors.Join(refusals...); err != nil {
		return nil, err
	}
	results := ss.identify(configs)
	if err := ss.checkPrivileges(ctx, configs, results); err != nil {
		return nil, err
	}
	if err := ss.countLosses(configs, results); err != nil || (len(configs) > 0 && configs[0].Edit.DryRun) {
		return results, err
	}
	newCredentials, err := ss.saveCredentials(configs, results)
	if err != nil {
		return nil, explainFullDisk(err)
	}
	defer ss.saveList()
	changed := map[string]bool{}
	err = ss.db.Update(func(tx crawldb.Tx) error {
		for i, config := range configs {
			reread, err := ss.add(tx, config, newCredentials[results[i].URL], &results[i])
			if err != nil {
				return err
			}
			if reread {
				changed[results[i].URL] = true
			}
		}
		return nil
	})
	if err == nil && len(changed) > 0 {
		err = ss.applySettings(changed)
	}
	for _, added := range results {
		if s, _ := ss.db.Sources.Get(added.URL); err == nil && s.IsFolder() {
			err = ss.applyToFolder(s)
		}
	}
	if err == nil {
		err = ss.rereadAliases(results)
	}
	return results, explainFullDisk(err)
}

// rereadAliases has the pages of refiled sources that gave way to their canonical URL read again. It may now lie in another collection.
func (ss *Sources) rereadAliases(results []Added) error {
	refiled := map[string]bool{}
	for _, added := range results {
		if added.Refiled {
			refiled[added.URL] = true
		}
	}
	if len(refiled) == 0 {
		return nil
	}
	return ss.db.UpdateEach("", func(tx crawldb.Tx, e frontier.Entry) error {
		if !refiled[e.Source] || e.Canonical == "" || e.Retired() {
			return nil
		}
		e.Reread(frontier.Revisits)
		return tx.PutEntry(e)
	})
}

// validate brings a source's URL to normal form, or says why it cannot be followed.
func (ss *Sources) validate(ctx context.Context, c *source.Config) (err error) {
	if c.URL, err = ss.complete(*c); err != nil {
		return err
	}
	if err := cmp.Or(c.Validate(), ss.validateFolder(c)); err != nil {
		return fmt.Errorf("%s: %w", c.URL, err)
	}
	if c.Render && !ss.config.Cluster.On() { // or else a worker may have the browser
		if err := render.CheckInstalled(ss.config.Render); err != nil {
			return fmt.Errorf("%s: %w", c.URL, err)
		}
	}
	switch {
	case page.BuiltIn(c.URL):
		return errBuiltIn
	case !c.Own || ss.db.Sources.Ownership(weburl.Origin(c.URL)).Operator.After(time.Now()):
		return nil
	}
	const rule = "--own lifts the pauses, so it is only for a server at a private address, or one that `freshet verify` has proved yours"
	hostname := weburl.Hostname(c.URL)
	addresses, err := ss.guard.Resolve(ctx, hostname, true)
	if err != nil {
		return fmt.Errorf("%s: %s, and %s cannot be resolved (%w); check the name, or add it without --own", c.URL, rule, hostname, err)
	}
	for _, address := range addresses {
		if !guard.Private(address) {
			return fmt.Errorf("%s: %s, and %s is public; add it without --own", c.URL, rule, address)
		}
	}
	return nil
}

// complete returns the normal form of a source's URL. That of a folder ends in a slash, whether or not it was typed so.
func (ss *Sources) complete(c source.Config) (string, error) {
	url, err := source.FolderURL(c.URL)
	if known, _ := ss.db.Sources.Get(url); c.IsFolder() || known.IsFolder() {
		return url, err
	}
	return weburl.CompletePage(c.URL)
}

// identify finds the source that each URL stands for: a new one, a known one, or one that has moved to that URL's domain.
func (ss *Sources) identify(configs []source.Config) []Added {
	moved := map[string]string{}
	for _, s := range ss.db.Sources.All() {
		moved[s.MovedTo] = s.URL
	}
	results := make([]Added, len(configs))
	for i, c := range configs {
		s, known := ss.db.Sources.Find(c.URL)
		if results[i].URL = cmp.Or(s.URL, moved[c.URL], c.URL); !known && moved[c.URL] != "" {
			results[i].MovedTo = c.URL
		}
	}
	return results
}

// countLosses notes how many pages each source's new patterns remove. More than half is most likely a typing mistake.
func (ss *Sources) countLosses(configs []source.Config, results []Added) error {
	type count struct {
		filter scope.Filter
		*Added
	}
	counts := map[string]count{}
	for i, c := range configs {
		s, known := ss.db.Sources.Get(results[i].URL)
		if next := s.Merge(c); known && (!slices.Equal(next.Include, s.Include) || !slices.Equal(next.Exclude, s.Exclude)) {
			counts[s.URL] = count{scope.NewFilter(next.Include, next.Exclude), &results[i]}
		}
	}
	if len(counts) == 0 {
		return nil
	}
	err := ss.db.View(func(tx crawldb.Tx) error {
		return tx.Listings("", func(l store.Listing) bool {
			if count, edited := counts[l.Source]; edited && l.Removed == "" {
				count.Pages++
				if !count.filter.Allows(l.URL) {
					count.Lost++
				}
			}
			return true
		})
	})
	for i, result := range results {
		if edit := configs[i].Edit; 2*result.Lost > result.Pages && !edit.Force && !edit.DryRun {
			err = errors.Join(err, fmt.Errorf("%s; nothing was changed. Check them, or give --force", result.Loss()))
		}
	}
	return err
}

func newSource(c source.Config) crawldb.Source {
	return crawldb.Source{Config: c, Location: c.URL, Scopes: []string{weburl.Folder(c.URL)}}
}

// add saves one source, and reports whether its pages must be read again.
func (ss *Sources) add(tx crawldb.Tx, update source.Config, newCredentials bool, added *Added) (reread bool, err error) {
	s, known := ss.db.Sources.Get(added.URL)
	if !known {
		s = newSource(source.Config{URL: update.URL})
	}
	merged := s.Merge(update)
	changed, reread := merged.Compare(s.Config)
	reread = known && (reread || newCredentials || added.MovedTo != "")
	added.Known, added.Changed = known, reread || (known && changed)
	before, audience := s.Audience(), merged.Audience()
	if added.Limited = audience.Limited(); added.Limited || before.Limited() {
		added.Audience = audience.String()
	}
	if added.Refiled = known && merged.Collection != s.Collection; added.Refiled || known && added.Limited != before.Limited() {
		if err := tx.NoteRefiling(); err != nil {
			return false, err
		}
	}
	recordOverrule(tx, s.Config, merged, ss.db.Now())
	if newCredentials {
		if err := restart(tx, &s); err != nil {
			return false, err
		}
	}
	s.Config, s.OverBudget = merged, s.OverBudget && !reread
	if added.MovedTo != "" {
		s.Agreed, s.MovedTo, s.Closed = added.MovedTo, "", nil
	}
	if ss.config.Bot.Contact == "" && !s.IsFolder() && !s.Private() && len(ss.config.Crawl.AllowNetworks) == 0 {
		added.Warning = fetch.NoContactAdvice.String()
	}
	if err := tx.PutSource(s); err != nil {
		return false, err
	}
	if !known || newCredentials || !s.Problem.IsZero() || !tx.HasEntry(s.Location) {
		return reread, tx.Seed(s)
	}
	return reread, nil
}

// applySettings has the URLs of some sources read again, and drops those that their patterns no longer allow.
func (ss *Sources) applySettings(changed map[string]bool) error {
	err := ss.db.UpdateEach("", func(tx crawldb.Tx, e frontier.Entry) error {
		switch s, ok := ss.db.Sources.Get(e.Source); {
		case !changed[e.Source] || !ok || e.Retired():
			return nil
		case e.Kind != visit.Page || e.Start:
			e.Reread(frontier.Polls)
		case !s.Allows(e.URL):
			if err := tx.Refund(e); err != nil {
				return err
			}
			return tx.DropURL(e.URL)
		case e.Visited.IsZero():
			e.Reread(frontier.Backlog)
		default: // not the backlog, which waits while the disk is low
			e.Reread(frontier.Revisits)
		}
		return tx.PutEntry(e)
	})
	if err != nil {
		return err
	}
	return ss.db.Update(crawldb.Tx.UpdateCoverage)
}

// Rights returns who may see what, as of now.
func (ss *Sources) Rights() *rights.Rules { return ss.db.Sources.Rights() }

// Sites returns the settings of the sources that are sites, or may turn out to be.
func (ss *Sources) Sites() source.Sites {
	sites := source.Sites{}
	for _, s := range ss.db.Sources.All() {
		for _, folder := range s.Scopes {
			if _, taken := sites[folder]; !taken && (s.IsSite() || s.Kind == visit.Unknown) {
				sites[folder] = s.Config
			}
		}
	}
	return sites
}
