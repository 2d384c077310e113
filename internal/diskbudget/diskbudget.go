// Package diskbudget measures the data folder and decides when it is too full for new pages.
package diskbudget

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"freshet/internal/atomicfile"
	"freshet/internal/backup"
	"freshet/internal/config"
	"freshet/internal/disk"
	"freshet/internal/store"
	"freshet/internal/textfmt"
)

const (
	// versionsNeeded are live, standby and the one being built.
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
	// Version is the room that one version is expected to need.
	Version int64
	// Free is what is left of the disk's Capacity.
	Free, Capacity int64
	// Budget, unless zero, bounds Needed. Floor is the least that Free should be.
	Budget, Floor int64
}

// Needed is what the folder comes to during a build, when it keeps no spare version.
func (u Usage) Needed() int64 { return u.Total - u.Versions + versionsNeeded*u.Version }

// Tight reports whether a limit is so near that whatever can be spared should go.
func (u Usage) Tight() bool {
	return u.Free/2 < u.Floor || u.Budget > 0 && max(u.Needed(), u.Total+u.Version) > u.Budget-u.Budget/10
}

// Wasteful reports whether so much of the store is free that a compaction pays.
func (u Usage) Wasteful() bool {
	if u.Tight() {
		return u.StoreFree > max(u.Store/10, 1<<20)
	}
	return u.StoreFree > max(u.Store/2, leastGain)
}

// Reserve is the room to keep for removals on a full disk. A removal rewrites the record of each page that it covers,
// so the room grows with the store.
func (u Usage) Reserve() int64 {
	const least, most = 4 << 20, 256 << 20
	size := min(max((u.Store-u.StoreFree)/4, least), most, u.Capacity/10)
	if u.Budget > 0 {
		size = min(size, u.Budget/20)
	}
	return max(size>>20, 1) << 20 // in steps, so that it is seldom rewritten
}

// ExcessJournal says how many bytes of the journal must go. Frozen is what stands between the folder and new pages,
// and open is what takes the folder itself past its budget. The journal may always have a tenth of the budget.
func (u Usage) ExcessJournal() (frozen, open int64) {
	if u.Budget == 0 {
		return 0, 0
	}
	spare := max(0, u.Journal-u.Budget/10)
	limit := u.Budget - u.Budget/20
	return min(spare, max(0, u.Needed()-limit, u.Total-limit)), min(spare, max(0, u.Total-limit))
}

// trouble says why no new page is taken, or is empty.
// Once stopped it takes a twentieth more room to go on, so that a folder at the limit does not raise an alert a minute.
func (u Usage) trouble(stopped bool) string {
	budget, floor := u.Budget, u.Floor
	if stopped {
		budget, floor = budget-budget/20, floor+floor/20
	}
	switch {
	case u.Free < floor:
		return fmt.Sprintf("No new pages are taken, because the disk is nearly full: %s should stay free (disk.min_free). "+
			"Search and removals go on. Free some space or drop a source", textfmt.Bytes(u.Floor))
	case u.Budget > 0 && u.Needed() > budget:
		return fmt.Sprintf("No new pages are taken, because the data folder, with room for its next build, has reached its budget of %s. "+
			"Search and removals go on. Raise disk.budget or drop a source", textfmt.Bytes(u.Budget))
	}
	return ""
}

// Gauge watches one data folder. It is safe for concurrent use.
type Gauge struct {
	Dir      string
	Store    *store.Store
	Settings config.Disk
	// Remote says that versions are built in a cluster, so the store's size says nothing of the room that they take here.
	Remote bool

	mu      sync.Mutex
	folders Usage
	walked  time.Time
	trouble string
}

// Usage is cheap enough to ask often.
func (g *Gauge) Usage() (Usage, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.walked) >= walkEvery {
		g.folders, g.walked = walk(g.Dir), time.Now()
	}
	return g.complete(g.folders)
}

// StoreUsage is Usage without the folders, which take a walk to measure.
func (g *Gauge) StoreUsage() (Usage, error) { return g.complete(Usage{}) }

// Forget has the folders measured anew, after something in them was deleted.
func (g *Gauge) Forget() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.walked = time.Time{}
}

// Trouble says why no new page may be taken, in words that stay the same while it lasts, or is empty.
// What cannot be measured changes nothing.
func (g *Gauge) Trouble() string {
	measure := g.Usage
	if g.Settings.Budget.Bytes == 0 { // the folders' sizes decide nothing
		measure = g.StoreUsage
	}
	u, err := measure()
	g.mu.Lock()
	defer g.mu.Unlock()
	if err == nil {
		g.trouble = u.trouble(g.trouble != "")
	}
	return g.trouble
}

func (g *Gauge) complete(u Usage) (Usage, error) {
	space, err1 := g.Store.Space()
	free, capacity, err2 := disk.Space(g.Dir)
	u.Store, u.StoreFree, u.Total = space.Size, space.Free, u.Total+space.Size
	if !g.Remote {
		u.Version = max(u.Version, versionPerStore*space.Used())
	}
	u.Capacity = capacity
	u.Free, u.Budget, u.Floor = free, g.Settings.Budget.Bytes, cmp.Or(g.Settings.MinFree.Bytes, min(1<<30, capacity/20))
	return u, cmp.Or(err1, err2)
}

// walk measures all but the store.
func walk(dir string) (u Usage) {
	for name, size := range sizes(dir, store.FileName, "versions") {
		if strings.HasPrefix(name, backup.AsidePrefix) { // it is the operator's to delete
			continue
		}
		u.Total += size
		switch name {
		case "journal":
			u.Journal = size
		case "reports":
			u.Reports = size
		}
	}
	for _, size := range sizes(filepath.Join(dir, "versions")) {
		u.Total, u.Versions, u.Version = u.Total+size, u.Versions+size, max(u.Version, size)
	}
	return u
}

func sizes(dir string, except ...string) map[string]int64 {
	entries, _ := os.ReadDir(dir) // there is no folder of versions before the first build
	found := map[string]int64{}
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, atomicfile.TempPrefix) && !slices.Contains(except, name) {
			found[name] = disk.Taken(filepath.Join(dir, name))
		}
	}
	return found
}
