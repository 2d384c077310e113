package probe

import (
	"cmp"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/journal"
)

// situation is all that a verdict depends on beside the word.
type situation struct {
	Conditions
	path *controlPage
	// failedBuild is the latest build's line, if it was not released.
	failedBuild  journal.Release
	runningSince time.Time
}

// verdictWait is how long a replaced word's verdict waits for the version that holds it. A month's report waits longer.
const verdictWait = 3 * time.Hour

var notRunning = i18n.New("probe.not_running")

// judge returns the verdict on a word that was searched for at the time asked, or none if it is too early to say.
func (s situation) judge(w Word, asked time.Time) (journal.ProbeVerdict, i18n.Message) {
	deadline := s.path.deadline(w)
	// A word has until its deadline, or until it is replaced if that is sooner.
	end := deadline
	if !w.replaced.IsZero() && w.replaced.Before(end) {
		end = w.replaced
	}
	// If the probe started after that, it did not see whether the word was searchable in time.
	unwatched := !s.runningSince.Before(end)
	where, fault := s.position(w)
	switch {
	case !w.Searchable.IsZero() && !w.Searchable.After(deadline):
		return journal.Kept, w.delayByReplica()
	case w.Searchable.IsZero() && asked.Before(end):
		return "", i18n.Message{}
	case unwatched:
		return journal.Unmeasured, notRunning
	case w.outOfReach && !w.onDaemon.After(deadline):
		return journal.Unmeasured, replicaOutOfReach
	case !w.Searchable.IsZero():
		return journal.Missed, i18n.Join("list.space", cmp.Or(w.heldUp, w.delayByReplica()), i18n.New("probe.late"))
	case !fault.IsZero():
	case s.Building && !w.Indexed.IsZero() && asked.Before(deadline) && asked.Sub(end) < verdictWait:
		return "", i18n.Message{}
	case !w.heldUp.IsZero():
		return journal.Missed, i18n.Join("list.space", w.heldUp, where)
	case s.Version == "":
		return journal.Unmeasured, i18n.New("probe.no_version")
	case !s.runningSince.Before(w.Published):
		return journal.Unmeasured, notRunning // it may have gone up late, after the build that would have taken it
	}
	return journal.Missed, where
}

// position says how far a word that is not searchable has come. If a fault holds it up, fault describes that in the past tense, for
// the verdict. Both texts are public.
func (s situation) position(w Word) (where, fault i18n.Message) {
	fast := s.path.name == journal.FastPath
	needsBuild := !fast || s.Version == "" || (w.Indexed.IsZero() && s.OverlayFull)
	switch {
	case w.outOfReach:
		return replicaOutOfReach, i18n.Message{}
	case !w.onDaemon.IsZero():
		return i18n.New("probe.at_replicas"), w.delayByReplica()
	case w.Found.IsZero() && s.Halted:
		return i18n.New("probe.halted"),
			i18n.New("probe.was_halted")
	case w.Found.IsZero():
		return i18n.New("probe.not_fetched"), i18n.Message{}
	case needsBuild && s.Held:
		return i18n.New("probe.held"),
			i18n.New("probe.was_held")
	case needsBuild && s.failedBuild.At.After(w.Found):
		return explain(s.failedBuild, w), i18n.New("probe.was_refused", "version", s.failedBuild.Version)
	case needsBuild && s.Building && w.Indexed.IsZero():
		return i18n.New("probe.building"), i18n.Message{}
	case needsBuild && s.Building:
		return i18n.New("probe.at_gates"), i18n.Message{}
	case w.Indexed.IsZero() && fast && s.OverlayFull:
		return i18n.New("probe.full"), i18n.New("probe.was_full")
	case w.Indexed.IsZero():
		return i18n.New("probe.not_built"), i18n.Message{}
	case s.Version == "":
		return i18n.New("probe.not_served"), i18n.Message{}
	}
	return i18n.New("probe.not_returned"), i18n.Message{}
}

// explain names the gates, but not their details, which may hold URLs and the operator's queries.
func explain(build journal.Release, w Word) i18n.Message {
	reached := i18n.New("step.indexed")
	if w.Indexed.IsZero() {
		reached = i18n.New("step.found")
	}
	if build.Kind == journal.BuildFailed {
		return i18n.New("probe.build_failed", "step", reached, "version", build.Version)
	}
	var gates []i18n.Message
	for _, v := range build.Failed() {
		gates = append(gates, i18n.New("probe.gate", "gate", string(v.Gate)))
	}
	return i18n.New("probe.refused", "step", reached, "gates", i18n.Join("list.and", gates...), "version", build.Version)
}
