package probe

import (
	"fmt"
	"strings"
	"time"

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

const (
	// verdictWait is how long a replaced word's verdict waits for the version that holds it. A monthly report is frozen later than
	// that.
	verdictWait = 3 * time.Hour
	notRunning  = "Freshet was not running for part of this word's time."
)

// judge returns the verdict on a word that was searched for at the time asked, or none if it is too early to say.
func (s situation) judge(w Word, asked time.Time) (journal.ProbeVerdict, string) {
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
		return journal.Kept, ""
	case w.Searchable.IsZero() && asked.Before(end):
		return "", ""
	case unwatched:
		return journal.Unmeasured, notRunning
	case !w.Searchable.IsZero():
		return journal.Missed, strings.TrimSpace(w.heldUp + " It became searchable only after the promised time.")
	case fault != "":
	case s.Building && !w.Indexed.IsZero() && asked.Before(deadline) && asked.Sub(end) < verdictWait:
		return "", ""
	case w.heldUp != "":
		return journal.Missed, w.heldUp + " " + where
	case s.Version == "":
		return journal.Unmeasured, "There was no version to search yet."
	case !s.runningSince.Before(w.Published):
		return journal.Unmeasured, notRunning // it may have gone up late, after the build that would have taken it
	}
	return journal.Missed, where
}

// position says how far a word that is not searchable has come. If a fault holds it up, fault describes that in the past tense, for
// the verdict. Both texts are public.
func (s situation) position(w Word) (where, fault string) {
	fast := s.path.name == journal.FastPath
	needsBuild := !fast || s.Version == "" || (w.Indexed.IsZero() && s.OverlayFull)
	switch {
	case w.Found.IsZero() && s.Halted:
		return "Not found: the crawler was halted by its audit, and fetches nothing until the operator resumes it.",
			"It was held up while the crawler was halted by its audit."
	case w.Found.IsZero():
		return "Not found: no crawl run has fetched the page since it changed.", ""
	case needsBuild && s.Held:
		return "Found, but releases are held after a rollback, until the operator builds again.",
			"It was held up while releases were held after a rollback."
	case needsBuild && s.failedBuild.At.After(w.Found):
		return explain(s.failedBuild, w), "It was held up by version " + s.failedBuild.Version + ", which was not put in service."
	case needsBuild && s.Building && w.Indexed.IsZero():
		return "Found, and a build is under way.", ""
	case needsBuild && s.Building:
		return "Indexed, and its version is at the gates.", ""
	case w.Indexed.IsZero() && fast && s.OverlayFull:
		return "Found, but the fast path is full, so the page waits for a build.", "It was held up while the fast path was full."
	case w.Indexed.IsZero():
		return "Found, but no build has run since.", ""
	case s.Version == "":
		return "Indexed, but no version is in service.", ""
	}
	return "Indexed, but the search does not return the page.", ""
}

// explain names the gates, but not their details, which may hold URLs and the operator's queries.
func explain(build journal.Release, w Word) string {
	reached := "Indexed"
	if w.Indexed.IsZero() {
		reached = "Found"
	}
	if build.Kind == journal.BuildFailed {
		return fmt.Sprintf("%s, but the build of version %s failed.", reached, build.Version)
	}
	var gates []string
	for _, v := range build.Failed() {
		gates = append(gates, fmt.Sprintf("the “%s” gate", v.Gate))
	}
	return fmt.Sprintf("%s, but %s refused version %s, so it was not put in service.", reached, strings.Join(gates, " and "), build.Version)
}
