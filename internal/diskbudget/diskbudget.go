// Package diskbudget measures the data folder, frees space in it, and decides when it is too full for new pages.
package diskbudget

import (
	"time"

	"freshet/internal/i18n"
	"freshet/internal/textfmt"
)

const (
	// versionsNeeded are live, standby and the one being built. They mostly share their files, but any build may have to write all anew.
	versionsNeeded = 3
	// versionPerStore estimates a version from the store, which a crawl fills long before a build shows the truth.
	versionPerStore = 2
	// The folders are walked this seldom. The store and the free space, which change faster, are read each time.
	walkEvery = 10 * time.Second
	// Less than this is not worth a compaction that nobody has asked for.
	leastGain = 64 << 20
)

// Usage is in bytes. It leaves out what a build or a compaction holds only while it runs.
type Usage struct {
	// Total is the data folder's. StoreFree is the part of Store that a compaction would give back.
	Total, Store, StoreFree, Versions, Journal, Reports int64
	// Version is the room that one version is expected to need if it shares no file.
	Version int64
	// Free is what is left of the disk's Capacity.
	Free, Capacity int64
	// Budget, unless zero, bounds Needed. Floor is the least that Free should be.
	Budget, Floor int64
}

// Needed is what the folder comes to during a build, when it keeps no spare version.
func (u Usage) Needed() int64 { return u.Total - u.Versions + versionsNeeded*u.Version }

// tight reports whether a limit is so near that whatever can be spared should go.
func (u Usage) tight() bool {
	return u.Free/2 < u.Floor || u.Budget > 0 && max(u.Needed(), u.Total+u.Version) > u.Budget-u.Budget/10
}

// wasteful reports whether so much of the store is free that a compaction pays.
func (u Usage) wasteful() bool {
	if u.tight() {
		return u.StoreFree > max(u.Store/10, 1<<20)
	}
	return u.StoreFree > max(u.Store/2, leastGain)
}

// reserve is the room to keep for removals on a full disk. A removal rewrites the record of each page that it covers,
// so the room grows with the store.
func (u Usage) reserve() int64 {
	const least, most = 4 << 20, 256 << 20
	size := min(max((u.Store-u.StoreFree)/4, least), most, u.Capacity/10)
	if u.Budget > 0 {
		size = min(size, u.Budget/20)
	}
	return max(size>>20, 1) << 20 // in steps, so that it is seldom rewritten
}

// excessJournal returns how many bytes of the journal must be deleted. Days of frozen months go so that new pages can be
// taken again; days of open months go only if the folder itself is past its budget. The journal may always have a tenth of the budget.
func (u Usage) excessJournal() (frozen, open int64) {
	if u.Budget == 0 {
		return 0, 0
	}
	spare := max(0, u.Journal-u.Budget/10)
	limit := u.Budget - u.Budget/20
	return min(spare, max(0, u.Needed()-limit, u.Total-limit)), min(spare, max(0, u.Total-limit))
}

// problem says why no new page is taken, or is empty.
// Once stopped it takes a twentieth more room to go on, so that a folder at the limit does not raise an alert a minute.
func (u Usage) problem(stopped bool) i18n.Message {
	budget, floor := u.Budget, u.Floor
	if stopped {
		budget, floor = budget-budget/20, floor+floor/20
	}
	switch {
	case u.Free < floor:
		return i18n.New("notice.disk_full", "size", textfmt.Bytes(u.Floor))
	case u.Budget > 0 && u.Needed() > budget:
		return i18n.New("notice.disk_budget", "size", textfmt.Bytes(u.Budget))
	}
	return i18n.Message{}
}
