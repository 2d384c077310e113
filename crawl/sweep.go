package crawl

import (
	"cmp"

	"freshet/crawl/frontier"
	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// sweeps holds, for each origin, the digest of the robots.txt that all its URLs have been held against.
var sweeps = store.NewLenientTable[uint64]("crawl.sweeps")

// sweep applies a changed robots.txt to the origin's stored pages at once, without waiting for their next visits.
func (l *lane) sweep() error {
	l.sweepMu.Lock()
	defer l.sweepMu.Unlock()
	rules, known := l.fetcher.Rules(l.origin)
	if l.swept == nil {
		digest, err := sweeps.Load(l.store, l.origin)
		if err != nil {
			return err
		}
		l.swept = &digest
	}
	if !known || *l.swept == rules.Digest {
		return nil
	}
	err := frontier.Walk(l.write, l.origin+"/", func(tx *store.Tx, e frontier.Entry) error {
		switch allowed, rule := rules.Allowed(e.URL); {
		case e.Due.IsZero() || allowed != e.Forbidden:
			return nil
		case allowed:
			e.Forbidden, e.Problem, e.Setbacks = false, "", 0
			e.Reread(e.Class)
		default:
			if err := l.forbid(tx, &e, rule); err != nil {
				return err
			}
		}
		return l.put(tx, e)
	})
	if err != nil {
		return err
	}
	*l.swept = rules.Digest
	return l.write(func(tx *store.Tx) error { return sweeps.Put(tx, l.origin, rules.Digest) })
}

// forbid leaves a URL alone because of a rule of robots.txt, and removes its page.
func (r *run) forbid(tx *store.Tx, e *frontier.Entry, rule string) error {
	if !e.Forbidden {
		tx.Record(journal.Forbidden{At: r.wall(), URL: e.URL, Rule: rule, Own: r.sources.access(weburl.Origin(e.URL)).Own})
	}
	e.Forbidden, e.Rule, e.Problem = true, rule, "robots.txt forbids it ("+rule+")"
	return cmp.Or(r.remove(tx, e, page.Disallowed), r.tellSource(tx, *e, e.Problem+"; only the site's owner can change that"))
}

func (r *run) remove(tx *store.Tx, e *frontier.Entry, reason page.Reason) error {
	e.Copy = frontier.Copy{}
	removed, err := tx.Remove(e.URL, reason)
	if removed {
		r.removed.Add(1)
	}
	return err
}
