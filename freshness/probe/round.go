package probe

import (
	"context"
	"errors"
	"slices"
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/store"
)

// An observation is what one round has learnt of a word that is still being followed.
type observation struct {
	path *controlPage
	word Word
}

// round searches first, then reads the store, then the journal. That order ensures that a step is never seen before the earlier
// ones.
func (p *Probe) round(ctx context.Context) error {
	began := time.Now()
	observations, err := p.beginRound(began)
	conditions := p.opts.Conditions()
	for i := range observations {
		s := &observations[i]
		p.search(ctx, s)
		err = errors.Join(err, p.opts.Store.View(s.readStore))
	}
	if err = errors.Join(err, p.tail.read(ctx, time.Now())); ctx.Err() != nil {
		return ctx.Err() // a search that was cut short says nothing
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.conditions, p.failedBuild, p.pages = conditions, p.tail.failedBuild, p.tail.table
	for _, s := range observations {
		err = errors.Join(err, p.recordProgress(s, began))
	}
	return err
}

func (p *Probe) beginRound(now time.Time) (observations []observation, err error) {
	p.mu.Lock()
	err = p.rotateWords(now)
	for _, path := range p.controlPages() {
		for _, w := range slices.Backward(path.words) {
			if w.Verdict == "" || (w.Searchable.IsZero() && w.replaced.IsZero()) {
				observations = append(observations, observation{path, w})
			}
		}
	}
	today := p.nightly.current().Text
	p.mu.Unlock()

	if today != p.announced {
		p.announced = today
		err = errors.Join(err, p.opts.NewDay())
	}
	return observations, err
}

// readStore learns which revision of the control page holds the word, if the stored one does.
func (s *observation) readStore(tx *store.Tx) error {
	stored, _, err := tx.Page(page.ControlOrigin + s.path.route)
	if stored.Text == s.word.Text {
		s.word.revision = stored.Revision
	}
	return err
}

// recordProgress journals a word's new steps, and its verdict if that is now known. The caller holds p.mu.
func (p *Probe) recordProgress(s observation, asked time.Time) error {
	w := s.path.find(s.word.Text)
	if w == nil {
		return nil
	}
	w.revision, w.onDaemon, w.replicaLag, w.outOfReach = s.word.revision, s.word.onDaemon, s.word.replicaLag, s.word.outOfReach
	line := journal.Probe{At: time.Now(), Word: w.Text, Published: w.Published}
	seen := p.tail.control[w.revision]
	seen.Searchable = s.word.Searchable
	for _, step := range []journal.StepName{journal.Found, journal.Indexed, journal.Searchable} {
		if reached := *seen.at(step); w.at(step).IsZero() && !reached.IsZero() {
			line := line
			line.Step, line.Reached = step, reached
			if err := p.record(s.path, line); err != nil {
				return err
			}
		}
	}
	if w.Verdict != "" {
		return nil
	}
	now := p.situation(s.path)
	if line.Verdict, line.Reason = now.judge(*w, asked); line.Verdict != "" {
		line.Cause = line.Reason.String()
		return p.record(s.path, line)
	}
	_, line.Reason = now.position(*w)
	if line.HeldUp = line.Reason.String(); line.HeldUp == "" || line.HeldUp == w.heldUp.String() || !w.Searchable.IsZero() {
		return nil
	}
	return p.record(s.path, line)
}
