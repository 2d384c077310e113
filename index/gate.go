package index

import (
	"fmt"
	"math"
	"slices"
	"time"

	"freshet/index/embed"
	"freshet/internal/journal"
	"freshet/internal/textfmt"
)

// The gates judge measurements that package release takes. They do no I/O and know nothing of the engines.

const (
	// maxNamed keeps a verdict short enough to read, and to repeat in the manifest and the journal.
	maxNamed = 20
	// A few titles are so common in other pages' text that their own page does not come out on top.
	maxUnfoundTitles = 0.10
)

// JudgeDisk decides, before a build, whether it will fit. packed is the size of its pages in the store.
func JudgeDisk(packed, free int64) journal.Verdict {
	// At its peak a build holds its spool, its segments and their merged copy: six times the packed size, on manuals.
	return JudgeSpace("disk", 8*packed, free)
}

// JudgeSpace decides whether a place has the space that a build needs there, and some to spare.
func JudgeSpace(place string, need, free int64) journal.Verdict {
	need += 8 << 20
	return judge(journal.DiskGate, journal.Bytes, float64(need), float64(free),
		"a build may need %s of %s and %s is free", textfmt.Bytes(need), place, textfmt.Bytes(free))
}

// JudgeIntegrity decides whether a version is what was sent to be built. damage is what opening it reported.
func JudgeIntegrity(m Manifest, sent int, damage error) journal.Verdict {
	if damage == nil && m.Pages != sent {
		damage = fmt.Errorf("%d pages were sent to the build and %d arrived", sent, m.Pages)
	}
	if damage != nil {
		return judge(journal.IntegrityGate, journal.Count, 1, 0, "%v", damage)
	}
	return judge(journal.IntegrityGate, journal.Count, 0, 0, "%d files and %d pages match the manifest", len(m.Files), m.Pages)
}

// JudgeLost decides on the pages, of all that the live version shows, that are gone with nothing to explain it.
func JudgeLost(lost []string, live int, limit float64) journal.Verdict {
	if live == 0 {
		return unmeasured(journal.LostGate, journal.Share, limit, "there are no live pages to lose")
	}
	return withPages(lost, judgeShare(journal.LostGate, len(lost), live, limit, "live pages are missing with nothing to explain it"))
}

// JudgeTitles decides on the sampled pages that a search for their own title did not find.
func JudgeTitles(unfound []string, sampled int) journal.Verdict {
	if sampled == 0 {
		return unmeasured(journal.TitlesGate, journal.Share, maxUnfoundTitles, "no page has a title of its own")
	}
	return withPages(unfound, judgeShare(journal.TitlesGate, len(unfound), sampled, maxUnfoundTitles, "sampled pages are not found by their own titles"))
}

// JudgeQueries decides on the URLs that the operator's own queries must return and did not.
func JudgeQueries(absent []string, expected int) journal.Verdict {
	if expected == 0 {
		return unmeasured(journal.QueriesGate, journal.Count, 0, "gates.queries lists none")
	}
	return withPages(absent, judge(journal.QueriesGate, journal.Count, float64(len(absent)), 0,
		"%d of the %d results that gates.queries requires are missing", len(absent), expected))
}

// JudgeLatency decides on the 95th percentile of the times that queries took.
func JudgeLatency(times []time.Duration, limit time.Duration) journal.Verdict {
	if len(times) == 0 {
		return unmeasured(journal.LatencyGate, journal.Seconds, limit.Seconds(), "the index has no words to draw queries from")
	}
	p95 := slices.Sorted(slices.Values(times))[int(math.Ceil(0.95*float64(len(times))))-1]
	return judge(journal.LatencyGate, journal.Seconds, p95.Seconds(), limit.Seconds(),
		"the 95th percentile of %d queries is %s; the limit is %s", len(times), p95.Round(time.Microsecond), limit)
}

// JudgeMemory decides on the memory that the warmed version holds.
func JudgeMemory(held, limit int64) journal.Verdict {
	return judge(journal.MemoryGate, journal.Bytes, float64(held), float64(limit),
		"apart from mapped files, the warmed version takes %s; the limit is %s", textfmt.Bytes(held), textfmt.Bytes(limit))
}

// JudgeRoom decides whether the machine has room for the candidate, live and standby together. Zero room means unknown.
func JudgeRoom(together, room int64) journal.Verdict {
	if room == 0 {
		return unmeasured(journal.RoomGate, journal.Bytes, 0, "this system does not tell how much memory it has")
	}
	return judge(journal.RoomGate, journal.Bytes, float64(together), float64(room),
		"with live and standby it takes %s of memory; this machine has %s for them", textfmt.Bytes(together), textfmt.Bytes(room))
}

// JudgeModel decides on a version's model, given the live version's and why the new one does not answer. An outage must not
// hold back new pages, so this refuses only to give up the live model for one that fails.
func JudgeModel(model, live *embed.Spec, problem string) journal.Verdict {
	switch {
	case problem == "":
		return judge(journal.ModelGate, journal.Count, 0, 0, "the model answers")
	case live == nil || live.ID == model.ID:
		return unmeasured(journal.ModelGate, journal.Count, 0, "the model does not answer, so searches go by words until it does")
	}
	return judge(journal.ModelGate, journal.Count, 1, 0, "the new model does not answer; `freshet embed` says why")
}

func judge(gate journal.Gate, unit journal.Unit, value, limit float64, format string, args ...any) journal.Verdict {
	return journal.Verdict{Gate: gate, Passed: value <= limit, Value: &value, Limit: limit, Unit: unit, Detail: fmt.Sprintf(format, args...)}
}

// judgeShare forgives a single page, which is a large share of a small installation, unless the limit is zero.
func judgeShare(gate journal.Gate, bad, all int, limit float64, what string) journal.Verdict {
	share := float64(bad) / float64(all)
	v := judge(gate, journal.Share, share, limit, "%d of %d %s (%.3g%%); the limit is %.3g%%", bad, all, what, 100*share, 100*limit)
	if !v.Passed && bad == 1 && limit > 0 {
		v.Passed, v.Detail = true, v.Detail+", but one page is forgiven"
	}
	return v
}

func unmeasured(gate journal.Gate, unit journal.Unit, limit float64, why string) journal.Verdict {
	return journal.Verdict{Gate: gate, Passed: true, Limit: limit, Unit: unit, Detail: why}
}

func withPages(pages []string, v journal.Verdict) journal.Verdict {
	pages = slices.Sorted(slices.Values(pages))
	v.Pages = pages[:min(len(pages), maxNamed)]
	return v
}
