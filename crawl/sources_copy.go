package crawl

import (
	"log/slog"
	"slices"
	"strings"

	"freshet/crawl/internal/crawldb"
	"freshet/crawl/source"
	"freshet/internal/atomicfile"
	"freshet/internal/formatversion"
	"freshet/internal/rights"
)

// SourceList is a copy of the sources' settings that outlives a damaged store. With it, a restore opens nothing that has been
// limited since the backup.
type SourceList struct {
	Format  int             `json:"format"`
	Sources []source.Config `json:"sources"`
}

const sourceListFormat = 1

// ReadSourceList reads the file that Options.SourceList names.
func ReadSourceList(path string) (list SourceList, err error) {
	if err = atomicfile.ReadJSON(path, &list); list.Format > sourceListFormat {
		err = formatversion.TooNew(path, list.Format, sourceListFormat)
	}
	if err != nil {
		return SourceList{}, err
	}
	return list, nil
}

// Has reports whether a source is on the list.
func (l SourceList) Has(url string) bool {
	return slices.ContainsFunc(l.Sources, func(c source.Config) bool { return c.URL == url })
}

// saveList only logs a failure, since a drop must work on a full disk.
func (ss *Sources) saveList() {
	if ss.listFile == "" {
		return
	}
	ss.listing.Lock()
	defer ss.listing.Unlock()
	list := SourceList{Format: sourceListFormat}
	for _, s := range ss.db.Sources.All() {
		list.Sources = append(list.Sources, s.Config)
	}
	if err := atomicfile.WriteJSON(ss.listFile, list); err != nil {
		slog.Warn("could not copy the sources' settings, so a restore may bring back older rights", "error", err)
	}
}

// CarryRules is CarryLimits for a list of which only the rights are known. A limited site that the store lacks is added with no other option.
func (ss *Sources) CarryRules(rules []rights.Rule) ([]source.Config, error) {
	var later SourceList
	for _, rule := range rules {
		s, known := ss.db.Sources.Get(rule.Source)
		if rule.Audience.Limited() && (known || len(rule.Folders) > 0 && strings.HasPrefix(rule.Source, "http")) {
			later.Sources = append(later.Sources, source.Config{URL: rule.Source, Allow: rule.Audience, HadCredentials: s.HadCredentials})
		}
	}
	return ss.CarryLimits(later)
}

// CarryLimits gives a restored store the limited sources of a later list, and returns those that it lacked or had for other visitors.
func (ss *Sources) CarryLimits(later SourceList) (carried []source.Config, err error) {
	defer ss.saveList()
	err = ss.db.Update(func(tx crawldb.Tx) error {
		carried = nil
		for _, c := range later.Sources {
			s, known := ss.db.Sources.Get(c.URL)
			if !c.Audience().Limited() || known && slices.Equal(s.Audience(), c.Audience()) {
				continue
			}
			if !known {
				s = newSource(c)
			}
			s.Allow, s.Public, s.HadCredentials = c.Allow, c.Public, c.HadCredentials
			if err := tx.PutSource(s); err != nil {
				return err
			}
			if err := tx.Seed(s); err != nil {
				return err
			}
			carried = append(carried, c)
		}
		return nil
	})
	for _, c := range carried {
		if s, _ := ss.db.Sources.Get(c.URL); err == nil && s.IsFolder() {
			err = ss.applyToFolder(s)
		}
	}
	return carried, err
}
