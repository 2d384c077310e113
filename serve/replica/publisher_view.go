package replica

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"freshet/index"
	"freshet/internal/datadir"
	"freshet/internal/rights"
)

// snapshot is a head that has no name yet, with its parts.
type snapshot struct {
	head
	contents []content
	versions []index.Manifest
	siteErr  error
}

func (s *snapshot) add(name part, c content) {
	s.Parts[name], s.contents = c.digest, append(s.contents, c)
}

// view reads what the daemon has, and encodes again only what has changed.
type view struct {
	opts *PublisherOptions

	ids       []string
	manifests []index.Manifest
	rules     *rights.Rules
	curation  *index.Curation
	ordersAt  time.Time
	encoded   map[part]content
}

// look reads the pages first, so the rights are never older than a page.
func (v *view) look() (s snapshot, err error) {
	if v.encoded == nil {
		v.encoded = map[part]content{}
	}
	s.Parts, s.MaxSilence = map[part]string{}, v.opts.Config.Cluster.MaxSilence.Duration
	add := func(name part, changed bool, value func() any) {
		if _, known := v.encoded[name]; changed || !known {
			var failed error
			if v.encoded[name], failed = encode(value()); failed != nil {
				delete(v.encoded, name)
				err = errors.Join(err, failed)
			}
		}
		s.add(name, v.encoded[name])
	}
	live, standby, released := v.opts.Versions()
	add(versionsPart, v.readVersions(live, standby), func() any { return v.manifests })
	if err == nil {
		s.Floor, s.Log, err = v.opts.Store.LogEnds()
	}
	rules, curation := v.opts.Rights(), v.opts.Curation()
	add(rightsPart, rules != v.rules, func() any { return rules.List() })
	add(curationPart, curation != v.curation, func() any { return curation })
	v.rules, v.curation, s.versions, s.Released = rules, curation, v.manifests, released
	v.readOrders(&s)
	if v.opts.Site != nil {
		s.siteErr = v.readSite(&s)
	}
	return s, err
}

func (v *view) readVersions(live, standby string) (changed bool) {
	ids := slices.DeleteFunc([]string{live, standby}, func(id string) bool { return id == "" })
	if slices.Equal(ids, v.ids) {
		return false
	}
	v.ids, v.manifests = nil, nil
	for _, id := range ids {
		// The releaser replaces a version that cannot be read.
		if m, err := index.ReadManifest(filepath.Join(v.opts.Dir, datadir.Versions, id)); err == nil {
			v.ids, v.manifests = append(v.ids, id), append(v.manifests, m)
		}
	}
	return true
}

// readOrders leaves the last ones in place if the store cannot be read, since that must keep no removal from the replicas.
func (v *view) readOrders(s *snapshot) {
	at, err := v.opts.Store.OrdersChanged()
	if _, known := v.encoded[ordersPart]; err == nil && (!known || !at.Equal(v.ordersAt)) {
		if lines, err := v.opts.Store.StandingOrders(); err == nil {
			v.encoded[ordersPart], _ = encode(lines) // they were read from JSON
			v.ordersAt = at
		}
	}
	if c, known := v.encoded[ordersPart]; known {
		s.add(ordersPart, c)
	}
}

func (v *view) readSite(s *snapshot) error {
	site, err := v.opts.Site()
	if err != nil {
		return fmt.Errorf("read the settings for the replicas' pages: %w", err)
	}
	if last, known := v.encoded[sitePart]; !known || !bytes.Equal(site, last.data) {
		v.encoded[sitePart] = contentOf(site)
	}
	s.add(sitePart, v.encoded[sitePart])
	return nil
}
