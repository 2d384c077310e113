package probe

import (
	"cmp"
	"crypto/rand"
	"slices"
	"time"

	"github.com/robfig/cron/v3"

	"freshet/internal/i18n"
	"freshet/internal/journal"
)

const (
	// FastPromise is how soon a page on the fast path is searchable.
	FastPromise = 15 * time.Minute
	// maxWords holds a month of the default fast words, and bounds a quicker schedule's.
	maxWords = 1000
)

// Word is a control word and how far it has come. A step that it has not taken is zero.
type Word struct {
	Text      string
	Published time.Time
	Steps
	// Verdict is empty until it is known. Cause says why a word was missed or not measured, or that a replica delayed it.
	Verdict journal.ProbeVerdict
	Cause   i18n.Message

	// replaced is when the next word went up, and revision that of the stored page which held this one.
	replaced time.Time
	revision uint64
	// heldUp is the last fault that stood in its way, which may be over by the time of its verdict.
	heldUp i18n.Message
	// onDaemon is since when the daemon has returned the page, and replicaLag how long after that the replicas were last asked.
	onDaemon   time.Time
	replicaLag time.Duration
	// outOfReach says that it last waited only for replicas that could not be asked.
	outOfReach bool
}

// Steps are the times of the steps that Freshet takes.
type Steps struct{ Found, Indexed, Searchable time.Time }

func (s *Steps) at(step journal.StepName) *time.Time {
	switch step {
	case journal.Found:
		return &s.Found
	case journal.Indexed:
		return &s.Indexed
	default:
		return &s.Searchable
	}
}

// Took returns the time from published to searchable, or 0 if the word has not come that far.
func (w Word) Took() time.Duration {
	if w.Searchable.IsZero() {
		return 0
	}
	return w.Searchable.Sub(w.Published)
}

// newWord returns one of 5×10¹¹ words that can be said aloud. Its letters spell little that would give offence.
func newWord() string {
	const length = 13
	sounds := [2]string{"bdhklmnrstvw", "aeiou"}
	word := make([]byte, length)
	_, _ = rand.Read(word) // it cannot fail
	for i, random := range word {
		word[i] = sounds[i%2][int(random)%len(sounds[i%2])]
	}
	return string(word)
}

// controlPage is one control page with its words, oldest first.
type controlPage struct {
	name     journal.ProbePath
	route    string
	schedule cron.Schedule
	zone     *time.Location
	words    []Word
}

func (p *controlPage) current() Word {
	if len(p.words) == 0 {
		return Word{}
	}
	return p.words[len(p.words)-1]
}

func (p *controlPage) find(text string) *Word {
	for i := range slices.Backward(p.words) {
		if p.words[i].Text == text {
			return &p.words[i]
		}
	}
	return nil
}

// next is when the current word is to be replaced.
func (p *controlPage) next() time.Time { return p.schedule.Next(p.current().Published) }

// due reports whether the word must be replaced. So must a word dated in the future, after the clock was set back.
func (p *controlPage) due(now time.Time) bool {
	return len(p.words) == 0 || !now.Before(p.next()) || p.current().Published.After(now.Add(time.Minute))
}

// deadline is the time by which a word must be searchable.
func (p *controlPage) deadline(w Word) time.Time {
	if p.name == journal.FastPath {
		return w.Published.Add(FastPromise)
	}
	year, month, day := w.Published.In(p.zone).Date()
	return time.Date(year, month, day+2, 0, 0, 0, 0, p.zone)
}

// apply takes in a line of the journal, a new one or one from before a restart.
func (p *controlPage) apply(line journal.Probe) {
	if line.Path != p.name {
		return
	}
	if line.Step == "" && line.Verdict == "" && line.HeldUp == "" {
		p.publish(Word{Text: line.Word, Published: line.Published})
		return
	}
	switch w := p.find(line.Word); {
	case w == nil:
	case line.Step != "":
		*w.at(line.Step) = line.Reached
	case line.HeldUp != "":
		w.heldUp = cmp.Or(line.Reason, i18n.Plain(line.HeldUp))
	default:
		w.Verdict, w.Cause = line.Verdict, cmp.Or(line.Reason, i18n.Plain(line.Cause))
	}
}

func (p *controlPage) publish(w Word) {
	if len(p.words) > 0 {
		p.words[len(p.words)-1].replaced = w.Published
	}
	p.words = append(p.words, w)
	for len(p.words) > maxWords || (p.words[0].Verdict != "" && p.words[0].Published.Before(w.Published.AddDate(0, 0, -Days))) {
		p.words = p.words[1:]
	}
}
