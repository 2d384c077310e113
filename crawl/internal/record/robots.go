package record

import (
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/revisit"
	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/store"
)

// appliedRobots holds, for each origin, the digest of the robots.txt that all its URLs have been checked against.
var appliedRobots = store.NewLenientTable[uint64]("crawl.sweeps")

// ApplyRobots checks all the origin's URLs against its robots.txt if that has changed, without waiting for their next visits.
func (o *Origin) ApplyRobots() error {
	o.robotsMu.Lock()
	defer o.robotsMu.Unlock()
	db := o.run.DB
	rules, known := o.run.Robots(o.url)
	if o.appliedRobots == nil {
		digest, err := crawldb.Read(db, func(tx crawldb.Tx) *uint64 {
			digest, _ := appliedRobots.Get(tx.Tx, o.url)
			return &digest
		})
		if err != nil {
			return err
		}
		o.appliedRobots = digest
	}
	if !known || *o.appliedRobots == rules.Digest {
		return nil
	}
	err := db.UpdateEach(o.url+"/", func(tx crawldb.Tx, e frontier.Entry) error {
		s, _ := db.Sources.Get(e.Source)
		switch allowed, rule := rules.Allowed(e.URL); {
		case e.Retired() || s.IgnoresRobotsAt(e.URL) || allowed != e.Forbidden:
			return nil
		case allowed:
			e.Forbidden, e.Problem, e.Failures = false, i18n.Message{}, 0
			e.Reread(e.Class)
		default:
			if err := o.forbid(tx, &e, rule); err != nil {
				return err
			}
		}
		return tx.PutEntry(e)
	})
	if err != nil {
		return err
	}
	*o.appliedRobots = rules.Digest
	return db.Update(func(tx crawldb.Tx) error { return appliedRobots.Put(tx.Tx, o.url, rules.Digest) })
}

// forbid leaves a URL alone because of a rule of robots.txt, and removes its page.
func (o *Origin) forbid(tx crawldb.Tx, e *frontier.Entry, rule string) error {
	if db := o.run.DB; !e.Forbidden {
		tx.Record(journal.Forbidden{At: db.Now(), URL: e.URL, Rule: rule, Own: db.Sources.Access(o.url).Own})
	}
	e.Forbidden, e.Rule, e.Problem = true, rule, i18n.New("fetch.forbidden", "rule", rule)
	if err := o.run.removePage(tx, e, page.Disallowed); err != nil {
		return err
	}
	return tx.SetSourceProblem(*e, i18n.New("visit.owner_must_change", "cause", e.Problem))
}

// forbidden is for a visit that robots.txt has stopped. If we once had the page it is due again in a day,
// which costs only a request for robots.txt.
func (v *Visit) forbidden(tx crawldb.Tx, e *frontier.Entry, rule string) error {
	if rules, known := v.run.Robots(v.origin.url); known {
		if allowed, _ := rules.Allowed(e.URL); allowed {
			return v.retryLater(tx, e, i18n.New("visit.redirects_to_forbidden", "rule", rule))
		}
	}
	e.Due, e.Class = v.now.Add(revisit.MaxPage), frontier.Revisits
	if e.Parsed || e.Start {
		e.Due = v.now.Add(revisit.Day)
	}
	return v.origin.forbid(tx, e, rule)
}
