package probe

import (
	"slices"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/latency"
)

// Report is what the probe has measured in the last Days days.
type Report struct {
	Nightly, Fast Path
	// Version is the one in service, or empty, and Built is when it was built.
	Version string
	Built   time.Time
	// Pages are the times of real pages.
	Pages latency.Table
}

// Path is the state of one control page.
type Path struct {
	// Words are newest first. There is none only if the journal cannot be written.
	Words []Word
	// Next is when the word changes, and Deadline when it is missed if it is not searchable.
	Next, Deadline time.Time
	// Summary is the verdict in a sentence. Verdict is the verdict that Summary describes, and is empty while the word is on its
	// way.
	Summary i18n.Message
	Verdict journal.ProbeVerdict
	// Position says where the current word is, if it is not searchable. Fault is set if waiting will not help.
	Position i18n.Message
	Fault    bool
}

// Report returns the present state. It reads nothing from the disk.
func (p *Probe) Report() Report {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.rotateWords(time.Now()) // the last word stays up, and Run reports the error
	return Report{
		Nightly: p.situation(p.nightly).report(), Fast: p.situation(p.fast).report(),
		Version: p.conditions.Version, Built: p.conditions.Built, Pages: p.pages,
	}
}

func (s situation) report() Path {
	w := s.path.current()
	r := Path{Words: slices.Clone(s.path.words), Next: s.path.next(), Deadline: s.path.deadline(w), Verdict: w.Verdict}
	slices.Reverse(r.Words)
	if r.Next.Before(r.Deadline) {
		r.Deadline = r.Next
	}
	if w.Searchable.IsZero() {
		where, fault := s.position(w)
		r.Position, r.Fault = where, !fault.IsZero()
	}

	// A day has 23 to 25 hours.
	daily := (s.path.schedule.Next(r.Next).Sub(r.Next) - day).Abs() <= time.Hour
	this, last := i18n.New("probe.this_word"), i18n.New("probe.last_word")
	if daily {
		this, last = i18n.New("probe.todays_word"), i18n.New("probe.yesterdays_word")
	}
	switch before := s.missedBefore(); {
	case w.Verdict == journal.Missed && !w.Searchable.IsZero():
		r.Summary = i18n.New("probe.found_late", "word", this, "time", i18n.Duration(w.Took()))
	case !w.Searchable.IsZero():
		r.Summary = i18n.New("probe.found", "word", this, "time", i18n.Duration(w.Took()))
	case w.Verdict == journal.Missed:
		r.Summary = stillNotFound(this, r.Deadline.Sub(w.Published))
	case w.Verdict == journal.Unmeasured:
		r.Summary = i18n.New("probe.unmeasured", "word", this)
	case before != nil:
		r.Summary, r.Verdict = stillNotFound(last, before.replaced.Sub(before.Published).Round(time.Second)), journal.Missed
	case r.Fault:
		r.Summary = i18n.New("probe.held_up", "word", this)
	default:
		r.Summary = i18n.New("probe.on_its_way", "word", this)
	}
	return r
}

// missedBefore returns the word before the current one, if it was missed and never searchable.
func (s situation) missedBefore() *Word {
	if n := len(s.path.words); n > 1 {
		if w := &s.path.words[n-2]; w.Verdict == journal.Missed && w.Searchable.IsZero() {
			return w
		}
	}
	return nil
}

func stillNotFound(word i18n.Message, waited time.Duration) i18n.Message {
	span := i18n.Duration(waited)
	if (waited - day).Abs() <= time.Hour {
		span = i18n.New("probe.a_day")
	}
	return i18n.New("probe.still_not_found", "word", word, "time", span)
}
