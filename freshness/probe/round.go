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

// A sighting is what one round has learnt of a word that is still being followed.
type sighting struct {
	path *path
	word Word
}

// look is one round. It goes backwards along the path, so that no step is seen without those before it.
func (p *Probe) look(ctx context.Context) error {
	began := time.Now()
	sightings, err := p.begin(began)
	conditions := p.opts.Conditions()
	for i := range sightings {
		s := &sightings[i]
		if s.word.Searchable.IsZero() && p.finds(ctx, s.word.Text, s.path.route) {
			s.word.Searchable = time.Now()
		}
		err = errors.Join(err, p.opts.Store.View(s.readStore))
	}
	if err = errors.Join(err, p.tail.read(time.Now())); ctx.Err() != nil {
		return ctx.Err() // a search that was cut short says nothing
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.conditions, p.setback, p.pages = conditions, p.tail.setback, p.tail.table
	for _, s := range sightings {
		err = errors.Join(err, p.conclude(s, began))
	}
	return err
}

func (p *Probe) begin(now time.Time) (sightings []sighting, err error) {
	p.mu.Lock()
	err = p.turn(now)
	for _, path := range p.paths() {
		for _, w := range slices.Backward(path.words) {
			if w.Verdict == "" || (w.Searchable.IsZero() && w.replaced.IsZero()) {
				sightings = append(sightings, sighting{path, w})
			}
		}
	}
	today := p.nightly.current().Text
	p.mu.Unlock()

	if today != p.announced {
		p.announced = today
		err = errors.Join(err, p.opts.NewDay())
	}
	return sightings, err
}

// readStore learns which revision of the control page holds the word, if the stored one does.
func (s *sighting) readStore(tx *store.Tx) error {
	stored, _, err := tx.Page(page.ControlOrigin + s.path.route)
	if stored.Text == s.word.Text {
		s.word.revision = stored.Revision
	}
	return err
}

// conclude journals a word's new steps, and its verdict if that is now known. The caller holds p.mu.
func (p *Probe) conclude(s sighting, asked time.Time) error {
	w := s.path.find(s.word.Text)
	if w == nil {
		return nil
	}
	w.revision = s.word.revision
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
	if line.Verdict, line.Cause = now.judge(*w, asked); line.Verdict != "" {
		return p.record(s.path, line)
	}
	if _, line.HeldUp = now.stuck(*w); line.HeldUp == "" || line.HeldUp == w.heldUp || !w.Searchable.IsZero() {
		return nil
	}
	return p.record(s.path, line)
}
