package diskbudget

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"freshet/internal/atomicfile"
	"freshet/internal/backup"
	"freshet/internal/config"
	"freshet/internal/datadir"
	"freshet/internal/disk"
	"freshet/internal/i18n"
	"freshet/internal/store"
)

// gauge measures one data folder. It is safe for concurrent use.
type gauge struct {
	dir      string
	store    *store.Store
	settings config.Disk
	// remote is set if versions are built in a cluster, so that the store's size says nothing of their size here.
	remote bool

	mu          sync.Mutex
	folders     Usage
	walked      time.Time
	lastProblem i18n.Message
}

func (g *gauge) usage() (Usage, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.walked) >= walkEvery {
		g.folders, g.walked = walk(g.dir), time.Now()
	}
	return g.withStore(g.folders)
}

// storeUsage leaves out the folders, which take a walk to measure.
func (g *gauge) storeUsage() (Usage, error) { return g.withStore(Usage{}) }

// invalidate has the folders measured again, after something in them was deleted.
func (g *gauge) invalidate() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.walked = time.Time{}
}

// problem repeats its last answer if the folder cannot be measured.
func (g *gauge) problem() i18n.Message {
	measure := g.usage
	if g.settings.Budget.Bytes == 0 { // the folders' sizes decide nothing
		measure = g.storeUsage
	}
	u, err := measure()
	g.mu.Lock()
	defer g.mu.Unlock()
	if err == nil {
		g.lastProblem = u.problem(!g.lastProblem.IsZero())
	}
	return g.lastProblem
}

func (g *gauge) withStore(u Usage) (Usage, error) {
	space, err := g.store.Space()
	if err != nil {
		return Usage{}, err
	}
	if u.Free, u.Capacity, err = disk.Space(g.dir); err != nil {
		return Usage{}, err
	}
	u.Store, u.StoreFree, u.Total = space.Size, space.Free, u.Total+space.Size
	if !g.remote {
		u.Version = max(u.Version, versionPerStore*space.Used())
	}
	u.setLimits(g.settings)
	return u, nil
}

func (u *Usage) setLimits(settings config.Disk) {
	u.Budget, u.Floor = settings.Budget.Bytes, cmp.Or(settings.MinFree.Bytes, min(1<<30, u.Capacity/20))
}

// walk measures all but the store.
func walk(dir string) (u Usage) {
	for _, path := range entries(dir, store.FileName, datadir.Versions) {
		name := filepath.Base(path)
		if strings.HasPrefix(name, backup.AsidePrefix) { // it is the operator's to delete
			continue
		}
		size := disk.Taken(path)
		u.Total += size
		switch name {
		case datadir.Journal:
			u.Journal = size
		case datadir.Reports:
			u.Reports = size
		}
	}
	versions := entries(filepath.Join(dir, datadir.Versions))
	for _, version := range versions {
		u.Version = max(u.Version, disk.Taken(version))
	}
	u.Versions = disk.Taken(versions...) // they share files
	u.Total += u.Versions
	return u
}

// entries returns the paths of what is in a folder, but for temporary files.
func entries(dir string, except ...string) (paths []string) {
	all, _ := os.ReadDir(dir) // there is no folder of versions before the first build
	for _, entry := range all {
		if name := entry.Name(); !strings.HasPrefix(name, atomicfile.TempPrefix) && !slices.Contains(except, name) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}
