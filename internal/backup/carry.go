package backup

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"freshet/internal/atomicfile"
	"freshet/internal/datadir"
	"freshet/internal/journal"
)

// carryOver brings into an unpacked backup what must not be rolled back with it: later removals, the journal and the reports.
func (r *Restored) carryOver(dir, unpacked string, apply ApplyRemovals) (err error) {
	var removals []journal.Removal
	removals, r.Unknown = laterRemovals(dir, r.Made)
	current := filepath.Join(dir, datadir.Journal)
	// An intact journal is kept, or the days since the backup would look like days without activity.
	// Compare first: applying the removals adds lines to the backup's journal.
	keepJournal := journal.Exists(current) && journal.Continues(current, filepath.Join(unpacked, datadir.Journal))
	if r.Carried, err = apply(unpacked, removals, *r); err != nil || !keepJournal {
		return err
	}
	// The reports were frozen from that journal, so they go with it. So do the watchers' tokens, or a revoked one would work again.
	if tokens, err := os.ReadFile(filepath.Join(dir, datadir.Watchers)); err == nil && json.Valid(tokens) {
		if err := atomicfile.WriteBytes(filepath.Join(unpacked, datadir.Watchers), tokens); err != nil {
			return err
		}
	}
	if err := replaceFolder(unpacked, dir, datadir.Journal); err != nil {
		return err
	}
	return replaceFolder(unpacked, dir, datadir.Reports)
}

// laterRemovals reads the removals since a backup from every journal in a data folder, and says why some may be missing.
func laterRemovals(dir string, made time.Time) (lines []journal.Removal, unknown string) {
	// A line has the time at which its transaction began, so one that is missing from a backup may be dated before it.
	const overlap = time.Hour
	for _, folder := range withAsideFolders(dir) {
		for line, err := range journal.Read[journal.Removal](filepath.Join(folder, datadir.Journal), made.Add(-overlap), time.Now().AddDate(1, 0, 0)) {
			if err == nil {
				lines = append(lines, line)
			}
		}
	}
	slices.SortStableFunc(lines, func(a, b journal.Removal) int { return a.At.Compare(b.At) })
	if err := journal.CheckSince[journal.Removal](filepath.Join(dir, datadir.Journal), made); err != nil {
		unknown = err.Error()
	}
	return lines, unknown
}

// replaceFolder replaces to/name with a copy of from/name, if that exists.
func replaceFolder(to, from, name string) error {
	if _, err := os.Stat(filepath.Join(from, name)); err != nil {
		return nil
	}
	if err := os.RemoveAll(filepath.Join(to, name)); err != nil {
		return err
	}
	return atomicfile.CopyFolder(filepath.Join(to, name), filepath.Join(from, name))
}
