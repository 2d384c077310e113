package owners

import (
	"context"
	"slices"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/timeutil"
)

const (
	// A proof is checked daily, hourly while its site cannot be read, and lapses after three days of that.
	checkEvery  = 24 * time.Hour
	reviewEvery = time.Hour
	lapseAfter  = 72 * time.Hour
	// trustedFor is how long after a check an owner acts without another.
	trustedFor = 15 * time.Minute
)

// proof is a token that has been found on a site, and whose key has been shown to us.
type proof struct {
	Token    string `json:"token"`
	Operator bool   `json:"operator,omitempty"`
	Method   Method `json:"method"`
	// Seen is when the token was last found. Once it is gone, the operator's proof is kept with a zero Seen, and any other is
	// deleted.
	Seen time.Time `json:"seen,omitzero"`
}

func (p proof) valid() bool { return time.Since(p.Seen) < lapseAfter }

// site is the proofs of an origin.
type site struct {
	Origin  string    `json:"origin"`
	Checked time.Time `json:"checked"`
	Proofs  []proof   `json:"proofs"`
}

var sites = store.NewTable[site]("owners.sites")

func (s site) find(token string) int {
	return slices.IndexFunc(s.Proofs, func(p proof) bool { return p.Token == token })
}

// update brings the proofs in line with new evidence, and adds the claimed one if the evidence shows it.
func (s *site) update(found evidence, claimed proof) {
	if found.at.Before(s.Checked) {
		return
	}
	if s.Checked = found.at; found.tokens[claimed.Token] != "" && s.find(claimed.Token) < 0 {
		s.Proofs = append(s.Proofs, claimed)
	}
	for i := range s.Proofs {
		if p := &s.Proofs[i]; found.tokens[p.Token] != "" {
			p.Method, p.Seen = found.tokens[p.Token], found.at
		} else if !found.unreadable[p.Method] {
			p.Seen = time.Time{}
		}
	}
	s.Proofs = slices.DeleteFunc(s.Proofs, func(p proof) bool { return !p.Operator && !p.valid() })
}

// record applies evidence to a site's proofs, and to what the crawler grants for them.
func (r *Registry) record(origin string, found evidence, claimed proof) error {
	r.recording.Lock()
	defer r.recording.Unlock()
	s, err := sites.Load(r.opts.Store, origin)
	if err != nil || ((len(s.Proofs) == 0 || s.Checked.Equal(found.at)) && found.tokens[claimed.Token] == "") {
		return err // a wrong key writes nothing
	}
	s.Origin = origin
	s.update(found, claimed)
	var proven, operator time.Time
	for _, p := range s.Proofs {
		until := p.Seen.Add(lapseAfter)
		if p.valid() && until.After(proven) {
			proven = until
		}
		if p.valid() && p.Operator {
			operator = until
		}
	}

	// Withdraw the crawler's grants before saving the proofs, and extend them after. A crash in between then never leaves
	// the crawler granting more than the stored proofs show.
	origins := r.opts.Crawler.Origins
	before := origins.Ownership(origin)
	if err := origins.SetProofs(origin, timeutil.Earlier(before.Proven, proven), timeutil.Earlier(before.Operator, operator)); err != nil {
		return err
	}
	err = r.opts.Store.Update(func(tx *store.Tx) error {
		if len(s.Proofs) == 0 {
			return sites.Delete(tx, origin)
		}
		return sites.Put(tx, origin, s)
	})
	if err != nil {
		return err
	}
	return origins.SetProofs(origin, proven, operator)
}

// crawled returns the sites with proofs that we still visit. One whose owner has opted out is left alone.
func (r *Registry) crawled() (crawled []site, err error) {
	var all []site
	err = r.opts.Store.View(func(tx *store.Tx) error {
		list, err := sites.All(tx, "")
		for i := 0; i < len(list) && err == nil; i++ {
			var order store.RemovalOrder
			if order, _, err = tx.OrderFor(list[i].Origin + filePath); order.Reason != page.Owner {
				all = append(all, list[i])
			}
		}
		return err
	})
	for i := 0; i < len(all) && err == nil; i++ {
		var known bool
		if known, err = r.opts.Crawler.Origins.Knows(all[i].Origin); known {
			crawled = append(crawled, all[i])
		}
	}
	return crawled, err
}

// recheck checks the proofs that are due.
func (r *Registry) recheck(ctx context.Context) error {
	all, err := r.crawled()
	if err != nil {
		return err
	}
	for _, s := range all {
		overdue := slices.ContainsFunc(s.Proofs, func(p proof) bool { return p.valid() && time.Since(p.Seen) >= checkEvery })
		if !overdue && time.Since(s.Checked) < checkEvery {
			continue
		}
		found := r.readEvidence(ctx, s.Origin, false)
		if err := ctx.Err(); err != nil { // a reading that was cut short proves nothing
			return err
		}
		if err := r.record(s.Origin, found, proof{}); err != nil {
			return err
		}
	}
	return nil
}

// Notices name the sites whose proof by the operator no longer holds.
func (r *Registry) Notices() (notices []i18n.Message, err error) {
	all, err := r.crawled()
	for _, s := range all {
		if slices.ContainsFunc(s.Proofs, func(p proof) bool { return p.Operator && !p.valid() }) {
			notices = append(notices, i18n.New("notice.proof_gone", "origin", s.Origin))
		}
	}
	return notices, err
}
