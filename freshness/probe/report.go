package probe

import (
	"slices"
	"time"

	"freshet/internal/journal"
	"freshet/internal/latency"
	"freshet/internal/textfmt"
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
	Summary string
	Verdict journal.ProbeVerdict
	// Position says where the current word is, if it is not searchable. Fault is set if waiting will not help.
	Position string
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
		r.Position, r.Fault = where, fault != ""
	}

	// A day has 23 to 25 hours.
	daily := (s.path.schedule.Next(r.Next).Sub(r.Next) - day).Abs() <= time.Hour
	this, last := "This word", "The last word"
	if daily {
		this, last = "Today's word", "Yesterday's word"
	}
	switch before := s.missedBefore(); {
	case w.Verdict == journal.Missed && !w.Searchable.IsZero():
		r.Summary = this + " was found after " + textfmt.Duration(w.Took()) + ", later than promised"
	case !w.Searchable.IsZero():
		r.Summary = this + " was found after " + textfmt.Duration(w.Took())
	case w.Verdict == journal.Missed:
		r.Summary = this + stillNotFound(r.Deadline.Sub(w.Published))
	case w.Verdict == journal.Unmeasured:
		r.Summary = this + " could not be measured"
	case before != nil:
		r.Summary, r.Verdict = last+stillNotFound(before.replaced.Sub(before.Published).Round(time.Second)), journal.Missed
	case r.Fault:
		r.Summary = this + " is held up"
	default:
		r.Summary = this + " is on its way"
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

func stillNotFound(waited time.Duration) string {
	span := textfmt.Duration(waited)
	if (waited - day).Abs() <= time.Hour {
		span = "a day"
	}
	return " is still not found: the path now takes more than " + span
}
