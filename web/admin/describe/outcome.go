package describe

import (
	"fmt"
	"strings"

	"freshet/cmd/freshet/daemon"
	"freshet/crawl"
	"freshet/freshness/track"
	"freshet/internal/textfmt"
	"freshet/serve/release"
)

// Outcome is what an action did, with notes on what to know or do next.
type Outcome struct {
	Lines []string `json:"lines,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

func did(format string, args ...any) Outcome {
	return Outcome{Lines: []string{fmt.Sprintf(format, args...)}}
}

func (o Outcome) noting(notes ...string) Outcome {
	o.Notes = append(o.Notes, present(notes...)...)
	return o
}

// Added has a line for each source.
func Added(results []crawl.Added) (o Outcome) {
	advice := ""
	for _, added := range results {
		switch {
		case !added.Known:
			o.Lines = append(o.Lines, "Added "+added.URL)
		case added.MovedTo != "":
			o.Lines = append(o.Lines, "Following "+added.URL+" to "+added.MovedTo)
		case added.Lost > 0:
			o.Lines = append(o.Lines, fmt.Sprintf("Updated %s, and removed %s", added.URL, textfmt.Count(added.Lost, "page")))
		case added.Changed:
			o.Lines = append(o.Lines, "Updated "+added.URL)
		default:
			o.Lines = append(o.Lines, "Already following "+added.URL)
		}
		if added.Warning != "" {
			advice = "Note: " + added.Warning + "."
		} else if advice == "" && (!added.Known || added.Changed) {
			advice = "Nothing is fetched until the daemon's next run, or `freshet crawl`."
		}
	}
	return o.noting(advice)
}

// Losses says what the new patterns of sources would remove, or is empty.
func Losses(results []crawl.Added) string {
	var losses []string
	for _, added := range results {
		if added.Lost > 0 {
			losses = append(losses, "T"+added.Loss()[1:]+".")
		}
	}
	return strings.Join(losses, "\n")
}

// Dropped tells of a source that is no longer followed.
func Dropped(d crawl.Dropped) Outcome {
	return did("Dropped %s and its %s", d.URL, textfmt.Count(d.Pages, "page"))
}

// Crawled tells of a run. One that failed before its first request has no figures.
func Crawled(s crawl.Summary, err error) Outcome {
	o := Outcome{Lines: present(when(err == nil || s.Requests > 0, s.String()))}
	for _, problem := range s.Problems {
		o = o.noting("! " + problem)
	}
	return o
}

// Resumed tells whether there was a halt to end.
func Resumed(resumed bool) Outcome {
	if resumed {
		return did("Crawling resumes with the next run")
	}
	return Outcome{}.noting("The crawler is not halted.")
}

// Released tells of a build that went live.
func Released(r release.Outcome) Outcome {
	o := did("Version %s is live: %s, built and checked in %.1f s", r.Version, textfmt.Count(*r.Pages, "page"), r.Seconds)
	for _, v := range r.Failed() {
		o = o.noting(fmt.Sprintf("Overrode the %q gate: %s", v.Gate, v.Detail))
	}
	return o.noting(when(*r.Pages == 0,
		"There was nothing to index. `freshet status` says how many pages are stored; `add` and `crawl`, or `import`, bring more."))
}

// RolledBack tells of a rollback.
func RolledBack(r release.Outcome) Outcome {
	return did("Version %s is live again, in place of %s", r.Version, r.Previous).
		noting("Scheduled releases are held until the next `freshet build`.")
}

// Removed tells of an order, with the copies that went with it and those that did not.
func Removed(done daemon.Removed) Outcome {
	o := did("Removed %s: %s", textfmt.Count(done.Pages, "page"), done.Scope())
	o.Lines = append(o.Lines, Copies(done.Removal)...)
	return o.noting(
		when(done.Pages == 0, "No page was in the results there; check the spelling. The removal holds for any that comes."),
		when(len(done.Elsewhere) > 0, "A copy on another site is still in the results until you remove it too."),
		when(done.Unasked != "", "Copies on other sites could not be looked for: "+done.Unasked))
}

// Copies has a line for each copy of an order's pages.
func Copies(r daemon.Removal) (lines []string) {
	for _, url := range r.Copies {
		lines = append(lines, "Removed with it: "+url)
	}
	for _, url := range r.Elsewhere {
		lines = append(lines, "A copy on another site: "+url)
	}
	return lines
}

// Reinstated tells of a repeal.
func Reinstated(scope daemon.Scope, done daemon.Reinstated) Outcome {
	o := did("Reinstated %s: %s", textfmt.Count(done.Pages, "page"), scope)
	if wider := done.StillCovered; wider != nil {
		return o.noting(fmt.Sprintf("Another removal (%s) still covers %s.", wider.Reason, daemon.Removal{Order: *wider}.Scope()))
	}
	return o
}

// Accepted tells of pages let out of the quarantine.
func Accepted(pages int) Outcome {
	return did("Accepted %s. Run `freshet build` to release that now.", textfmt.Count(pages, "page"))
}

// Approved tells of a submitted site that is now a source.
func Approved(site string) Outcome { return did("Added %s", site) }

// Rejected tells of submissions that are forgotten.
func Rejected(sites int) Outcome { return did("Rejected %s", textfmt.Count(sites, "site")) }

// Tracking tells of a webhook, but not its secret.
func Tracking(added track.Added) Outcome {
	o := did("Added %s", added.ID)
	if added.Known {
		o = did("Already tracking as %s", added.ID)
	}
	return o.noting("The daemon sends pages that become searchable from now on. `freshet track preview` shows past ones.")
}

// Untracked tells of a webhook or a subscription that has ended.
func Untracked(id string) Outcome { return did("Removed %s", id) }
